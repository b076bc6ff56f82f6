//! `llvm.lifetime.start` and `llvm.lifetime.end`.
//!
//! An `alloca` with a start marker is dead until the marker runs, and again after an end marker. A
//! dead object reads as poison, and a store to it is undefined. Each start leaves it `undef`.

use negzero_ir::{Constant, InstructionKind, Operand, ValueId};

use super::interpreter::Interpreter;
use super::value::{Lane, Origin};
use crate::Unsupported;
use crate::address::{Address, Byte};

impl Interpreter<'_> {
    /// Whether a start marker names this `alloca`, perhaps through one cast or offset, as it must
    /// with typed pointers.
    pub(super) fn starts_dead(&self, alloca: ValueId) -> bool {
        let function = self.function;
        self.started.iter().any(|&id| {
            id == alloca
                || function.definition(id).is_some_and(|it| match &it.kind {
                    InstructionKind::Cast { value: base, .. }
                    | InstructionKind::GetElementPtr { pointer: base, .. } => {
                        base.as_value() == Some(alloca)
                    }
                    _ => false,
                })
        })
    }

    pub(super) fn mark_lifetime(
        &mut self,
        pointer: &Operand,
        starts: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        if let Operand::Constant(Constant::Poison(_) | Constant::Undef(_)) = pointer {
            return Ok(Vec::new());
        }
        let lane = self.read(pointer)?[0];
        let object = match lane.origin {
            Origin::Frame(object) if object.start == lane.bits => {
                g.value(object.start).zip(g.value(object.size))
            }
            _ => None,
        };
        let Some((start, size)) = object else {
            return self.unsupported("a lifetime marker that is not plainly on one `alloca`");
        };
        self.set_alive(start, size, starts);
        Ok(Vec::new())
    }

    pub(super) fn set_alive(&mut self, start: u64, size: u64, alive: bool) {
        let g = self.g;
        let dead = self.dead.entry(start).or_insert(g.bool(false));
        *dead = g.ite(self.guard, g.bool(!alive), *dead);
        let address = Address::private(g.constant(32, start));
        if alive {
            return self.fill_with_undef(address, size);
        }
        let bytes = (0..size).map(|_| Byte::poison(g));
        self.meaning.memory.store(g, address, bytes, self.guard);
    }

    /// Makes a store through a pointer of this origin undefined where its object is dead.
    pub(super) fn require_alive(&mut self, origin: Origin) {
        let (g, Origin::Frame(object)) = (self.g, origin) else {
            return;
        };
        let objects = self.dead.iter();
        let dead = g.any(objects.map(|(&start, &dead)| g.and(dead, g.equals(object.start, start))));
        self.undefined_if(dead);
    }
}
