//! Control flow: follows every path, and joins paths where they meet.
//!
//! The path that is earliest in the program always runs next. So both arms of a branch reach
//! their join before anything after it runs, and a loop runs out before its exits go on. In a
//! launch the order is that of the control-flow graph, which keeps a group's waves in step.

use std::collections::BTreeMap;
use std::mem::{discriminant, replace, take};

use negzero_isa::{Program, Target};
use negzero_term::{Graph, Term};
use rustc_hash::FxHashMap;

use super::blocks::{self, Labels};
use super::hazards;
use super::interface::{Ending, Environment, Exit, Location, Meeting};
use super::machine::{Hazard, Machine, Notes, Outcome};
use super::row::Condition;
use super::state::{Mode, State};
use super::step::Next;
use crate::Unsupported;
use crate::caveat::Caveat;
use crate::fact::Fact;
use crate::schedule::{Schedule, Turn};
use crate::wave::Wave;

/// How often a backward branch is taken under a new condition.
const MOST_SYMBOLIC_TRIPS: u32 = 100;
/// The same for a loop that does more with lane masks than one test of EXEC. Joining its exits
/// takes cubic time.
const MOST_DIVERGENT_TRIPS: u32 = 10;
/// The same for a loop with a compare-and-swap, which other threads can keep going for ever.
const MOST_SWAPS: u32 = 3;
/// After this many items, no backward branch is taken.
const MOST_STEPS: u32 = 100_000;

/// The paths other than the one that is running.
struct Paths<'p> {
    /// By their turn and the index of their next item, in order of arrival.
    waiting: BTreeMap<(Turn, usize), Vec<State>>,
    ended: Vec<(State, Ending)>,
    labels: Labels<'p>,
    /// Only a launch has one.
    schedule: Option<Schedule>,
    /// For each backward branch: the guard and the count of swaps when it was last taken, and its
    /// symbolic trips.
    loops: FxHashMap<usize, (Term, u32, u32)>,
    /// How often a lane mask has been tested or EXEC saved since the last backward branch. A test through SCC
    /// counts twice.
    mask_tests: u32,
}

impl<'p> Paths<'p> {
    fn new(program: &'p Program) -> Self {
        Paths {
            waiting: BTreeMap::new(),
            ended: Vec::new(),
            labels: blocks::labels(program),
            schedule: None,
            loops: FxHashMap::default(),
            mask_tests: 0,
        }
    }

    /// The key under which a path waits that goes from one item to another.
    fn arrival(&self, from: usize, to: usize) -> (Turn, usize) {
        let turn = self.schedule.as_ref().map(|it| it.turn(from, to));
        (turn.unwrap_or((to, 0)), to)
    }

    fn ends_trip(&self, from: usize, to: usize) -> bool {
        (self.schedule.as_ref()).is_some_and(|it| it.goes_back(from, to))
    }

    /// Counts a trip of the backward branch at `position`, and tells whether it is within bounds.
    fn may_loop(&mut self, wave: &Wave, position: usize, guard: Term, swaps: u32) -> bool {
        // A loop with several backward branches has an inner branch too.
        let tests = take(&mut self.mask_tests);
        let is_costly = tests > 1 || tests == 1 && self.loops.keys().any(|&it| it != position);
        let (last, last_swaps, trips) = self.loops.entry(position).or_insert((guard, swaps, 0));
        let weight = match replace(last_swaps, swaps) == swaps {
            true if is_costly => MOST_SYMBOLIC_TRIPS / MOST_DIVERGENT_TRIPS,
            true => 1,
            false => MOST_SYMBOLIC_TRIPS.div_ceil(MOST_SWAPS),
        };
        *trips += weight * u32::from(replace(last, guard) != guard);
        *trips < MOST_SYMBOLIC_TRIPS && !wave.cuts_loop_short(*trips, false)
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
    let is_final = environment.has_wait_states();
    let mut machine = Machine {
        g,
        wave,
        fetch: None,
        target,
        environment,
        state: State::new(g, wave, mode),
        mode: Mode::decode(g, target, mode),
        line: 0,
        hazards: match is_final {
            true => hazards::find(program, target),
            false => FxHashMap::default(),
        },
        notes: Notes::default(),
        written: Vec::new(),
        trace: Vec::new(),
        steps: 0,
        swaps: 0,
        has_sampled: false,
        depth: 0,
        unroll_limit: g.bool(false),
    };
    let unchecked = if is_final {
        hazards::unchecked(target)
    } else {
        Some("pipeline hazards were not checked")
    };
    unchecked.into_iter().for_each(|it| machine.assume(it));
    let orders = machine.environment.meet(Meeting::Entry).unwrap_or_default();
    machine.acquire(orders.acquire, &[]);
    let ending = machine.run_from(program, 0)?;
    Ok(machine.exit(ending))
}

impl Machine<'_> {
    pub(super) fn is_out_of_steps(&self) -> bool {
        self.steps >= MOST_STEPS
    }

