//! What the emulator needs from its caller, and what it gives back.
//!
//! The emulator knows nothing of the IR or of calling conventions. It asks an [`Environment`] for
//! the registers' first values and for each memory access, and it returns the final state as an
//! [`Exit`].

use std::collections::BTreeMap;
use std::fmt;

use negzero_isa::{Register, RegisterFile};
use negzero_term::{Format, Term};

use crate::Unsupported;
use crate::address::{Address, AddressSpace, Apertures};
use crate::caveat::Caveat;
use crate::event::{Orders, Phase, Touch};
use crate::hardware::texel::ImageForm;

/// Thirty-two bits of the machine's state, as one lane sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Vector(u16),
    Scalar(u16),
    Accumulator(u16),
    Trap(u16),
    VccLo,
    VccHi,
    ExecLo,
    ExecHi,
    M0,
    /// Only bit 0 counts.
    Scc,
    FlatScratchLo,
    FlatScratchHi,
}

impl Location {
    /// Whether each lane has one of its own.
    pub fn is_per_lane(self) -> bool {
        matches!(self, Location::Vector(_) | Location::Accumulator(_))
    }

    /// Each whole register that `register` touches, lowest first.
    pub fn of(register: Register) -> impl Iterator<Item = Location> {
        register.dwords().map(|dword| match dword.file {
            RegisterFile::Vector => Location::Vector(dword.index),
            RegisterFile::Scalar => Location::Scalar(dword.index),
            RegisterFile::Accumulator => Location::Accumulator(dword.index),
            RegisterFile::Trap => Location::Trap(dword.index),
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Vector(index) => write!(out, "v{index}"),
            Self::Scalar(index) => write!(out, "s{index}"),
            Self::Accumulator(index) => write!(out, "a{index}"),
            Self::Trap(index) => write!(out, "ttmp{index}"),
            Self::VccLo => out.write_str("vcc_lo"),
            Self::VccHi => out.write_str("vcc_hi"),
            Self::ExecLo => out.write_str("exec_lo"),
            Self::ExecHi => out.write_str("exec_hi"),
            Self::M0 => out.write_str("m0"),
            Self::Scc => out.write_str("scc"),
            Self::FlatScratchLo => out.write_str("flat_scratch_lo"),
            Self::FlatScratchHi => out.write_str("flat_scratch_hi"),
        }
    }
}

/// The 64-bit address of a wave's private memory, by where an instruction finds it.
#[derive(Clone, Copy, Debug)]
pub enum StackBase {
    /// The first two words of a buffer descriptor.
    Buffer(Term),
    FlatScratch(Term),
}

/// The way by which an access reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Scalar,
    Flat,
    /// Through a descriptor that the IR gives.
    Buffer,
    /// Any other vector instruction, which names its address space.
    Segment,
}

/// A point at which the code may meet other threads.
#[derive(Clone, Copy)]
pub(crate) enum Meeting<'a> {
    /// The function's start and its return.
    Entry,
    Exit,
    Access(Touch, &'a Access),
    /// With the path's condition and the line.
    Barrier(Phase, Term, u32),
}

/// A call of a function whose code is not in the program.
pub(crate) struct CallSite<'a> {
    pub address: Term,
    /// The path's condition, and whether this lane takes part too.
    pub path: Term,
    pub guard: Term,
    pub mode: Term,
    pub line: u32,
    /// What the active lanes hold in each register that is no longer as on entry.
    pub registers: &'a BTreeMap<Location, Term>,
}

/// What such a function leaves behind.
pub(crate) struct Returned {
    pub orders: Orders,
    pub results: Vec<(Location, Term)>,
    pub clobbered: Vec<(Location, Term)>,
}

/// One load or store.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub space: AddressSpace,
    /// Of the lowest byte.
    pub address: Term,
    /// In bytes.
    pub size: u32,
    /// Whether the access happens: the path's condition and, unless it is scalar, EXEC.
    pub guard: Term,
    /// Whether it is a flat instruction whose address may lie in LDS or on the stack.
    pub generic: bool,
    /// The kind of instruction, where that matters to the rules of the machine.
    pub route: Route,
    /// For an access to the stack, where the hardware takes that to start.
    pub stack_base: Option<StackBase>,
    pub line: u32,
}

