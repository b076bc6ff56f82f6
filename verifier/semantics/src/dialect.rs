//! The facts besides its text that decide what an IR function means.
//!
//! The LangRef changes between versions of LLVM, and an `llvm.amdgcn` intrinsic does what the
//! processor's instruction does. This is all that the IR side knows of either.

use negzero_ir::FastMath;
use negzero_isa::Generation;
use negzero_isa::target::Version;

/// What the meaning of a function depends on, besides its text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    /// Whether the other side is machine code.
    pub is_for_code: bool,
    /// The major version of LLVM whose rules apply, if it is known.
    pub llvm: Option<u32>,
    /// 16-bit floats travel as f32, through conversions that quiet a signalling NaN.
    pub widens_halves: bool,
    /// The hardware's sine and cosine take at most 256 turns.
    pub limited_angles: bool,
    /// `v_fract` is gfx6's.
    pub faulty_fract: bool,
    /// Nobody has measured whether `v_med3` tells the zeros apart.
    pub unconfirmed_median: bool,
    /// MODE has an IEEE bit, or the processor is not known.
    pub has_ieee_bit: bool,
    /// Function-wide switches that give this function no freedom. A target of `refine` that
    /// inherits one from its source has not made its own results any less defined by it.
    pub inherited_switches: FastMath,
    /// What the cross-lane intrinsics do depends on it.
    pub generation: Option<Generation>,
    /// It decides what `fp8` is, and how a dot or matrix product rounds.
    pub version: Option<Version>,
    pub has_bf16_arithmetic: bool,
    pub has_wide_buffers: bool,
}
