//! The facts of the calling conventions that depend on the compiler.

/// The newest released LLVM whose conventions are known. Larger numbers mean LLVM's main branch.
pub const NEWEST_RELEASE: u32 = 22;

/// The instruction selector that made the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Selector {
    #[default]
    SelectionDag,
    GlobalIsel,
    /// GlobalISel, with SelectionDAG for each function on which it gives up.
    GlobalIselWithFallback,
}

/// How half and bfloat values travel on gfx6 and gfx7, which have no 16-bit instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NarrowFloats {
    /// As f32 values, a register for each lane: SelectionDAG through LLVM 22.
    AsF32,
    /// In the low 16 bits, a register for each lane: GlobalISel through LLVM 22.
    LowBits,
    /// In the low 16 bits, with two lanes in a register: after LLVM 22.
    Packed,
}

/// Which of the optional inputs (dispatch pointer, ids and so on) a function receives. Those that
/// an `amdgpu-no-*` attribute rules out are never passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OptionalInputs {
    /// Those that it uses: through LLVM 18, where llc infers the attributes.
    Used,
    /// All but the queue pointer: LLVM 19.
    AllButQueue,
    All,
}

/// One compiler's calling conventions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Abi {
    pub selector: Selector,
    /// `inreg` arguments of ordinary functions travel in SGPRs (from LLVM 18).
    pub honours_inreg: bool,
    pub optional_inputs: OptionalInputs,
    /// Kernels get the flat scratch base even when they have no stack (from LLVM 21).
    pub always_initialises_flat_scratch: bool,
    /// Only every other group of eight SGPRs is callee-saved (from LLVM 21).
    pub striped_saved_sgprs: bool,
    /// On gfx8 and later, a scalar bfloat is the high half of its register (LLVM 16 and 17).
    pub bfloat_in_high_half: bool,
    pub narrow_floats: NarrowFloats,
    /// The `positive-zero` denormal mode turns flushing on (LLVM 15).
    pub positive_zero_flushes: bool,
}

impl Abi {
    /// The conventions of an LLVM major version.
    pub fn new(llvm: u32, selector: Selector) -> Self {
        let is_dag = selector == Selector::SelectionDag;
        Abi {
            selector,
            honours_inreg: llvm >= 18,
            optional_inputs: match llvm {
                ..=18 => OptionalInputs::Used,
                19 => OptionalInputs::AllButQueue,
                _ => OptionalInputs::All,
            },
            always_initialises_flat_scratch: llvm >= 21,
            striped_saved_sgprs: llvm >= 21,
            bfloat_in_high_half: llvm <= 17 && is_dag,
            narrow_floats: match llvm > NEWEST_RELEASE {
                true => NarrowFloats::Packed,
                false if is_dag => NarrowFloats::AsF32,
                false => NarrowFloats::LowBits,
            },
            positive_zero_flushes: llvm <= 15,
        }
    }
}

/// SelectionDAG in the newest release.
impl Default for Abi {
    fn default() -> Self {
        Self::new(NEWEST_RELEASE, Selector::SelectionDag)
    }
}