    /// Runs a function that starts at this item, and leaves the state in which it ends.
    pub(super) fn run_from(&mut self, program: &Program, first: usize) -> Outcome<Ending> {
        let (mut paths, way) = (Paths::new(program), self.state.way());
        if self.wave.is_guided() {
            paths.schedule = Some(blocks::schedule(program, self.target, &paths.labels, first));
        }
        let mut start = Some(first);
        while let Some(position) = start {
            self.run_path(program, position, &mut paths)?;
            start = paths
                .waiting
                .pop_first()
                .map(|((_, position), mut states)| {
                    // The latest arrivals parted last, so joining them first cancels conditions.
                    self.state = states.pop().expect("only a state makes an entry");
                    for state in states.into_iter().rev() {
                        self.state.join(self.g, self.wave, state, self.environment);
                    }
                    if paths.waiting.is_empty() && paths.ended.is_empty() {
                        self.state.rejoin(&way);
                    }
                    position
                });
        }
        let ending = self.join_endings(paths.ended);
        self.state.rejoin(&way);
        Ok(ending)
    }

    /// Runs the current state until it ends, branches or meets another.
    fn run_path(&mut self, program: &Program, start: usize, paths: &mut Paths) -> Outcome<()> {
        let meeting = paths.waiting.keys().next().copied();
        let mut position = start;
        let ending = loop {
            if position != start {
                let (from, arrival) = (position - 1, paths.arrival(position - 1, position));
                if paths.ends_trip(from, position) || meeting.is_some_and(|it| it <= arrival) {
                    return self.go_on(paths, [from, position], self.state.clone());
                }
            }
            let Some(item) = program.items.get(position) else {
                break Ending::FallThrough;
            };
            self.line = item.line;
            Unsupported::if_out_of_work(self.line)?;
            if self.wave.is_exhausted() {
                return self.refuse("this much work on lane masks");
            }
            self.steps += 1;
            self.check_hazard(position);
            for instruction in item.kind.instructions() {
                self.check_errata(instruction, program);
                paths.mask_tests += u32::from(instruction.mnemonic.contains("saveexec"));
            }
            match self.step(&item.kind)? {
                Next::Continue => position += 1,
                Next::Relocate => {
                    position = self.relocate(program, position)?;
                    self.trace_writes(self.state.guard);
                }
                Next::Call(callee, back) => {
                    let returns = match self.call(program, callee)? {
                        Ending::Return(to) => self.g.eq(to, back),
                        _ => return self.refuse("a call that does not return"),
                    };
                    self.block_proof(self.g.not(returns), || "a call may not return here".into());
                    self.trace_writes(self.lane_guard());
                    position += 1;
                }
                Next::End(Ending::Return(to)) if self.environment.callee(to).is_some() => {
                    let ending = self.call(program, to)?;
                    self.trace_writes(self.lane_guard());
                    break ending;
                }
                Next::End(ending) => break ending,
                Next::Branch(condition, label) => {
                    return self.branch(position, condition, label, paths);
                }
            }
        };
        self.check_waits_at(ending);
        if ending != Ending::EndProgram {
            self.check_vgprs_kept("the code returns");
            let reason = || "the code returns under `s_set_gpr_idx_on`".into();
            self.block_proof(self.g.bool(self.state.indexing.is_some()), reason);
            if self.depth == 0 {
                self.check_orders_at_return();
            }
        }
        paths.ended.push((self.state.clone(), ending));
        Ok(())
    }

