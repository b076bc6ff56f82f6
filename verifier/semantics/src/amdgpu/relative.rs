//! Moves whose registers are numbered from M0.
//!
//! An index that is not known selects among as many registers as the largest vector has. Past
//! those, the result depends on how many registers the wave has, so no counterexample rests on it.
//! For a proof, such a read gives any value, and such a write is refused.

use negzero_isa::{Instruction, Operand, OperandKind};
use negzero_term::{Kind, Term};

use super::interface::Location;
use super::machine::{Machine, Outcome};
use super::operand::Selection;
use super::registers::Place;
use super::row::{B32, B64, Relative};
use crate::caveat::Caveat;
use crate::role;

const MOST_REGISTERS: u16 = 32;

/// The register `steps` above this one, if there is one.
fn above(location: Location, steps: u16) -> Option<Location> {
    match location {
        Location::Vector(index) => Some(index + steps)
            .filter(|&it| it < 256)
            .map(Location::Vector),
        Location::Scalar(index) => Some(index + steps)
            .filter(|&it| it < 106)
            .map(Location::Scalar),
        _ => None,
    }
}

impl Machine<'_> {
    pub(super) fn relative(
        &mut self,
        relative: Relative,
        instruction: &Instruction,
    ) -> Outcome<()> {
        let g = self.g;
        match relative {
            Relative::Move {
                source,
                destination,
                dwords,
            } => {
                let index = self.read(Location::M0, u32::MAX);
                self.indexed_move(instruction, index, [source, destination], dwords)
            }
            Relative::On => {
                let [index, operands] = self.operands(instruction)?;
                let bits = match (&operands.kind, operands.to_string().as_str()) {
                    (&OperandKind::Integer(bits @ (1 | 8 | 9)), _) => bits as u64,
                    (_, "gpr_idx(SRC0)") => 1,
                    (_, "gpr_idx(DST)") => 8,
                    (_, "gpr_idx(SRC0, DST)") => 9,
                    _ => return self.refuse("indexing of these operands"),
                };
                let index = g.extract(self.read_scalar(index, B32)?, 0, 8);
                let new = g.insert(
                    g.insert(self.peek(Location::M0), 0, index),
                    12,
                    g.constant(4, bits),
                );
                self.put(&Place::whole(vec![Location::M0]), new);
                self.state.indexing = Some([bits & 1 != 0, bits & 8 != 0]);
                Ok(())
            }
            Relative::Off => self
                .operands::<0>(instruction)
                .map(|_| self.state.indexing = None),
        }
    }

    /// A vector instruction while `s_set_gpr_idx_on` holds.
    pub(super) fn under_indexing(
        &mut self,
        instruction: &Instruction,
        indexed: [bool; 2],
    ) -> Outcome<()> {
        if instruction.mnemonic != "v_mov_b32" {
            return self.refuse("an instruction other than a move under `s_set_gpr_idx_on`");
        }
        let (g, m0) = (self.g, self.read(Location::M0, u32::MAX));
        // The hardware takes the choice of operands from M0 too, which the code may have rewritten.
        let chosen = u64::from(indexed[0]) | u64::from(indexed[1]) << 3;
        let reason = || "M0 may choose other operands than `s_set_gpr_idx_on` did".into();
        self.block_proof(g.not(g.equals(g.extract(m0, 12, 4), chosen)), reason);
        let index = g.zext(g.extract(m0, 0, 8), 32);
        self.indexed_move(instruction, index, indexed, 1)
    }

    fn indexed_move(
        &mut self,
        instruction: &Instruction,
        index: Term,
        [reads, writes]: [bool; 2],
        dwords: u32,
    ) -> Outcome<()> {
        let (g, [destination, source]) = (self.g, self.operands(instruction)?);
        let is_vector = instruction.mnemonic.starts_with("v_");
        let first = |this: &Self, operand: &Operand| {
            let locations = match is_vector {
                true => this.vector_locations(operand, dwords)?,
                false => this.scalar_locations(operand, dwords)?,
            };
            match locations.first().filter(|&&it| above(it, 0).is_some()) {
                Some(&first) => Ok(first),
                None => this.refuse(format!("an index from `{operand}`")),
            }
        };
        if reads || writes {
            let is_far = g.ule(g.constant(32, MOST_REGISTERS.into()), index);
            let place = "where a register's index is past the largest vector";
            let caveat = Caveat::blocks_counterexample(g.and(self.state.guard, is_far), place);
            self.notes.caveats.borrow_mut().push(caveat);
        }
        let value = match (reads, dwords) {
            (true, _) => {
                let first = first(self, source)?;
                g.join(&Vec::from_iter(
                    (0..dwords as u16).map(|at| self.read_indexed(first, index, at)),
                ))
            }
            (false, _) if is_vector => self.read_source(source, B32, Selection::OpSel(None))?,
            (false, 1) => self.read_scalar(source, B32)?,
            (false, _) => self.read_scalar(source, B64)?,
        };
        let (first, index) = (
            first(self, destination)?,
            if writes { index } else { g.constant(32, 0) },
        );
        let mut is_followed = g.bool(false);
        for step in 0..MOST_REGISTERS {
            let is_chosen = g.equals(index, step.into());
            let Some(locations): Option<Vec<_>> = (0..dwords as u16)
                .map(|at| above(first, step + at))
                .collect()
            else {
                break;
            };
            is_followed = g.or(is_followed, is_chosen);
            for (location, at) in locations
                .into_iter()
                .zip(0..)
                .filter(|_| g.value(is_chosen) != Some(0))
            {
                let new = g.ite(
                    is_chosen,
                    g.extract(value, 32 * at, 32),
                    self.peek(location),
                );
                self.check_pending(is_chosen, location);
                self.put(&Place::whole(vec![location]), new);
            }
        }
        self.block_proof(g.not(is_followed), || {
            "an index may reach any register".into()
        });
        self.record(destination.to_string(), value, None);
        Ok(())
    }

    /// The register `index + extra` above `first`.
    fn read_indexed(&mut self, first: Location, index: Term, extra: u16) -> Term {
        let g = self.g;
        let mut value = g.fresh("register at a large index", Kind::Input, 32);
        if first.is_per_lane() {
            role::per_lane(g, value);
        }
        for step in 0..MOST_REGISTERS {
            let is_chosen = g.equals(index, step.into());
            if let Some(location) =
                above(first, step + extra).filter(|_| g.value(is_chosen) != Some(0))
            {
                let held = self.peek(location);
                let held = if location.is_per_lane() {
                    self.wave.assuming(self.active(), held)
                } else {
                    held
                };
                // A register that a load has yet to fill holds anything.
                let is_pending = self.is_pending(location);
                value = g.ite(g.and(is_chosen, g.bool(!is_pending)), held, value);
            }
        }
        value
    }

    fn is_pending(&self, location: Location) -> bool {
        let mut owners = self.state.outstanding.owners(location, u32::MAX);
        owners.next().is_some()
    }

    fn check_pending(&self, is_chosen: Term, location: Location) {
        let is_pending = self.is_pending(location);
        let reason = || "an indexed register may be written before the wait for its load".into();
        self.block_proof(self.g.and(is_chosen, self.g.bool(is_pending)), reason);
    }
}
