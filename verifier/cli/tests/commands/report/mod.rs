//! `negzero report` as its users run it, with its files read by programs that are not ours.

mod access;
mod browser;
mod filters;
mod formats;
mod marks;
mod outcome;
mod page;

use crate::folder::{Folder, NEGZERO, Outcome};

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

impl Folder {
    /// Runs a whole `negzero` command line, and gives its output followed by its errors.
    #[track_caller]
    fn enter(&self, line: &str, status: i32) -> String {
        let outcome = self.negzero(line.strip_prefix("negzero ").unwrap());
        let outcome = outcome.ends_with(status);
        outcome.stdout + &outcome.stderr
    }

    /// Runs a command of the page in the report's folder.
    #[track_caller]
    fn enter_in_report(&self, line: &str, status: i32) -> String {
        let mut command = self.command(NEGZERO, line.strip_prefix("negzero ").unwrap());
        Outcome::of(command.current_dir(self.path("report")))
            .ends_with(status)
            .stdout
    }

    /// Makes the report of the folder `run`, and opens it.
    #[track_caller]
    fn report(&self, status: i32) -> browser::Browser {
        self.enter("negzero report run --out report", status);
        self.page().expect("chromium is installed")
    }

    fn junit(&self) -> junit_parser::TestSuites {
        junit_parser::from_reader(self.read("report/junit.xml").as_bytes()).unwrap()
    }

    fn page(&self) -> Option<browser::Browser> {
        browser::Browser::open(&self.path("report/index.html"))
    }
}