impl Access {
    pub fn is_scalar(&self) -> bool {
        self.route == Route::Scalar
    }

    /// The place of the lowest byte.
    pub(crate) fn start(&self) -> Address {
        Address {
            space: self.space,
            bits: self.address,
        }
    }
}

/// The registers, as a block of inline assembly sees them.
pub trait RegisterAccess {
    /// The value now, or `None` if it is still [`Environment::initial`]'s.
    fn read(&mut self, location: Location) -> Option<Term>;

    /// Sets all 32 bits. A VGPR changes only if the lane is active.
    fn write(&mut self, location: Location, value: Term);
}

/// The world around a function: its arguments and its memory.
pub(crate) trait Environment {
    /// The 32 bits that `location` holds on entry: the same term each time.
    fn initial(&mut self, location: Location) -> Term;

    /// Whether a flat instruction's address is not known to lie in global memory.
    fn may_be_generic(&self, address: Term) -> bool;

    /// Whether these four words are meant as the buffer descriptor of the stack.
    fn is_scratch(&mut self, descriptor: [Term; 4]) -> bool;

    /// Whether an access through these four words stands for one of the IR's buffer intrinsics.
    fn is_buffer(&self, descriptor: [Term; 4]) -> bool;

    /// Those of the IR. An image instruction does not say how much of its address is used.
    fn image_forms(&self) -> &[ImageForm] {
        &[]
    }

    /// The apertures, if flat addresses are told apart by their space.
    fn apertures(&self) -> Option<Apertures>;

    /// Whether the code is past the pass that inserts wait states.
    fn has_wait_states(&self) -> bool {
        true
    }

    /// Whether the waves of a work-group may run on several compute units.
    fn splits_groups(&self) -> bool;

    /// The address of a symbol, or of the slot of the global offset table that holds it.
    fn symbol(&mut self, name: &str, is_slot: bool) -> Term;

    /// Lets other threads act, if this is one of the IR's events. Gives what that has to order.
    fn meet(&mut self, meeting: Meeting) -> Option<Orders>;

    /// Whether a jump to this address is a call, and if so the callee's name, where it has one.
    fn callee(&self, address: Term) -> Option<String>;

    fn call(&mut self, site: &CallSite) -> Result<Returned, Unsupported>;

    /// An atomic, which leaves what `new` makes of the old value. Gives that old value.
    fn update(&mut self, access: &Access, new: &dyn Fn(Term) -> Term) -> Result<Term, Unsupported>;

    /// The bytes, lowest first.
    fn load(&mut self, access: &Access) -> Result<Vec<Term>, Unsupported>;

    fn store(&mut self, access: &Access, bytes: &[Term]) -> Result<(), Unsupported>;

    /// Runs a block of inline assembly. `guard` is the path's condition and EXEC.
    fn inline_asm(
        &mut self,
        text: &str,
        guard: Term,
        line: u32,
        registers: &mut dyn RegisterAccess,
    ) -> Result<(), Unsupported>;
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// `s_setpc_b64`, with the 64-bit address that it jumps to.
    Return(Term),
    /// `s_endpgm`
    EndProgram,
    /// A shader's epilog, or the end of the code.
    FallThrough,
}

/// A value that an instruction wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// The destination, as the assembly spells it.
    pub name: String,
    pub value: Term,
    /// The format of the floats in `value`, which holds two if it is twice as wide.
    pub format: Option<Format>,
}

/// One execution of an instruction that wrote something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Executed {
    pub line: u32,
    /// Whether it is executed: the path's condition and, for a vector instruction, EXEC.
    pub guard: Term,
    pub written: Vec<Written>,
}

/// The state in which a program ends.
#[derive(Clone, Debug)]
pub struct Exit {
    /// The final value of every location that was written. The others are as on entry.
    pub registers: BTreeMap<Location, Term>,
    pub ending: Ending,
    /// The lane's bit of EXEC.
    pub active: Term,
    /// 32 bits.
    pub mode: Term,
    /// Where the run breaks a rule of the machine, leaves the model or meets the unroll limit.
    pub caveats: Vec<Caveat>,
    /// The premises of the model that this run relied on.
    pub assumptions: Vec<String>,
    pub trace: Vec<Executed>,
}
