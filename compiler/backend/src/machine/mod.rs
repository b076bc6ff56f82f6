//! The form that the late passes work on: machine instructions in one straight line, each
//! register written once.

pub(crate) mod allocate;
pub(crate) mod constrain;
pub(crate) mod emit;
pub(crate) mod fold;
mod hazards;
pub(crate) mod opcode;
pub(crate) mod waits;

use negzero_isa::{Instruction, Register, RegisterFile, SpecialRegister};

use crate::graph::Sign;
use opcode::Opcode;

/// The number that the first virtual register is printed with.
const FIRST_VIRTUAL: usize = 256;

/// One 32-bit virtual register. Those of a wider value are consecutive, and form a group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub file: RegisterFile,
    /// The size of its group.
    pub width: usize,
    /// Set by the calling convention, or else by allocation.
    pub physical: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Slots { first: usize, count: usize },
    Const(u64),
    Special(SpecialRegister),
}

impl Place {
    pub fn slots(self) -> std::ops::Range<usize> {
        match self {
            Place::Slots { first, count } => first..first + count,
            _ => 0..0,
        }
    }

    /// One of the 32-bit parts.
    pub fn word(self, index: usize) -> Place {
        match self {
            Place::Slots { first, .. } => Place::Slots {
                first: first + index,
                count: 1,
            },
            Place::Const(bits) => Place::Const(bits >> (32 * index) & 0xffff_ffff),
            special => special,
        }
    }

    pub fn constant(self) -> Option<u64> {
        match self {
            Place::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_vcc(self) -> bool {
        matches!(
            self,
            Place::Special(SpecialRegister::Vcc | SpecialRegister::VccLo)
        )
    }
}

/// An operand with its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub place: Place,
    pub sign: Sign,
    /// A 16-bit operand is the high half.
    pub high: bool,
    /// Packed: the high result reads the high half. Mix: the operand is an f16.
    pub select_high: bool,
    /// Packed: the high result reads its half negated.
    pub neg_high: bool,
}

impl From<Place> for Source {
    fn from(place: Place) -> Self {
        Source {
            place,
            sign: Sign::default(),
            high: false,
            select_high: false,
            neg_high: false,
        }
    }
}

/// The counter that tracks a memory instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Vector,
    Scalar,
    /// A flat load may go to either kind of memory.
    Flat,
    /// On gfx6 a store reads its registers late.
    Export,
}

/// A scalar, memory or control instruction, whose operands no pass changes.
#[derive(Clone, Debug)]
pub(crate) struct Fixed {
    /// Its operands are those that are not registers, in order.
    pub template: Instruction,
    /// How many of the template's operands stand before the destinations and sources.
    pub leading: usize,
    pub counter: Option<Counter>,
    /// It must stay even if its result is unused.
    pub has_effect: bool,
}

impl Fixed {
    /// An instruction that only computes its result.
    pub fn pure(template: Instruction) -> Self {
        Fixed {
            template,
            leading: 0,
            counter: None,
            has_effect: false,
        }
    }

