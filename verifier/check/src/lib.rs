//! Does this AMDGPU machine code compute what this floating-point LLVM IR says?
//!
//! An [`Input`] and a [`Compiler`] give a list of [`Check`]s, one for each function. Deciding a
//! check gives a [`Record`], which holds the [`Verdict`].
//!
//! ```
//! use negzero_check::{Compiler, Flags, Input, Settings, Verdict};
//!
//! let ir = "define float @f(float %x) {
//!     %y = fsub float 0.0, %x
//!     ret float %y
//! }";
//! let negation = "f:
//!     v_xor_b32_e32 v0, 0x80000000, v0
//!     s_setpc_b64 s[30:31]";
//! let compiler = Compiler::assembly(&Input::new("f.s", negation), Some(22));
//! let checks = compiler.checks(&Input::new("f.ll", ir), Some("gfx900"), &Flags::default())?;
//!
//! // 0.0 - 0.0 is +0.0, so the subtraction is not a negation.
//! let record = checks[0].decide(&Settings::default());
//! assert_eq!(record.verdict, Verdict::Miscompile);
//! # Ok::<(), negzero_check::Error>(())
//! ```

mod check;
mod compiler;
mod input;
mod lit;
mod output;
mod record;
mod refine;
mod review;
mod run;
mod schedule;

pub use check::{Check, Lowering, Sides};
pub use compiler::Compiler;
pub use input::{Error, Input};
pub use lit::{LitTest, Skipped};
pub use negzero_backend::Fault;
pub use negzero_llvm::{Flags, Toolchain};
pub use negzero_prove::{Prover, Replay, Settings, Witness};
pub use record::{Change, Counterexample, Origin, Record, Verdict};
pub use refine::refinements;
pub use review::review;
pub use schedule::{STACK_BYTES, decide_all};
