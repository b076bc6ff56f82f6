//! Decides whether a *goal* is satisfiable: a one-bit term, such as "the two sides differ".
//!
//! The goal is brought into normal form, and then given to ever costlier steps until one answers:
//! SAT with float operations as uninterpreted functions, a sweep of every input, SAT with exact
//! circuits, and Z3. A step may replace the goal by one that it implies, since if that is
//! unsatisfiable then so is the goal. A model counts only once it satisfies the original goal on the
//! scalar evaluator. Running out of budget or time is always [`Found::Unknown`].

use std::cell::RefCell;
use std::time::Instant;

use negzero_semantics::Refinement;
use negzero_term::sweep::{self, Sweep};
use negzero_term::{FloatOp, Graph, Kind, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use super::abstraction::{Abstraction, Circuits, Limits};
use super::budget::{
    ABSTRACT_CONFLICTS, Budget, Effort, FEW_BITS, FULL_CONFLICTS, LONG_SWEEP, MINIMAL_CONFLICTS,
    MINIMAL_OPERATIONS, MINIMAL_SWEEP, MOST_PARTIAL_PRODUCTS, QUICK_CONFLICTS, SHORT_SWEEP,
    SOLVER_WORK,
};
use super::decision::Method;
use super::goal::{Shape, over_approximation, shape, top_of};
use super::merge::merge;
use super::rewrite::Normaliser;
use super::sat::{Outcome, Sat};
use super::settings::Settings;
use super::solver::{self, Answer, Dump, Reason};
use crate::assignment::{Assignment, unknown_of};
use crate::choices::Sampler;

/// How many of the terms nearest to a large goal are tried alone first.
const NEAR_TERMS: [usize; 2] = [80, 320];
/// With more costly operations than this, equal inner nodes are merged before anything else.
const MERGE_FIRST_ABOVE: usize = 12;

const TOO_MUCH_ARITHMETIC: &str =
    "the proof needs the exact bits of more arithmetic than a solver can take";

#[derive(Clone)]
pub(super) enum Found {
    /// No input sets the goal.
    Unsat(Method),
    /// It has been replayed on the goal.
    Model(Assignment, Method),
    Unknown(String),
}

pub(super) struct Search<'p> {
    g: &'p Graph,
    settings: &'p Settings,
    pub budget: Budget,
    pub sampler: Sampler<'p>,
    pub deadline: Instant,
    normaliser: RefCell<Normaliser<'p>>,
    /// The unsatisfiable goals, so that the lanes of a vector share one proof.
    refuted: RefCell<FxHashMap<Shape, Method>>,
    /// What came of each search so far. Judging an input often asks one question in several ways.
    answered: RefCell<FxHashMap<(Term, Effort), Found>>,
}

impl<'p> Search<'p> {
    pub fn new(problem: &'p Refinement, settings: &'p Settings) -> Self {
        let budget = Budget::of(settings);
        Search {
            g: &problem.graph,
            settings,
            sampler: Sampler::new(problem, budget.first_sample),
            budget,
            deadline: Instant::now()
                + settings
                    .timeout
                    .min(std::time::Duration::from_secs(1 << 30)),
            normaliser: RefCell::new(Normaliser::new(&problem.graph, settings.solver.dump())),
            refuted: RefCell::default(),
            answered: RefCell::default(),
        }
    }

    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    pub fn timeout(&self) -> String {
        format!(
            "the timeout of {} s fired",
            self.settings.timeout.as_secs_f64()
        )
    }

    pub fn satisfy(&self, goal: Term, effort: Effort) -> Found {
        let effort = effort.min(self.budget.most_effort);
        let known = self.answered.borrow().get(&(goal, effort)).cloned();
        known.unwrap_or_else(|| {
            let found = self.answer(goal, effort);
            self.answered
                .borrow_mut()
                .insert((goal, effort), found.clone());
            found
        })
    }

    fn answer(&self, goal: Term, effort: Effort) -> Found {
        let g = self.g;
        let found = match g.value(goal) {
            Some(0) => Found::Unsat(Method::Lift),
            Some(_) => Found::Model(Assignment::default(), Method::Lift),
            None if self.budget.solver_only => self.bit_blast(goal, 0),
            None => {
                let normal = self.normaliser.borrow_mut().whole(goal);
                let loose = over_approximation(g, normal);
                match self.cached_by_shape(loose, effort) {
                    Found::Model(..) if loose != normal => self.cached_by_shape(normal, effort),
                    found => found,
                }
            }
        };
        match found {
            Found::Model(model, _) if !model.satisfies(g, goal) => Found::Unknown(
                "the solver's model depends on a function that it does not know".to_owned(),
            ),
            Found::Unknown(_) if self.is_late() => Found::Unknown(self.timeout()),
            found => self.recorded(goal, found, "a goal, before any rewriting"),
        }
    }

