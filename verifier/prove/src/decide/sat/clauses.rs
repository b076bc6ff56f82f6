//! Hands gates to the SAT solver as clauses, each gate when it is first asked about.

use std::collections::VecDeque;
use std::time::Instant;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use negzero_term::work;

use super::dimacs::Dimacs;
use super::gates::{Bit, Gate, Gates};

/// The conflicts before the work is first looked at.
const FIRST_SLICE: u64 = 50;
/// The work of the solver's steps, of handing it a gate, and of each variable in each call.
const PROPAGATION_WORK: u64 = 50;
const DECISION_WORK: u64 = 100;
const CONFLICT_WORK: u64 = 2_000;
const GATE_WORK: u64 = 500;
const CALL_WORK: u64 = 20;
const CACHED_VARIABLES: u64 = 10_000;

/// The answer to [`Sat::solve`](super::Sat::solve).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Sat,
    Unsat,
    /// The conflicts or the time ran out.
    Unknown,
}

#[derive(Default)]
struct Limits {
    conflicts_left: u64,
    deadline: Option<Instant>,
}

impl Callbacks for Limits {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            let late = self.deadline.is_some_and(|end| Instant::now() >= end);
            let spent = if late { u64::MAX } else { 1 };
            self.conflicts_left = self.conflicts_left.saturating_sub(spent);
        }
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0
    }
}

pub struct Clauses {
    solver: batsat::Solver<Limits>,
    /// The literal of each gate whose clauses the solver has.
    literals: Vec<Option<Lit>>,
    /// The clauses that the solver has yet to be given.
    asserted: VecDeque<Vec<Bit>>,
    scratch: Vec<Lit>,
    /// The solver simplifies what it is given, so a copy has to be made on the way in.
    copy: Option<Dimacs>,
}

impl Clauses {
    pub fn new() -> Clauses {
        Clauses {
            solver: batsat::Solver::new(SolverOpts::default(), Limits::default()),
            literals: Vec::new(),
            asserted: VecDeque::new(),
            scratch: Vec::new(),
            copy: None,
        }
    }

    /// Clauses that [`Clauses::dimacs`] can print.
    pub fn copied() -> Clauses {
        Clauses {
            copy: Some(Dimacs::default()),
            ..Clauses::new()
        }
    }

    /// What was just solved under `assumption`, if a copy is kept.
    pub fn dimacs(&self, assumption: Bit) -> Option<String> {
        let copy = self.copy.as_ref()?;
        // A false assumption never reaches the solver. It is the empty clause.
        let literal = (assumption != Bit::FALSE).then(|| self.literal(assumption));
        Some(copy.assuming(literal.flatten().as_slice()))
    }

    pub fn conflicts(&self) -> u64 {
        self.solver.num_conflicts()
    }

    pub fn assert(&mut self, gates: &Gates, bit: Bit) {
        let clause = match gates.gate(bit) {
            _ if bit == Bit::TRUE => return,
            Gate::And([a, b]) if bit.is_inverted() => vec![!a, !b],
            _ => vec![bit],
        };
        self.asserted.push_back(clause);
    }

    /// Hands over what has been asserted, unless the work runs out first.
    fn flush(&mut self, gates: &Gates) -> Option<()> {
        while let Some(clause) = self.asserted.front().cloned() {
            let clause = clause.iter().map(|&bit| self.emit(gates, bit));
            let clause: Vec<Lit> = clause.collect::<Option<_>>()?;
            self.add(&clause);
            self.asserted.pop_front();
        }
        Some(())
    }

