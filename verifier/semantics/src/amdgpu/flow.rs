//! Control flow: follows every path, and joins paths where they meet.
//!
//! The path that is earliest in the program always runs next. So both arms of a branch reach
//! their join before anything after it runs, and a loop runs out before its exits go on.

use std::collections::BTreeMap;
use std::mem::{discriminant, replace};

use negzero_isa::{ItemKind, Program, Target};
use negzero_term::{Graph, Term};
use rustc_hash::FxHashMap;

use super::interface::{Ending, Environment, Exit, Location};
use super::machine::{Machine, Notes, Outcome};
use super::row::Condition;
use super::state::{Mode, State};
use super::step::Next;
use crate::Unsupported;
use crate::caveat::Caveat;
use crate::wave::Wave;

/// How often a backward branch is taken under a new condition.
const MOST_SYMBOLIC_TRIPS: u32 = 100;
/// After this many items, no backward branch is taken.
const MOST_STEPS: u32 = 100_000;

/// The paths other than the one that is running.
struct Paths<'p> {
    /// By the index of their next item, in order of arrival.
    waiting: BTreeMap<usize, Vec<State>>,
    ended: Vec<(State, Ending)>,
    /// `None` for a name that labels several items.
    labels: FxHashMap<&'p str, Option<usize>>,
    /// For each backward branch: the guard under which it was last taken, and its symbolic trips.
    loops: FxHashMap<usize, (Term, u32)>,
    steps: u32,
    unroll_limit: Term,
}

impl<'p> Paths<'p> {
    fn new(program: &'p Program, never: Term) -> Self {
        let mut labels = FxHashMap::default();
        for (at, item) in program.items.iter().enumerate() {
            if let ItemKind::Label(name) = &item.kind {
                let entry = labels.entry(name.as_str());
                entry.and_modify(|first| *first = None).or_insert(Some(at));
            }
        }
        Paths {
            waiting: BTreeMap::new(),
            ended: Vec::new(),
            labels,
            loops: FxHashMap::default(),
            steps: 0,
            unroll_limit: never,
        }
    }

    fn park(&mut self, position: usize, state: State) {
        self.waiting.entry(position).or_default().push(state);
    }

    /// Counts a trip of the backward branch at `position`, and tells whether it is within bounds.
    fn may_loop(&mut self, position: usize, guard: Term) -> bool {
        let (last, trips) = self.loops.entry(position).or_insert((guard, 0));
        *trips += u32::from(replace(last, guard) != guard);
        *trips < MOST_SYMBOLIC_TRIPS && self.steps < MOST_STEPS
    }
}

/// Runs `program` from its first item, with any lanes active.
///
/// `mode` is the 32-bit MODE register on entry. Its denormal bits may be symbolic.
pub(crate) fn emulate<'a>(
    g: &'a Graph,
    wave: &'a Wave<'a>,
    program: &Program,
    target: &'a Target,
    mode: Term,
    environment: &'a mut dyn Environment,
) -> Result<Exit, Unsupported> {
    let machine = Machine {
        g,
        wave,
        fetch: None,
        target,
        environment,
        state: State::new(g, wave, mode),
        mode: Mode::decode(g, target, mode),
        line: 0,
        notes: Notes::default(),
        written: Vec::new(),
        trace: Vec::new(),
    };
    machine.run(program)
}