    fn dump(&self) -> Option<&'p Dump> {
        self.settings.solver.dump()
    }

    /// `found`, with an unsatisfiable goal written out if that was asked for. A proof that cannot
    /// be written does not count, or the folder would seem complete when it is not.
    fn recorded(&self, goal: Term, found: Found, what: &str) -> Found {
        let (Found::Unsat(_), Some(dump)) = (&found, self.dump()) else {
            return found;
        };
        let unwritten = |reason: Reason| Found::Unknown(reason.to_string());
        (dump.unsatisfiable(self.g, goal, what)).map_or_else(unwritten, |()| found)
    }

    fn abstraction(&self, goal: Term) -> Abstraction<'p> {
        Abstraction::new(self.g, goal, self.dump())
    }

    fn cached_by_shape(&self, goal: Term, effort: Effort) -> Found {
        let shape = shape(self.g, goal);
        let known = self.refuted.borrow().get(&shape).copied();
        let found = known.map_or_else(|| self.cheapest_first(goal, effort), Found::Unsat);
        if let Found::Unsat(method) = found {
            self.refuted.borrow_mut().insert(shape, method);
        }
        self.recorded(goal, found, "a goal in normal form")
    }

    fn cheapest_first(&self, mut goal: Term, effort: Effort) -> Found {
        let g = self.g;
        if effort == Effort::Minimal {
            return self.minimal(goal);
        }
        let cone = g.cone(&[goal]);
        let costly = float_operations(g, &cone);
        // A division sequence or a remainder matches as a whole, or on every input, or not at all.
        if cone.iter().any(|&term| {
            matches!(
                g.node(term).op,
                Op::Float(FloatOp::ScaledFma | FloatOp::Rem, ..)
            )
        }) && !self.is_small(goal)
        {
            let found = self.refine(
                &mut self.abstraction(goal),
                ABSTRACT_CONFLICTS / 8,
                Circuits::None,
            );
            return found.unwrap_or(Found::Unknown(TOO_MUCH_ARITHMETIC.to_owned()));
        }
        let fill = |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| {
            self.sampler.fill(id, arguments, 0, out)
        };
        let merged = |goal| merge(g, goal, &fill, &|differ| self.never_differ(differ));
        if costly > MERGE_FIRST_ABOVE {
            let settled = self.top_is_unsat(goal) || {
                goal = merged(goal);
                self.top_is_unsat(goal)
            };
            if settled {
                return Found::Unsat(Method::Abstract);
            }
        }
        let mut abstraction = self.abstraction(goal);
        if let Some(found) = self.without_circuits(goal, &mut abstraction) {
            return found;
        }
        if costly <= MERGE_FIRST_ABOVE
            && let simpler = merged(goal)
            && simpler != goal
        {
            (goal, abstraction) = (simpler, self.abstraction(simpler));
        }
        let size = partial_products(g, goal);
        let conflicts = if size <= MOST_PARTIAL_PRODUCTS {
            QUICK_CONFLICTS
        } else {
            QUICK_CONFLICTS / 8
        };
        if let Some(found) = self.refine(&mut abstraction, conflicts, Circuits::Unary) {
            return found;
        }
        if effort == Effort::Quick {
            return Found::Unknown("the quick steps found no proof".to_owned());
        }
        if size > MOST_PARTIAL_PRODUCTS {
            return self
                .sweep(goal, LONG_SWEEP)
                .unwrap_or(Found::Unknown(TOO_MUCH_ARITHMETIC.to_owned()));
        }
        // A multiplier makes each conflict dear, and seldom yields to more of them.
        let conflicts = if size == 0 {
            FULL_CONFLICTS
        } else {
            FULL_CONFLICTS / 4
        };
        (self.refine(&mut abstraction, conflicts, Circuits::All))
            .or_else(|| self.sweep(goal, LONG_SWEEP))
            .unwrap_or_else(|| self.bit_blast(goal, SOLVER_WORK))
    }

    /// Only what takes a fraction of a millisecond.
    fn minimal(&self, goal: Term) -> Found {
        let refine = || {
            self.refine(
                &mut self.abstraction(goal),
                MINIMAL_CONFLICTS,
                Circuits::None,
            )
        };
        (self.sweep_if(goal, |sweep| sweep.cost() <= MINIMAL_SWEEP))
            .or_else(|| {
                (float_operations(self.g, &self.g.cone(&[goal])) <= MINIMAL_OPERATIONS)
                    .then(refine)?
            })
            .unwrap_or(Found::Unknown(
                "that takes too long for a fuzzer".to_owned(),
            ))
    }

    /// Whether `goal` has few unknown bits, or asks about one input only.
    fn is_small(&self, goal: Term) -> bool {
        let g = self.g;
        let is_input = |term| unknown_of(g, term).is_some_and(|id| g.kind(id) == Kind::Input);
        !g.cone(&[goal]).into_iter().any(is_input) || Sweep::new(g, goal).bits() <= sweep::MOST_BITS
    }

    fn without_circuits(&self, goal: Term, abstraction: &mut Abstraction) -> Option<Found> {
        if self.g.value(goal) == Some(0) {
            return Some(Found::Unsat(Method::Rewrite));
        }
        self.refine(abstraction, ABSTRACT_CONFLICTS, Circuits::None)
            .or_else(|| self.sweep(goal, SHORT_SWEEP))
    }

    /// Whether the terms nearest to a large goal are enough to show that it is unsatisfiable.
    fn top_is_unsat(&self, goal: Term) -> bool {
        NEAR_TERMS
            .into_iter()
            .map_while(|kept| top_of(self.g, goal, kept))
            .any(|near| {
                let mut sat =
                    Sat::dumping(self.g, self.dump(), "the terms nearest to a large goal");
                sat.solve(near, ABSTRACT_CONFLICTS, Some(self.deadline)) == Outcome::Unsat
            })
    }

    /// Whether `differ`, which says that two inner nodes do, is quickly shown to be unsatisfiable.
    fn never_differ(&self, differ: Term) -> bool {
        let found = if self.top_is_unsat(differ) {
            Some(Found::Unsat(Method::Abstract))
        } else {
            let mut abstraction = self.abstraction(differ);
            (self.without_circuits(differ, &mut abstraction))
                .or_else(|| self.refine(&mut abstraction, QUICK_CONFLICTS / 4, Circuits::Unary))
        };
        let found = found.map(|found| self.recorded(differ, found, "two merged nodes differ"));
        matches!(found, Some(Found::Unsat(_)))
    }

    fn refine(
        &self,
        abstraction: &mut Abstraction,
        conflicts: u64,
        circuits: Circuits,
    ) -> Option<Found> {
        let model = abstraction.solve(Limits {
            conflicts,
            circuits,
            deadline: self.deadline,
        })?;
        Some(model.map_or(Found::Unsat(Method::Abstract), |model| {
            Found::Model(model, Method::Abstract)
        }))
    }

    fn sweep(&self, goal: Term, most: u64) -> Option<Found> {
        self.sweep_if(goal, |sweep| {
            sweep.bits() <= FEW_BITS || sweep.cost() <= most
        })
    }

    fn sweep_if(&self, goal: Term, is_affordable: impl Fn(&Sweep) -> bool) -> Option<Found> {
        let sweep = Sweep::new(self.g, goal);
        if sweep.bits() > sweep::MOST_BITS || !is_affordable(&sweep) {
            return None;
        }
        match sweep.find(Some(self.deadline)) {
            sweep::Outcome::Never => Some(Found::Unsat(Method::Sweep)),
            sweep::Outcome::At(values) => {
                let model = Assignment::from_nodes(self.g, goal, |term| values.get(&term).copied());
                model
                    .satisfies(self.g, goal)
                    .then_some(Found::Model(model, Method::Sweep))
            }
            sweep::Outcome::Stopped => None,
        }
    }

    fn bit_blast(&self, goal: Term, rlimit: u32) -> Found {
        let solver = self.settings.solver.clone();
        let solver = if self.budget.solver_only {
            solver.plain()
        } else {
            solver
        };
        match solver.solve(
            self.g,
            goal,
            &solver::Budget {
                rlimit,
                deadline: Some(self.deadline),
            },
        ) {
            Answer::Unsat => Found::Unsat(Method::BitBlast),
            Answer::Sat(values) => Found::Model(
                Assignment::from_nodes(self.g, goal, |term| values.get(&term).copied()),
                Method::BitBlast,
            ),
            Answer::Unknown(reason) => Found::Unknown(reason.to_string()),
        }
    }
}

