//! `triage`, `interesting` and `--known`, as a user runs them.

mod assessment;
mod blame;
mod bury;
mod confirm;
mod files;
mod index;
mod known;
mod passes;

use crate::folder::{Folder, Outcome};

/// llc-22 folds the subtraction into a `neg` modifier, which is wrong for +0.
const SUBTRACT: &str = "define float @f(float %x, float %y) {
  %s = fsub float 0.0, %x
  %r = fmul float %s, %y
  ret float %r
}
";

impl Folder {
    /// Triages `a.ll` into `bug`, with JSON on standard output.
    fn triage(&self, options: &str) -> Outcome {
        self.negzero(&format!(
            "triage a.ll --out bug --format json --timeout 120 {options}"
        ))
    }
}
