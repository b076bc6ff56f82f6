//! A temporary folder in which programs are run.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const NEGZERO: &str = env!("CARGO_BIN_EXE_negzero");

pub struct Folder(TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome {
            status: output.status.code().expect(&stderr),
            stdout,
            stderr,
        }
    }

    pub fn records(&self) -> Vec<Value> {
        let records = self.stdout.lines().map(serde_json::from_str);
        records.collect::<Result<_, _>>().unwrap()
    }

    /// The only record.
    #[track_caller]
    pub fn record(&self) -> Value {
        let mut records = self.records();
        assert_eq!(records.len(), 1, "{}{}", self.stdout, self.stderr);
        records.remove(0)
    }

    /// One text field of each record.
    pub fn field(&self, name: &str) -> Vec<String> {
        let text = |record: &Value| record[name].as_str().unwrap_or_default().to_owned();
        self.records().iter().map(text).collect()
    }

    #[track_caller]
    pub fn ends_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either output holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(text), "`{text}` is not in:\n{all:.2000}");
        self
    }
}

impl Folder {
    /// A new folder that holds `a.ll`.
    pub fn with(ir: &str) -> Self {
        Folder::holding("a.ll", ir)
    }

    pub fn holding(name: &str, text: &str) -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write(name, text);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Writes an `llc` that is llc 22, with its output edited by these commands of `sed -E`.
    pub fn planted_llc(&self, name: &str, edits: &str) {
        self.script(name, &format!("llc-22 \"$@\" | sed -E '{edits}'"));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are quoted as for a shell.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0);
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(program, arguments))
    }

    /// The output of a program that must succeed.
    #[track_caller]
    pub fn tool(&self, program: &str, arguments: &str) -> String {
        self.run(program, arguments).ends_with(0).stdout
    }

    pub fn negzero(&self, arguments: &str) -> Outcome {
        self.run(NEGZERO, arguments)
    }
}