fn float_operations(g: &Graph, cone: &[Term]) -> usize {
    let is_one = |term: &&Term| matches!(g.node(**term).op, Op::Float(..));
    cone.iter().filter(is_one).count()
}

/// The size of the multipliers and dividers that bit-blasting `goal` would build.
fn partial_products(g: &Graph, goal: Term) -> u32 {
    let size = |term| {
        let node = g.node(term);
        match node.op {
            Op::Elementary(_) | Op::Dot(_) | Op::Float(FloatOp::Rem | FloatOp::ScaledFma, ..) => {
                MOST_PARTIAL_PRODUCTS + 1
            }
            Op::Float(FloatOp::Mul | FloatOp::Fma | FloatOp::Div | FloatOp::Sqrt, format, _) => {
                let factor = node
                    .operands()
                    .iter()
                    .take(2)
                    .find_map(|&operand| g.value(operand))
                    .filter(|_| node.op.commutes());
                let rows = factor.map_or(format.fraction_bits(), |bits| {
                    (bits & negzero_term::mask(format.fraction_bits())).count_ones()
                });
                (rows + 1) * (format.fraction_bits() + 1)
            }
            _ => 0,
        }
    };
    g.cone(&[goal])
        .into_iter()
        .map(size)
        .fold(0, u32::saturating_add)
}
