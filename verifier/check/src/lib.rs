//! Does this AMDGPU machine code compute what this floating-point LLVM IR says?
//!
//! A compiler's tests need one call, [`validate`]. It gives a [`Record`] for each function, which
//! holds the [`Verdict`], and for a miscompile the input that shows it.
//!
//! ```
//! use negzero_check::{Mismatch, Verdict, validate};
//!
//! let ir = "define float @f(float %x) {
//!     %y = fsub float 0.0, %x
//!     ret float %y
//! }";
//! let subtraction = "f:
//!     v_sub_f32_e32 v0, 0, v0
//!     s_setpc_b64 s[30:31]";
//! assert_eq!(validate(ir, subtraction, "gfx900")?[0].verdict, Verdict::Proved);
//!
//! // 0.0 - 0.0 is +0.0, so the subtraction is not a negation.
//! let negation = subtraction.replace("v_sub_f32_e32 v0, 0,", "v_xor_b32_e32 v0, 0x80000000,");
//! let record = validate(ir, &negation, "gfx900")?.remove(0);
//! assert_eq!(record.verdict, Verdict::Miscompile);
//! let counterexample = record.counterexample.unwrap();
//! assert_eq!(counterexample.witness.args[0].to_string(), "0x00000000");
//! assert_eq!(counterexample.kind, Mismatch::ZeroSign);
//! # Ok::<(), negzero_check::Error>(())
//! ```
//!
//! The steps can also be taken one by one. A [`Compiler`] parses and compiles an [`Input`], and
//! gives a [`Check`] for each function; deciding a check gives its record.
//!
//! ```
//! use negzero_check::{Compiler, Flags, Input, Settings, Verdict};
//!
//! let input = Input::new("f.ll", "define half @f(half %x) {
//!     %y = fmul half %x, 2.0
//!     ret half %y
//! }");
//! // Or Compiler::Llc(Toolchain::open("llc")?), or Compiler::assembly(&code, Some(22)).
//! let compiler = Compiler::BuiltIn(None);
//! let checks = compiler.checks(&input, Some("gfx1100"), &Flags::default())?;
//! assert_eq!(checks[0].decide(&Settings::default()).verdict, Verdict::Proved);
//! # Ok::<(), negzero_check::Error>(())
//! ```
//!
//! [`refinements`] and [`LitTest`] make checks too, and [`decide_all`] decides many on all cores.

#![warn(missing_docs)]

mod baseline;
mod cache;
mod candidates;
mod check;
mod compiler;
mod excerpt;
mod input;
mod kernel;
mod launch;
mod lit;
mod output;
mod parallel;
mod patch;
mod record;
mod refine;
mod review;
mod run;
mod schedule;
mod source;
mod triton;

pub use cache::Cache;
pub use check::{Check, Lowering, Sides};
pub use compiler::Compiler;
pub use input::{Error, Input};
pub use launch::{
    Access, AccessFault, Fitted, LaunchFile, LaunchReport, WrongElement, save_launch, save_outputs,
};
pub use lit::{LitTest, Skipped};
pub use negzero_backend::Fault;
pub use negzero_llvm::{Flags, Toolchain};
pub use negzero_prove::{Bits, Method, Mismatch, Prover, Replay, Settings, Witness};
pub use negzero_semantics::{Assumed, Fact, Launch};
#[doc(hidden)]
pub use parallel::map_in_order;
pub use parallel::{most_jobs, stack_bytes};
pub use patch::Patch;
pub use record::{Candidate, Change, Counterexample, Edit, Origin, Record, Verdict};
pub use refine::refinements;
pub use review::review;
pub use schedule::decide_all;
pub use triton::TritonKernel;

/// Holds each function of the module `ir` against the code of the same name in `assembly`, for
/// the processor `cpu`. The calling conventions are inferred from the code.
///
/// # Errors
/// If `ir` is not IR, `assembly` is not assembly, or `cpu` is not modelled.
pub fn validate(ir: &str, assembly: &str, cpu: &str) -> Result<Vec<Record>, Error> {
    let compiler = Compiler::assembly(&Input::new("<assembly>", assembly), None);
    let checks = compiler.checks(&Input::new("<ir>", ir), Some(cpu), &Flags::default())?;
    Ok(schedule::records(&checks, &Settings::default()))
}
