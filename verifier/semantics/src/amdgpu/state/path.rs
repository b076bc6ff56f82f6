//! The machine's state on one path, and how two paths join.
//!
//! A path carries the branch conditions that lead to it. When two paths meet, each register becomes
//! a selection between their values, on the conditions in which they differ.

use std::collections::BTreeMap;

use negzero_term::{Graph, Term};

use super::loads::Outstanding;
use crate::amdgpu::interface::{Environment, Location};
use crate::event::Level;
use crate::hardware::mode;
use crate::wave::Wave;

#[derive(Clone)]
pub(in crate::amdgpu) struct State {
    /// EXEC, and every other location that has been written.
    pub registers: BTreeMap<Location, Term>,
    pub mode: Term,
    pub outstanding: Outstanding,
    /// What holds of every lane here, since the way led past tests that found a mask empty.
    pub known: Term,
    /// Whether the bit that `s_cbranch_vccz` tests may disagree with VCC.
    pub vccz_is_stale: bool,
    /// Whether the wave may have given up its VGPRs.
    pub released_vgprs: bool,
    /// A bit for each level of threads for which an acquire has yet to invalidate a cache.
    pub stale_levels: u8,
    /// The threads for which earlier stores have been written back.
    pub written_back: Level,
    /// While `s_set_gpr_idx_on` holds, whether it indexes the first source and the destination.
    pub indexing: Option<[bool; 2]>,
    /// The branch conditions that lead here, in order. Keeping them apart lets a join cancel
    /// the last ones.
    conditions: Vec<Term>,
    /// All of `conditions`.
    pub guard: Term,
}

/// A state's `conditions`, `guard` and `known`.
#[derive(Clone)]
pub(in crate::amdgpu) struct Way(Vec<Term>, Term, Term);

impl State {
    pub fn new(g: &Graph, wave: &Wave, mode: Term) -> State {
        let mask = g.zext(wave.ballot(wave.entered), 64);
        let exec = [(Location::ExecLo, 0), (Location::ExecHi, 32)];
        State {
            registers: exec.map(|(at, low)| (at, g.extract(mask, low, 32))).into(),
            mode,
            outstanding: Outstanding::default(),
            known: g.bool(true),
            vccz_is_stale: false,
            released_vgprs: false,
            stale_levels: 0,
            written_back: Level::Thread,
            indexing: None,
            conditions: Vec::new(),
            guard: g.bool(true),
        }
    }

    /// The branch condition, or a constant if the way here has already decided it.
    pub fn decide(&self, g: &Graph, condition: Term) -> Term {
        if self.conditions.contains(&condition) {
            g.bool(true)
        } else if self.conditions.contains(&g.not(condition)) {
            g.bool(false)
        } else {
            condition
        }
    }

    /// Narrows the path to where `condition` holds.
    pub fn require(&mut self, g: &Graph, condition: Term) {
        self.conditions.push(condition);
        self.guard = g.and(self.guard, condition);
    }

    /// The way that has led here.
    pub fn way(&self) -> Way {
        Way(self.conditions.clone(), self.guard, self.known)
    }

    /// Records that no other path is left of those that came this way.
    pub fn rejoin(&mut self, way: &Way) {
        Way(self.conditions, self.guard, self.known) = way.clone();
    }

    /// Takes in a path that excludes this one. Returns what is true on that path and false on this.
    pub fn join(
        &mut self,
        g: &Graph,
        wave: &Wave,
        other: State,
        environment: &mut dyn Environment,
    ) -> Term {
        let pairs = self.conditions.iter().zip(&other.conditions);
        let shared = pairs.take_while(|(a, b)| a == b).count();
        let ours = g.all(self.conditions.drain(shared..));
        let theirs = g.all(other.conditions[shared..].iter().copied());
        let either = g.or(ours, theirs);
        if g.value(either) != Some(1) {
            self.conditions.push(either);
        }
        self.guard = g.all(self.conditions.iter().copied());

        for &location in other.registers.keys() {
            let entry = self.registers.entry(location);
            entry.or_insert_with(|| environment.initial(location));
        }
        for (&location, value) in &mut self.registers {
            let known = other.registers.get(&location).copied();
            let other_value = known.unwrap_or_else(|| environment.initial(location));
            let (ours, others) = ((*value, self.known), (other_value, other.known));
            *value = match location.is_per_lane() {
                true => wave.joined(theirs, ours, others),
                false => wave.joined_scalar(theirs, ours, others),
            };
        }
        self.known = wave.canonical(g.or(self.known, other.known));
        self.mode = mode::select(g, theirs, other.mode, self.mode);
        self.outstanding.join(g, theirs, other.outstanding);
        self.vccz_is_stale |= other.vccz_is_stale;
        self.released_vgprs |= other.released_vgprs;
        self.stale_levels |= other.stale_levels;
        self.written_back = self.written_back.min(other.written_back);
        theirs
    }
}
