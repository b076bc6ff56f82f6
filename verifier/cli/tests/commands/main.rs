//! The commands, as a user runs them.

mod accuracy;
mod baseline;
mod cache;
mod check;
mod corpus;
mod dialect;
mod diff;
mod facts;
mod faults;
mod folder;
mod format_1;
mod inputs;
mod launches;
mod limits;
mod nan_payloads;
mod report;
mod review;
mod selected_mir;
mod timeouts;
mod triage;
mod unfinished;
mod workers;

use folder::Folder;

/// A function that is not a negation, since it gives +0 for +0.
const FROM_ZERO: &str =
    "define float @f(float %x) {\n  %y = fsub float 0.0, %x\n  ret float %y\n}\n";
const RIGHT: &str = "v_sub_f32_e32 v0, 0, v0";
const WRONG: &str = "v_xor_b32_e32 v0, 0x80000000, v0";

/// A folder with `FROM_ZERO` in `a.ll`, and code for it in `wrong.s`.
fn example() -> Folder {
    let folder = Folder::with(FROM_ZERO);
    folder.write("wrong.s", format!("f:\n{WRONG}\ns_setpc_b64 s[30:31]\n"));
    folder
}

/// An LLVM test that records `instruction` for `FROM_ZERO`.
fn lit_test(instruction: &str) -> String {
    let checks = format!(
        "; CHECK-LABEL: f:\n; CHECK: ; %bb.0:\n; CHECK-NEXT: {instruction}\n; CHECK-NEXT: s_setpc_b64 s[30:31]\n"
    );
    format!(
        "; RUN: llc -mtriple=amdgcn -mcpu=fiji < %s | FileCheck %s\n; RUN: llc -mtriple=r600 < %s | FileCheck %s\n{checks}{FROM_ZERO}"
    )
}
