//! `negzero report` as its users run it, with its files read by programs that are not ours.

mod browser;
mod formats;
mod marks;
mod page;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::{TempDir, tempdir};

/// llc 22 folds this subtraction into a negation, which is wrong for +0.
const FUNCTIONS: &str = "\
define float @from_zero(float %x, float %y) {
  %d = fsub float 0.0, %x
  %p = fmul float %d, %y
  ret float %p
}
define float @sum(float %x, float %y) {
  %s = fadd float %x, %y
  ret float %s
}
define float @sine(float %x) {
  %s = call float @llvm.sin.f32(float %x)
  ret float %s
}
declare float @llvm.sin.f32(float)
";

/// A function that `--inject drop-neg` miscompiles.
fn negation(name: &str) -> String {
    format!(
        "define float @\"{name}\"(float %x, float %y) {{\n  %n = fneg float %x\n  %p = fmul float %n, %y\n  ret float %p\n}}\n"
    )
}

/// A folder in which commands are run.
struct Desk(TempDir);

impl Desk {
    fn with(file: &str, text: &str) -> Desk {
        let desk = Desk(tempdir().unwrap());
        fs::write(desk.path(file), text).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a `negzero` command line, and gives its output followed by its errors.
    fn run(&self, line: &str, status: i32) -> String {
        let words = shlex::split(line).unwrap();
        assert_eq!(words[0], "negzero");
        let mut command = Command::new(env!("CARGO_BIN_EXE_negzero"));
        let output = command
            .args(&words[1..])
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{text}");
        text
    }

    fn junit(&self) -> junit_parser::TestSuites {
        junit_parser::from_reader(self.read("report/junit.xml").as_bytes()).unwrap()
    }

    fn page(&self) -> Option<browser::Browser> {
        browser::Browser::open(&self.path("report/index.html"))
    }
}
