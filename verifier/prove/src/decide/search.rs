//! Whether a one-bit term can be set: the steps of the ladder after sampling, cheapest first.

use std::cell::RefCell;
use std::time::Instant;

use negzero_semantics::Problem;
use negzero_term::sweep::{self, Sweep};
use negzero_term::{FloatOp, Graph, Kind, Op, Term};
use rustc_hash::FxHashMap;

use crate::abstraction::{Abstraction, Circuits, Limits};
use crate::goal::{Shape, loosened, near_part, shape};
use crate::merge::merge;
use crate::normal::Normaliser;
use crate::sample::Sampler;
use crate::sat::{Outcome, Sat};
use crate::solver::{Answer, Budget};
use crate::witness::{Assignment, unknown_of};
use crate::{Method, Prover, Settings};

/// A sweep of so few bits comes before any circuit, whatever one lane costs.
const FEW_BITS: u32 = 20;
/// Sweeps, in vectorised operations: one that is cheaper than a circuit, and the longest.
const SHORT_SWEEP: u64 = 1 << 27;
const LONG_SWEEP: u64 = 1 << 38;
/// SAT conflicts without circuits, with them at first, and with them in the end.
const ABSTRACT_CONFLICTS: u64 = 1_500;
const QUICK_CONFLICTS: u64 = 8_000;
const FULL_CONFLICTS: u64 = 40_000;
/// All that [`Prover::Screen`] spends on one question.
const GLANCING_SWEEP: u64 = 1 << 17;
const GLANCING_CONFLICTS: u64 = 100;
const GLANCING_OPERATIONS: usize = 8;
/// Z3's work for one query.
const SOLVER_WORK: u32 = 2_000_000;
/// The partial products above which bit-blasting is not worth starting: two f32 multipliers.
const MOST_PARTIAL_PRODUCTS: u32 = 1_200;
/// How many of the terms nearest to a large goal are looked at first.
const NEAR_TERMS: [usize; 2] = [80, 320];
/// With more costly operations than this, equal inner nodes are merged before anything else.
const MERGE_FIRST_ABOVE: usize = 12;

const TOO_MUCH_ARITHMETIC: &str =
    "the proof needs the exact bits of more arithmetic than a solver can take";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effort {
    /// Only what takes milliseconds.
    Quick,
    Full,
}

#[derive(Clone)]
pub(crate) enum Found {
    Nothing(Method),
    /// It has been replayed on the goal.
    Model(Assignment, Method),
    Unknown(String),
}

pub(crate) struct Search<'p> {
    g: &'p Graph,
    pub settings: &'p Settings,
    pub sampler: Sampler<'p>,
    pub deadline: Instant,
    normaliser: RefCell<Normaliser<'p>>,
    /// The goals that cannot be set, so that the lanes of a vector share one proof.
    refuted: RefCell<FxHashMap<Shape, Method>>,
    /// What came of each search so far. Judging an input often asks one question in several ways.
    answered: RefCell<FxHashMap<(Term, Effort), Found>>,
}

impl<'p> Search<'p> {
    pub fn new(problem: &'p Problem, settings: &'p Settings) -> Self {
        Search {
            g: &problem.graph,
            settings,
            sampler: Sampler::new(problem, settings.first_sample()),
            deadline: Instant::now()
                + settings
                    .timeout
                    .min(std::time::Duration::from_secs(1 << 30)),
            normaliser: RefCell::new(Normaliser::new(&problem.graph)),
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
        let effort = match self.settings.prover {
            Prover::Auto | Prover::Z3 => effort,
            Prover::Quick | Prover::Sample | Prover::Screen => Effort::Quick,
        };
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
            Some(0) => Found::Nothing(Method::Lift),
            Some(_) => Found::Model(Assignment::default(), Method::Lift),
            None if self.settings.prover == Prover::Z3 => self.bit_blast(goal, 0),
            None => {
                let normal = self.normaliser.borrow_mut().whole(goal);
                let loose = loosened(g, normal);
                match self.remembered(loose, effort) {
                    Found::Model(..) if loose != normal => self.remembered(normal, effort),
                    found => found,
                }
            }
        };
        match found {
            Found::Model(model, _) if !model.satisfies(g, goal) => Found::Unknown(
                "the solver's model depends on a function that it does not know".to_owned(),
            ),
            Found::Unknown(_) if self.is_late() => Found::Unknown(self.timeout()),
            found => found,
        }
    }

