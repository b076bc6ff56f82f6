//! `triage`, `interesting` and `--known`, as a user runs them.

mod blame;
mod bury;
mod confirm;
mod files;
mod known;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// llc-22 folds the subtraction into a `neg` modifier, which is wrong for +0.
const SUBTRACT: &str = "define float @f(float %x, float %y) {
  %s = fsub float 0.0, %x
  %r = fmul float %s, %y
  ret float %r
}
";

struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn records(&self) -> Vec<Value> {
        let records = self.stdout.lines().map(serde_json::from_str);
        records.collect::<Result<_, _>>().unwrap()
    }

    #[track_caller]
    fn record(&self) -> Value {
        let mut records = self.records();
        assert_eq!(records.len(), 1, "{}{}", self.stdout, self.stderr);
        records.remove(0)
    }

    #[track_caller]
    fn ends_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }
}

impl Folder {
    /// A new folder that holds `a.ll`.
    fn with(ir: &str) -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("a.ll", ir);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Outcome {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome {
            status: output.status.code().unwrap(),
            stdout,
            stderr,
        }
    }

    fn negzero(&self, arguments: &str) -> Outcome {
        self.run(env!("CARGO_BIN_EXE_negzero"), arguments)
    }

    /// Triages `a.ll` into `bug`, with JSON on standard output.
    fn triage(&self, options: &str) -> Outcome {
        self.negzero(&format!(
            "triage a.ll --out bug --format json --timeout 120 {options}"
        ))
    }
}