    fn check_hazard(&self, position: usize) {
        match self.hazards.get(&position) {
            Some(Hazard {
                reason,
                is_disputed: true,
            }) => {
                let fact = Fact::WaitsBeyondManuals;
                self.block_proof(fact.term(self.g), || {
                    format!("{reason}; that depends on {}", fact.question())
                });
            }
            Some(Hazard { reason, .. }) => self.block_proof(self.g.bool(true), || reason.clone()),
            None => {}
        }
    }

    /// Lets a path wait for its turn, unless no wave of the launch's group makes that trip.
    fn go_on(&self, paths: &mut Paths, [from, to]: [usize; 2], state: State) -> Outcome<()> {
        if paths.ends_trip(from, to) {
            if self.is_out_of_steps() {
                return self.refuse(format!("a wave that runs over {MOST_STEPS} instructions"));
            }
            if self.wave.repeats(state.guard) == Some(false) {
                return Ok(());
            }
        }
        let waiting = paths.waiting.entry(paths.arrival(from, to)).or_default();
        if waiting.iter().any(|other| other.indexing != state.indexing) {
            return self.refuse("paths that meet with different `s_set_gpr_idx_on`");
        }
        waiting.push(state);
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
        let is_zero = self.state.decide(g, wave.settled(is_zero));
        if wave.involves_others(is_zero) {
            paths.mask_tests += if own_bit.is_some() { 1 } else { 2 };
        }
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
            if g.value(wave.unless_never(state.guard)) == Some(0) {
                continue;
            }
            if next <= position
                && !wave.is_guided()
                && (!paths.may_loop(wave, position, state.guard, self.swaps)
                    || self.is_out_of_steps())
            {
                let guard = match own_bit.filter(|_| !zero) {
                    Some(bit) => g.and(self.state.guard, wave.any_to_rule_out(bit)),
                    None => state.guard,
                };
                self.unroll_limit = g.or(self.unroll_limit, guard);
            } else {
                self.go_on(paths, [position, next], state)?;
            }
        }
        Ok(())
    }

    /// Makes one state of the paths that have ended.
    fn join_endings(&mut self, mut ended: Vec<(State, Ending)>) -> Ending {
        let g = self.g;
        // Paths that end in different ways have no common result: the one that returns counts.
        ended.sort_by_key(|(_, ending)| match ending {
            Ending::EndProgram => 1,
            Ending::FallThrough => 0,
            Ending::Return(_) => 2,
        });
        let Some((mut state, mut ending)) = ended.pop() else {
            return Ending::FallThrough;
        };
        for (other, other_ending) in ended.into_iter().rev() {
            if discriminant(&other_ending) != discriminant(&ending) {
                let caveat = Caveat::blocks_proof(other.guard, "a path ends in another way");
                self.notes.caveats.borrow_mut().push(caveat);
                continue;
            }
            let on_other = state.join(g, self.wave, other, &mut *self.environment);
            if let (Ending::Return(ours), Ending::Return(theirs)) = (ending, other_ending) {
                ending = Ending::Return(g.ite(on_other, theirs, ours));
            }
        }
        self.state = state;
        ending
    }

    fn exit(self, ending: Ending) -> Exit {
        let active = self.active();
        let (mut registers, mut caveats) = (self.state.registers, self.notes.caveats.into_inner());
        registers.retain(|at, _| !matches!(at, Location::ExecLo | Location::ExecHi));
        let assumptions = self.notes.assumptions.into_inner();
        caveats.push(Caveat::unroll_limit(self.unroll_limit));
        Exit {
            registers,
            ending,
            active,
            mode: self.state.mode,
            caveats,
            assumptions: assumptions.into_iter().map(str::to_owned).collect(),
            trace: self.trace,
        }
    }
}