impl Machine<'_> {
    fn run(mut self, program: &Program) -> Outcome<Exit> {
        let mut paths = Paths::new(program, self.g.bool(false));
        let mut start = Some(0);
        while let Some(position) = start {
            self.run_path(program, position, &mut paths)?;
            start = paths.waiting.pop_first().map(|(position, mut states)| {
                // The latest arrivals parted last, so joining them first cancels conditions.
                self.state = states.pop().expect("only a state makes an entry");
                for state in states.into_iter().rev() {
                    self.state.join(self.g, self.wave, state, self.environment);
                }
                if paths.waiting.is_empty() && paths.ended.is_empty() {
                    self.state.make_unconditional(self.g);
                }
                position
            });
        }
        Ok(self.exit(paths))
    }

    /// Runs the current state until it ends, branches or meets another.
    fn run_path(&mut self, program: &Program, start: usize, paths: &mut Paths) -> Outcome<()> {
        let meeting = paths.waiting.keys().next().copied();
        let mut position = start;
        let ending = loop {
            if Some(position) == meeting {
                paths.park(position, self.state.clone());
                return Ok(());
            }
            let Some(item) = program.items.get(position) else {
                break Ending::FallThrough;
            };
            self.line = item.line;
            if self.wave.is_exhausted() {
                return self.refuse("this much work on lane masks");
            }
            paths.steps += 1;
            for instruction in item.kind.instructions() {
                self.check_errata(instruction, program);
            }
            match self.step(&item.kind)? {
                Next::Continue => position += 1,
                Next::End(ending) => break ending,
                Next::Branch(condition, label) => {
                    return self.branch(position, condition, label, paths);
                }
            }
        };
        self.check_waits_at(ending);
        if ending != Ending::EndProgram {
            self.check_vgprs_kept("the code returns");
        }
        paths.ended.push((self.state.clone(), ending));
        Ok(())
    }

    fn branch(
        &mut self,
        position: usize,
        condition: Condition,
        label: &str,
        paths: &mut Paths,
    ) -> Outcome<()> {
        let g = self.g;
        let Some(&Some(destination)) = paths.labels.get(label) else {
            return self.refuse(format!(
                "a branch to `{label}`, which is not one label here"
            ));
        };
        let (mask, wanted) = match condition {
            Condition::Always => (g.bool(false), true),
            Condition::Scc { zero } => (self.scc(), zero),
            Condition::Vcc { zero } => {
                self.check_vccz();
                (self.vcc(), zero)
            }
            Condition::Exec { zero } => (self.exec(), zero),
        };
        let wave = self.wave;
        let own_bit = (g.width(mask) > 1).then(|| wave.bit_of_whole(mask));
        let is_zero = wave.assuming(self.state.guard, wave.tidy(g.equals(mask, 0)));
        let is_zero = self.state.decide(g, is_zero);
        for (next, zero) in [(destination, wanted), (position + 1, !wanted)] {
            let holds = if zero { is_zero } else { g.not(is_zero) };
            let mut state = match g.value(holds) {
                Some(0) => continue,
                _ => self.state.clone(),
            };
            if g.value(holds).is_none() {
                state.require(g, holds);
                if let Some(bit) = own_bit.filter(|_| zero) {
                    state.known = wave.canonical(g.and(state.known, g.not(bit)));
                }
            }
            if next <= position && !paths.may_loop(position, state.guard) {
                let guard = match own_bit.filter(|_| !zero) {
                    Some(bit) => g.and(self.state.guard, wave.any_to_rule_out(bit)),
                    None => state.guard,
                };
                paths.unroll_limit = g.or(paths.unroll_limit, guard);
            } else {
                paths.park(next, state);
            }
        }
        Ok(())
    }

    fn exit(mut self, mut paths: Paths) -> Exit {
        let g = self.g;
        // Paths that end in different ways have no common result: the one that returns counts.
        paths.ended.sort_by_key(|(_, ending)| match ending {
            Ending::EndProgram => 1,
            Ending::FallThrough => 0,
            Ending::Return(_) => 2,
        });
        let last = paths.ended.pop();
        let (mut state, mut ending) = last.unwrap_or((self.state, Ending::FallThrough));
        let mut caveats = self.notes.caveats.into_inner();
        for (other, other_ending) in paths.ended.into_iter().rev() {
            if discriminant(&other_ending) != discriminant(&ending) {
                caveats.push(Caveat::blocks_proof(
                    other.guard,
                    "a path ends in another way",
                ));
                continue;
            }
            let on_other = state.join(g, self.wave, other, &mut *self.environment);
            if let (Ending::Return(ours), Ending::Return(theirs)) = (ending, other_ending) {
                ending = Ending::Return(g.ite(on_other, theirs, ours));
            }
        }
        let exec = [Location::ExecLo, Location::ExecHi].map(|half| state.registers[&half]);
        let active = self.wave.bit_of(&exec[..self.wave.size as usize / 32]);
        (state.registers).retain(|at, _| !matches!(at, Location::ExecLo | Location::ExecHi));
        let assumptions = self.notes.assumptions.into_inner();
        caveats.push(Caveat::unroll_limit(paths.unroll_limit));
        Exit {
            registers: state.registers,
            ending,
            active,
            mode: state.mode,
            caveats,
            assumptions: assumptions.into_iter().map(str::to_owned).collect(),
            trace: std::mem::take(&mut self.trace),
        }
    }
}