    fn remembered(&self, goal: Term, effort: Effort) -> Found {
        let shape = shape(self.g, goal);
        let known = self.refuted.borrow().get(&shape).copied();
        let found = known.map_or_else(|| self.climb(goal, effort), Found::Nothing);
        if let Found::Nothing(method) = found {
            self.refuted.borrow_mut().insert(shape, method);
        }
        found
    }

    fn climb(&self, mut goal: Term, effort: Effort) -> Found {
        let g = self.g;
        if self.settings.prover == Prover::Screen {
            return self.glance(goal);
        }
        let (cone, costly) = (g.cone(&[goal]), float_operations(g, goal));
        // A division sequence or a remainder matches as a whole, or on every input, or not at all.
        if cone.iter().any(|&term| {
            matches!(
                g.node(term).op,
                Op::Float(FloatOp::ScaledFma | FloatOp::Rem, ..)
            )
        }) && !self.is_small(goal)
        {
            let found = self.refine(
                &mut Abstraction::new(g, goal),
                ABSTRACT_CONFLICTS / 8,
                Circuits::None,
            );
            return found.unwrap_or(Found::Unknown(TOO_MUCH_ARITHMETIC.to_owned()));
        }
        let merged = |goal| merge(g, goal, &self.sampler, &|differ| self.never(differ));
        if costly > MERGE_FIRST_ABOVE {
            let settled = self.never_nearby(goal) || {
                goal = merged(goal);
                self.never_nearby(goal)
            };
            if settled {
                return Found::Nothing(Method::Abstract);
            }
        }
        let mut abstraction = Abstraction::new(g, goal);
        if let Some(found) = self.without_circuits(goal, &mut abstraction) {
            return found;
        }
        if costly <= MERGE_FIRST_ABOVE
            && let simpler = merged(goal)
            && simpler != goal
        {
            (goal, abstraction) = (simpler, Abstraction::new(g, simpler));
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
    fn glance(&self, goal: Term) -> Found {
        let refine = || {
            self.refine(
                &mut Abstraction::new(self.g, goal),
                GLANCING_CONFLICTS,
                Circuits::None,
            )
        };
        (self.sweep_if(goal, |sweep| sweep.cost() <= GLANCING_SWEEP))
            .or_else(|| (float_operations(self.g, goal) <= GLANCING_OPERATIONS).then(refine)?)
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
            return Some(Found::Nothing(Method::Rewrite));
        }
        self.refine(abstraction, ABSTRACT_CONFLICTS, Circuits::None)
            .or_else(|| self.sweep(goal, SHORT_SWEEP))
    }

    /// Whether the terms nearest to a large goal are enough to show that it is never set.
    fn never_nearby(&self, goal: Term) -> bool {
        NEAR_TERMS
            .into_iter()
            .map_while(|kept| near_part(self.g, goal, kept))
            .any(|near| {
                Sat::new(self.g).solve(near, ABSTRACT_CONFLICTS, Some(self.deadline))
                    == Outcome::Unsat
            })
    }

    /// Whether `goal` is quickly seen never to be set.
    fn never(&self, goal: Term) -> bool {
        if self.never_nearby(goal) {
            return true;
        }
        let mut abstraction = Abstraction::new(self.g, goal);
        let found = (self.without_circuits(goal, &mut abstraction))
            .or_else(|| self.refine(&mut abstraction, QUICK_CONFLICTS / 4, Circuits::Unary));
        matches!(found, Some(Found::Nothing(_)))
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
        Some(model.map_or(Found::Nothing(Method::Abstract), |model| {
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
            sweep::Outcome::Never => Some(Found::Nothing(Method::Sweep)),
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
        let solver = if self.settings.prover == Prover::Z3 {
            solver.plain()
        } else {
            solver
        };
        match solver.solve(
            self.g,
            goal,
            &Budget {
                rlimit,
                deadline: Some(self.deadline),
            },
        ) {
            Answer::Unsat => Found::Nothing(Method::BitBlast),
            Answer::Sat(values) => Found::Model(
                Assignment::from_nodes(self.g, goal, |term| values.get(&term).copied()),
                Method::BitBlast,
            ),
            Answer::Unknown(reason) => Found::Unknown(reason.to_string()),
        }
    }
}

fn float_operations(g: &Graph, goal: Term) -> usize {
    let is_one = |term: &Term| matches!(g.node(*term).op, Op::Float(..));
    g.cone(&[goal]).into_iter().filter(is_one).count()
}

/// The size of the multipliers and dividers that bit-blasting `goal` would build.
fn partial_products(g: &Graph, goal: Term) -> u32 {
    let size = |term| {
        let node = g.node(term);
        match node.op {
            Op::Elementary(_) | Op::Float(FloatOp::Rem | FloatOp::ScaledFma, ..) => {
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