    pub fn effect(template: Instruction) -> Self {
        Fixed {
            has_effect: true,
            ..Fixed::pure(template)
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Vector(Opcode),
    Fixed(Box<Fixed>),
    /// Moves each 32-bit source to the next word of the destinations, all at once.
    Copy,
    /// A comment in which `$0`, `$1`... stand for the destinations and then the sources.
    InlineAsm(String),
    /// The end of the function. Its sources are the result.
    Return,
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub kind: Kind,
    pub dsts: Vec<Place>,
    pub srcs: Vec<Source>,
    pub clamp: bool,
    /// `mul` or `div`, and by how much.
    pub omod: Option<(&'static str, i64)>,
    /// The 16-bit result goes to the high half, above the low half of this register.
    pub merge: Option<Place>,
    /// The IR leaves the sign of a zero open.
    pub any_zero: bool,
}

impl Inst {
    pub fn new(kind: Kind, dsts: &[Place], srcs: &[Place]) -> Self {
        Inst {
            kind,
            dsts: dsts.to_vec(),
            srcs: srcs.iter().map(|&place| place.into()).collect(),
            clamp: false,
            omod: None,
            merge: None,
            any_zero: false,
        }
    }

    /// An instruction with only an effect, and only constant operands.
    pub fn control(template: Instruction) -> Self {
        Inst::new(Kind::Fixed(Box::new(Fixed::effect(template))), &[], &[])
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.kind {
            Kind::Vector(opcode) => Some(opcode),
            _ => None,
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = Place> {
        self.srcs.iter().map(|src| src.place).chain(self.merge)
    }

    pub fn read_slots(&self) -> impl Iterator<Item = usize> {
        self.reads().flat_map(Place::slots)
    }

    pub fn written_slots(&self) -> impl Iterator<Item = usize> {
        self.dsts.iter().flat_map(|place| place.slots())
    }

    fn has_effect(&self) -> bool {
        match &self.kind {
            Kind::Vector(_) | Kind::Copy => false,
            Kind::Fixed(fixed) => fixed.has_effect,
            Kind::InlineAsm(_) | Kind::Return => true,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub insts: Vec<Inst>,
    pub slots: Vec<Slot>,
    /// MODE keeps all denormals in the body, whatever the function's attributes say.
    pub keeps_denormals: bool,
}

impl Code {
    /// A new group of virtual registers.
    pub fn fresh(&mut self, file: RegisterFile, count: usize) -> Place {
        let slot = |width| Slot {
            file,
            width,
            physical: None,
        };
        // Padded so that the group is aligned even while it is virtual.
        let first = self.slots.len().next_multiple_of(count.next_power_of_two());
        self.slots.resize(first, slot(0));
        self.slots.resize(first + count, slot(count));
        Place::Slots { first, count }
    }

    /// A new name for registers that the calling convention fixes.
    pub fn pinned(&mut self, register: Register) -> Place {
        let place = self.fresh(register.file, register.count.into());
        for (slot, index) in place.slots().zip(register.index..) {
            self.slots[slot].physical = Some(index);
        }
        place
    }

    /// Whether every virtual register has a number that assembly can print.
    pub fn is_printable(&self) -> bool {
        FIRST_VIRTUAL + self.slots.len() <= u16::MAX.into()
    }

    pub fn register(&self, slot: usize) -> Register {
        let Slot { file, physical, .. } = self.slots[slot];
        Register::new(file, physical.unwrap_or((FIRST_VIRTUAL + slot) as u16), 1)
    }

    pub fn is_vector(&self, place: Place) -> bool {
        let first = place.slots().next();
        first.is_some_and(|slot| self.slots[slot].file == RegisterFile::Vector)
    }

    /// Whether two words, in this order, are a group of their own.
    pub fn joined(&self, low: Place, high: Place) -> Option<Place> {
        let (first, second) = (low.slots().next()?, high.slots().next()?);
        // Groups start at a multiple of their size, so an even word and the next belong together.
        let together = second == first + 1 && first % 2 == 0 && self.slots[first].width >= 2;
        let together = together && self.slots[second].width >= 2;
        together.then_some(Place::Slots { first, count: 2 })
    }

    /// For each slot, the position of the instruction that writes it.
    pub fn definitions(&self) -> Vec<Option<usize>> {
        let mut definitions = vec![None; self.slots.len()];
        for (position, inst) in self.insts.iter().enumerate() {
            inst.written_slots()
                .for_each(|slot| definitions[slot] = Some(position));
        }
        definitions
    }

    /// For each slot, the position of the last instruction that reads it.
    pub fn last_uses(&self) -> Vec<Option<usize>> {
        let mut last_uses = vec![None; self.slots.len()];
        for (position, inst) in self.insts.iter().enumerate() {
            inst.read_slots()
                .for_each(|slot| last_uses[slot] = Some(position));
        }
        last_uses
    }

    pub fn remove_dead(&mut self) {
        let (mut live, mut vcc_live) = (vec![false; self.slots.len()], false);
        self.insts.reverse();
        self.insts.retain(|inst| {
            let writes_vcc = inst.dsts.iter().any(|dst| dst.is_vcc());
            let used = inst.written_slots().any(|slot| live[slot]) || writes_vcc && vcc_live;
            let needed = used || inst.has_effect();
            if needed {
                inst.read_slots().for_each(|slot| live[slot] = true);
                vcc_live = vcc_live && !writes_vcc || inst.reads().any(Place::is_vcc);
            }
            needed
        });
        self.insts.reverse();
    }
}
