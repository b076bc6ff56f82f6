//! Loads whose results have not been waited for.
//!
//! Vector memory returns in order, so waiting for a count of `n` completes all but the last `n`
//! operations. Scalar loads return in any order, and only a count of zero completes them.

use negzero_isa::{Generation, Instruction, ModifierValue, OperandKind, SpecialRegister};

use super::modifiers::Modifiers;
use super::{Location, Machine, Outcome};

/// Which counter an instruction waits on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// `s_waitcnt`, which names a count for each.
    Each,
    /// Vector loads, with the count from this bit of the operand upward.
    Vector {
        low: u32,
    },
    Scalar,
    Idle,
}

#[derive(Clone, Copy)]
struct Load {
    location: Location,
    /// The bits of the register that it fills.
    bits: u32,
    /// How many operations have joined the vector queue since; `None` for a scalar load.
    followers: Option<u32>,
}

#[derive(Clone, Default)]
pub(super) struct Outstanding {
    loads: Vec<Load>,
}

impl Outstanding {
    /// Counts an operation that joins the vector queue.
    pub fn issue_vector(&mut self) {
        let counts = self.loads.iter_mut().flat_map(|load| &mut load.followers);
        counts.for_each(|followers| *followers += 1);
    }

    pub fn expect(&mut self, location: Location, bits: u32, scalar: bool) {
        self.insert(Load {
            location,
            bits,
            followers: (!scalar).then_some(0),
        });
    }

    fn insert(&mut self, new: Load) {
        let same = |load: &&mut Load| (load.location, load.bits) == (new.location, new.bits);
        match self.loads.iter_mut().find(same) {
            Some(load) => load.followers = load.followers.min(new.followers),
            None => self.loads.push(new),
        }
    }

    /// Whether a load may yet change any of these bits.
    pub fn touches(&self, location: Location, bits: u32) -> bool {
        (self.loads.iter()).any(|load| load.location == location && load.bits & bits != 0)
    }

    /// Some register that a load may yet change.
    pub fn any(&self) -> Option<Location> {
        self.loads.first().map(|load| load.location)
    }

    pub fn join(&mut self, other: Outstanding) {
        other.loads.into_iter().for_each(|load| self.insert(load));
    }

    fn wait(&mut self, vector: Option<u32>, scalar: Option<u32>) {
        self.loads.retain(|load| match load.followers {
            Some(followers) => vector.is_none_or(|count| followers < count),
            None => scalar != Some(0),
        });
    }
}

impl Machine<'_> {
    pub(super) fn wait(
        &mut self,
        wait: Wait,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let null = OperandKind::Special(SpecialRegister::Null);
        let code = match (wait, &instruction.operands[..]) {
            (Wait::Each | Wait::Idle, []) => None,
            (_, [code]) => Some(self.immediate(code)? as u32),
            (_, [register, code]) if register.kind == null => Some(self.immediate(code)? as u32),
            _ => return self.refuse("this form of wait"),
        };
        let (vector, scalar) = match (wait, code) {
            (Wait::Idle, _) => (Some(0), Some(0)),
            (Wait::Scalar, _) => (None, code),
            (Wait::Vector { low }, _) => (code.map(|code| code >> low), None),
            (Wait::Each, Some(code)) => {
                let (vector, scalar) = unpack_counts(self.target.generation(), code);
                (Some(vector), Some(scalar))
            }
            (Wait::Each, None) => {
                modifiers.ignore(&["expcnt"]);
                let mut count = |name| {
                    modifiers.take(name, |value| match value {
                        ModifierValue::Call(count) => count.parse().ok(),
                        _ => None,
                    })
                };
                (count("vmcnt"), count("lgkmcnt"))
            }
        };
        self.state.outstanding.wait(vector, scalar);
        Ok(())
    }
}

/// The vector and scalar counts in the numeric operand of `s_waitcnt`.
fn unpack_counts(generation: Generation, code: u32) -> (u32, u32) {
    let split = code & 15 | (code >> 14 & 3) << 4;
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => (code & 15, code >> 8 & 15),
        Generation::Gfx9 => (split, code >> 8 & 15),
        Generation::Gfx10 => (split, code >> 8 & 63),
        Generation::Gfx11 | Generation::Gfx12 => (code >> 10 & 63, code >> 4 & 63),
    }
}
