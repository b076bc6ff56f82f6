//! Calling conventions: where a function's inputs are on entry, and where its result must be.
//!
//! [`layout`] follows from the IR, the target and the [`Abi`] alone. [`Conventions`] also reads
//! the code: for its kernel descriptor, and to infer the `Abi` of an unknown compiler.

mod abi;
mod dataflow;
mod entry;
mod evidence;
mod infer;
mod resources;
mod values;

pub use abi::{Abi, NEWEST_RELEASE, NarrowFloats, OptionalInputs, Selector};
pub use infer::Conventions;
pub use resources::Resources;

use std::collections::BTreeMap;

use negzero_ir::{CallingConv, Function};

use crate::{Program, Register, Target};

/// The stack pointer of functions that can be called.
pub const STACK_POINTER: Register = Register::scalar(32);

/// Where a piece of a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// One whole 32-bit register.
    Register(Register),
    /// The four-byte slot at this offset from the stack pointer on entry.
    Stack(u32),
    /// At this byte offset from the kernarg pointer.
    Kernarg(u32),
    /// At this byte offset from [`Layout::result_pointer`], in private memory.
    ResultMemory(u32),
}

/// What the rest of a piece's register or stack slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Another piece, or garbage.
    Plain,
    ZeroExtended,
    SignExtended,
    /// All 32 bits are an f32 with the half's value. A result may still need rounding to half.
    HalfAsF32,
    /// All 32 bits are an f32 whose high half is the bfloat. The piece's offset is 16.
    BfloatAsF32,
}

/// At most 32 bits of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub location: Location,
    /// The position of the piece's lowest bit within the location.
    pub offset: u32,
    /// How many bits of the scalar it carries.
    pub bits: u32,
    pub form: Form,
}

impl Piece {
    /// A plain piece of a register.
    pub(crate) fn in_register(register: Register, offset: u32, bits: u32) -> Self {
        Piece {
            location: Location::Register(register),
            offset,
            bits,
            form: Form::Plain,
        }
    }

    /// The register, if the piece is in one.
    pub fn register(&self) -> Option<Register> {
        match self.location {
            Location::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// The pieces of one scalar, lowest bits first. An argument that `amdgpu_ps` drops has none.
pub type Leaf = Vec<Piece>;

/// How control leaves the function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    /// `s_setpc_b64 s[30:31]`
    #[default]
    Return,
    /// `s_endpgm`
    EndProgram,
    /// Control runs into [`ItemKind::ReturnToEpilog`](crate::ItemKind), or off the end.
    Epilog,
}

/// A function's interface to the machine. Whatever it does not place is undefined on entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// For each parameter, its leaves in the order of `Type::leaves`.
    pub params: Vec<Vec<Leaf>>,
    /// The leaves of the result.
    pub result: Vec<Leaf>,
    /// The VGPR with the private address of a result that is too large for registers.
    pub result_pointer: Option<Register>,
    /// The SGPR pair that points to a kernel's arguments.
    pub kernarg_pointer: Option<Register>,
    /// The position of each `byref` parameter of a kernel, and the offset from the kernarg pointer
    /// that it points to. In a function, the same for `byval` and the stack pointer. Such a
    /// parameter has no pieces.
    pub referenced_kernargs: Vec<(usize, u32)>,
    /// The offset of an HSA kernel's hidden arguments.
    pub hidden_kernargs: Option<u32>,
    /// The SGPR pair that points to a kernel's dispatch packet.
    pub dispatch_pointer: Option<Register>,
    /// SGPRs that hold, on entry, the dword at a byte offset from the kernarg pointer.
    pub preloaded_kernargs: Vec<(Register, u32)>,
    /// The four SGPRs with the buffer resource of private memory, if it is reached that way.
    pub scratch_resource: Option<Register>,
    /// The x, y and z work-item ids. Several may share a register, ten bits each. A field that is
    /// switched off is `None`, and the highest one present is then zero-extended over it.
    pub workitem_ids: [Option<Piece>; 3],
    /// The x, y and z work-group ids.
    pub workgroup_ids: [Option<Piece>; 3],
    /// MODE on entry.
    pub mode: u32,
    /// The bits of `mode` that a `dynamic` denormal attribute leaves to the caller.
    pub dynamic_mode_bits: u32,
    /// Runs of registers that must hold their entry values on exit.
    pub callee_saved: Vec<Register>,
    pub exit: Exit,
    /// Sentences for the verdict: what was inferred or taken for granted.
    pub assumptions: Vec<String>,
    /// Why this layout may not be the one that the code was made for. While there is a doubt, a
    /// mismatch is no evidence of a miscompile.
    pub doubt: Option<String>,
}

/// A signature whose convention is not modelled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the calling convention for {0} is not modelled")]
pub struct LayoutError(String);

/// The layout of a function. Global options such as `-denormal-fp-math` must already be among
/// its attributes: see `Options::apply`.
pub fn layout(function: &Function, target: &Target, abi: &Abi) -> Result<Layout, LayoutError> {
    Context {
        function,
        target,
        abi,
        descriptor: &BTreeMap::new(),
    }
    .layout()
}

/// The blocks of user SGPRs that a kernel gets, by the names that a descriptor gives them.
pub fn user_sgprs(
    kernel: &Function,
    program: &Program,
    target: &Target,
    abi: &Abi,
) -> Vec<(&'static str, Register)> {
    let context = Context {
        function: kernel,
        target,
        abi,
        descriptor: &program.descriptor,
    };
    context.user_sgprs()
}

/// All that a layout follows from.
#[derive(Clone, Copy)]
struct Context<'a> {
    function: &'a Function,
    target: &'a Target,
    abi: &'a Abi,
    descriptor: &'a BTreeMap<String, i64>,
}

impl Context<'_> {
    fn layout(self) -> Result<Layout, LayoutError> {
        let mut layout = Layout::default();
        self.check_signature()?;
        if self.function.calling_conv == CallingConv::Kernel {
            self.place_kernel_arguments(&mut layout);
            self.place_kernel_inputs(&mut layout);
        } else {
            self.place_result(&mut layout)?;
            self.place_arguments(&mut layout)?;
            self.place_function_inputs(&mut layout);
        }
        self.set_mode(&mut layout);
        Ok(layout)
    }
}
