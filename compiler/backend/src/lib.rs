//! negzero's own compiler from LLVM IR to AMDGPU assembly.
//!
//! It is what the fuzz targets explore, and a reference that shows a correct lowering where
//! `llc`'s is wrong. It follows the calling conventions of LLVM 22.
//!
//! ```
//! use negzero_backend::{Options, compile};
//!
//! let text = "define float @f(float %a, float %b) {
//!     %product = fmul float %a, %b
//!     %negated = fneg float %product
//!     ret float %negated
//! }";
//! let function = negzero_ir::parse_module(text)?.functions.remove(0).function?;
//! let target = negzero_isa::Target::new("gfx900")?;
//! let compiled = compile(&function, &target, &Options::default())?;
//! assert!(compiled.program.to_string().contains("v_mul_f32_e64 v0, v0, -v1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod combine;
mod constants;
mod context;
mod fault;
mod file;
mod graph;
mod legalize;
mod machine;
mod negate;
mod pipeline;
mod scalarize;
mod select;

pub use fault::{Fault, UnknownFault};
pub use file::print_file;
pub use pipeline::{Pass, Snapshot, Stage, compile, compile_with_snapshots};

use negzero_isa::Program;
use negzero_isa::convention::Layout;

/// How to compile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The global float switches.
    pub ir: negzero_ir::Options,
    /// A bug to switch on.
    pub fault: Option<Fault>,
}

/// The code of one function.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The instructions, and for a kernel its descriptor.
    pub program: Program,
    /// Where the code expects its arguments and leaves its result.
    pub layout: Layout,
}

/// Why a function was not compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the built-in compiler does not support {construct}")]
#[non_exhaustive]
pub struct Refusal {
    /// What is in the way, such as `the instruction frem`.
    pub construct: String,
    /// Its line in the source, or else the function's; 0 if there is no source.
    pub line: u32,
}

impl Refusal {
    fn new(construct: impl Into<String>) -> Self {
        Refusal {
            construct: construct.into(),
            line: 0,
        }
    }

    /// Sets the line, unless a more exact one is known.
    fn at(self, line: u32) -> Self {
        match self.line {
            0 => Refusal { line, ..self },
            _ => self,
        }
    }
}