    pub fn solve(
        &mut self,
        gates: &Gates,
        assumption: Bit,
        conflicts: u64,
        deadline: Option<Instant>,
    ) -> Outcome {
        if assumption == Bit::FALSE {
            return Outcome::Unsat;
        }
        let Some(assumption) = self
            .flush(gates)
            .and_then(|()| self.emit(gates, assumption))
        else {
            return Outcome::Unknown;
        };
        let end = self.conflicts().saturating_add(conflicts);
        let is_limited = work::left() < u64::MAX / 2;
        let mut slice = if is_limited { FIRST_SLICE } else { u64::MAX };
        // The solver tells its work only when it returns, so it gets its conflicts in slices.
        loop {
            let conflicts = slice.min(end.saturating_sub(self.conflicts()));
            *self.solver.cb_mut() = Limits {
                conflicts_left: conflicts.saturating_add(1),
                deadline,
            };
            let before = self.work();
            let answer = self.solver.solve_limited(&[assumption]);
            let variables = u64::from(self.solver.num_vars());
            let steps = self.work() - before + variables * CALL_WORK;
            // A large problem does not fit in the cache.
            let spent =
                steps + steps * variables.min(4 * CACHED_VARIABLES) / (2 * CACHED_VARIABLES);
            work::spend(spent);
            if answer != lbool::UNDEF {
                return if answer == lbool::TRUE {
                    Outcome::Sat
                } else {
                    Outcome::Unsat
                };
            }
            let is_late = deadline.is_some_and(|end| Instant::now() >= end);
            if self.conflicts() >= end || is_late || work::is_over() {
                return Outcome::Unknown;
            }
            // Later conflicts are dearer, so a slice aims at half of what is left.
            slice = (work::left() / 2 / (spent / slice).max(1)).max(FIRST_SLICE);
        }
    }

    fn work(&self) -> u64 {
        self.solver.num_propagations() * PROPAGATION_WORK
            + self.solver.num_decisions() * DECISION_WORK
            + self.conflicts() * CONFLICT_WORK
    }

    /// An input gate's value in the model just found: clear if no clause mentions it.
    pub fn input_value(&self, index: usize) -> bool {
        let literal = self.literals.get(index).copied().flatten();
        literal.is_some_and(|literal| self.solver.value_lit(literal) == lbool::TRUE)
    }

    fn literal(&self, bit: Bit) -> Option<Lit> {
        self.literals[bit.index()].map(|plain| if bit.is_inverted() { !plain } else { plain })
    }

    /// The literal of `root`, with the clauses of all that it depends on, unless the work runs out.
    fn emit(&mut self, gates: &Gates, root: Bit) -> Option<Lit> {
        self.literals.resize(gates.list().len(), None);
        let mut pending = vec![root];
        while let Some(&bit) = pending.last() {
            let gate = gates.gate(bit);
            let missing = |operand: &&Bit| self.literal(**operand).is_none();
            if let Some(&operand) = gate.operands().iter().find(missing) {
                pending.push(operand);
                continue;
            }
            pending.pop();
            if self.literal(bit).is_none() {
                (!work::is_over()).then_some(())?;
                self.literals[bit.index()] = Some(self.define(gate));
            }
        }
        self.literal(root)
    }

    fn define(&mut self, gate: Gate) -> Lit {
        work::spend(GATE_WORK);
        let out = Lit::new(self.solver.new_var_default(), true);
        let literal = |bit| self.literal(bit).expect("operands are emitted first");
        match gate {
            Gate::Input => {}
            Gate::False => self.add(&[!out]),
            Gate::And(operands) => {
                let [a, b] = operands.map(literal);
                self.add(&[!out, a]);
                self.add(&[!out, b]);
                self.add(&[out, !a, !b]);
            }
            Gate::Xor(operands) => {
                let [a, b] = operands.map(literal);
                self.equate_if(a, out, !b);
                self.equate_if(!a, out, b);
            }
            Gate::Mux(operands) => {
                let [condition, then, otherwise] = operands.map(literal);
                self.equate_if(condition, out, then);
                self.equate_if(!condition, out, otherwise);
                // Implied, but they give the output without a decision where the arms agree.
                self.add(&[out, !then, !otherwise]);
                self.add(&[!out, then, otherwise]);
            }
        }
        out
    }

    fn equate_if(&mut self, condition: Lit, a: Lit, b: Lit) {
        self.add(&[!condition, !a, b]);
        self.add(&[!condition, a, !b]);
    }

    fn add(&mut self, clause: &[Lit]) {
        if let Some(copy) = &mut self.copy {
            copy.add(clause);
        }
        self.scratch.clear();
        self.scratch.extend_from_slice(clause);
        self.solver.add_clause_reuse(&mut self.scratch);
    }
}
