//! The steps that decide a goal in normal form, cheapest first.
//!
//! They are SAT with float operations as uninterpreted functions, a sweep of every input, and SAT
//! with exact circuits. They know nothing but the goal, and stop when its budget is spent.

use std::iter::{once, once_with};
use std::time::Instant;

use negzero_term::sweep::{self, Sweep};
use negzero_term::work::{self, Limit};
use negzero_term::{FloatOp, Format, Graph, Kind, Op, Term};

use super::abstraction::{Abstraction, Circuits, Limits};
use super::budget::{
    ABSTRACT_CONFLICTS, DOUBLE_SUM_WORK, Effort, FEW_BITS, FEW_TERMS, FULL_WORK, LONG_SWEEP_WORK,
    MANY_MULTIPLIERS, MINIMAL_CONFLICTS, MINIMAL_OPERATIONS, MINIMAL_SWEEP, MIXED_GOAL_WORK,
    MOST_PARTIAL_PRODUCTS, QUICK_CONFLICTS, QUICK_WORK, SHORT_SWEEP, SMALL_GOAL_WORK,
};
use super::decision::Method;
use super::goal::top_of;
use super::merge::{corner_values, merge};
use super::rewrite::{axioms, circuits};
use super::sat::{Outcome, Sat};
use super::settings::Settings;
use super::solver::{Dump, Reason};
use super::split::Split;
use crate::assignment::{Assignment, unknown_of};

/// How many of the terms nearest to a large goal are tried alone first.
const NEAR_TERMS: [usize; 2] = [80, 320];
/// With more costly operations than this, equal inner nodes are merged before anything else.
const MERGE_FIRST_ABOVE: usize = 12;

const TOO_MUCH_ARITHMETIC: &str =
    "the proof needs the exact bits of more arithmetic than a solver can take";
pub(super) const TOO_MUCH_WORK: &str =
    "the proof needs more work than it gets without a longer --timeout";

#[derive(Clone)]
pub(super) enum Found {
    /// No input sets the goal.
    Unsat(Method),
    /// It has been replayed on the goal.
    Model(Assignment, Method),
    Unknown(String),
}

/// What the steps come to.
#[derive(Clone)]
pub(super) enum Solved {
    Found(Found),
    /// An SMT solver might decide the goal, and so much work is left for it.
    ForSolver(u64),
}

/// `found`, with an unsatisfiable goal written out if that was asked for. A proof that cannot be
/// written does not count, or the folder would seem complete when it is not.
pub(super) fn recorded(
    (g, dump): (&Graph, Option<&Dump>),
    goal: Term,
    found: Found,
    what: &str,
) -> Found {
    let (Found::Unsat(_), Some(dump)) = (&found, dump) else {
        return found;
    };
    let unwritten = |reason: Reason| Found::Unknown(reason.to_string());
    (dump.unsatisfiable(g, goal, what)).map_or_else(unwritten, |()| found)
}

pub(super) fn solve(
    g: &Graph,
    goal: Term,
    effort: Effort,
    settings: &Settings,
    deadline: Instant,
) -> Solved {
    let steps = Steps {
        g,
        settings,
        dump: settings.solver.dump(),
        deadline,
    };
    if effort == Effort::Minimal {
        return Solved::Found(steps.minimal(goal));
    }
    let cone = g.cone(&[goal]);
    let count = |wanted: fn(Op) -> bool| cone.iter().filter(|&&it| wanted(g.node(it).op)).count();
    let dividers = count(|op| matches!(op, Op::UDiv | Op::URem));
    let multipliers = count(|op| op == Op::Mul) + dividers * MANY_MULTIPLIERS;
    let budget = match (multipliers, partial_products(g, goal)) {
        _ if effort == Effort::Quick => QUICK_WORK,
        _ if count(|op| matches!(op, Op::Elementary(_))) > 0 => MIXED_GOAL_WORK,
        (0, 0) if cone.len() <= FEW_TERMS => SMALL_GOAL_WORK,
        (1.., 1..) | (MANY_MULTIPLIERS.., _) => MIXED_GOAL_WORK,
        _ => FULL_WORK,
    };
    let limit = settings.limit(budget);
    let mut goal = goal;
    let found = steps.cheapest_first(&mut goal, effort);
    let left = work::left();
    drop(limit);
    let swept = || {
        let _limit = settings.limit(LONG_SWEEP_WORK);
        steps.sweep(goal, u64::MAX)
    };
    Solved::Found(match found {
        Some(found) => found,
        None if effort == Effort::Quick => {
            Found::Unknown("the quick steps found no proof".to_owned())
        }
        None => match swept() {
            Some(found) => found,
            None if partial_products(g, goal) > MOST_PARTIAL_PRODUCTS => {
                Found::Unknown(TOO_MUCH_ARITHMETIC.to_owned())
            }
            // Z3 has no better circuits than those that have just failed.
            None if has_circuits(g, goal) => Found::Unknown(TOO_MUCH_WORK.to_owned()),
            None => return Solved::ForSolver(left),
        },
    })
}

struct Steps<'g> {
    g: &'g Graph,
    settings: &'g Settings,
    dump: Option<&'g Dump>,
    deadline: Instant,
}

impl<'g> Steps<'g> {
    fn abstraction(&self, goal: Term) -> Abstraction<'g> {
        Abstraction::new(self.g, goal, self.dump)
    }

    /// It may leave a simpler term of the same value in `goal`.
    fn cheapest_first(&self, goal: &mut Term, effort: Effort) -> Option<Found> {
        let g = self.g;
        if let Some(value) = g.value(*goal) {
            return Some(match value {
                0 => Found::Unsat(Method::Rewrite),
                _ => Found::Model(Assignment::default(), Method::Rewrite),
            });
        }
        let cone = g.cone(&[*goal]);
        let costly = float_operations(g, &cone);
        // A division sequence or a remainder matches as a whole, or on every input, or not at all.
        let is_whole = |&term: &Term| {
            matches!(
                g.node(term).op,
                Op::Float(FloatOp::ScaledFma | FloatOp::Rem, ..)
            )
        };
        if cone.iter().any(is_whole) && !self.is_small(*goal) {
            let found = self.refine(
                &mut self.abstraction(*goal),
                ABSTRACT_CONFLICTS / 8,
                Circuits::None,
            );
            return found.or(Some(Found::Unknown(TOO_MUCH_ARITHMETIC.to_owned())));
        }
        if effort == Effort::Full
            && let Some(found) = self.by_cases(*goal)
        {
            return Some(found);
        }
        // On one input, the IR's choices seldom leave two nodes equal.
        let has_inputs = self.has_inputs(*goal);
        let merged = |goal| match has_inputs {
            true => merge(g, goal, &corner_values(g, goal), &|differ| {
                self.never_differ(differ)
            }),
            false => goal,
        };
        if costly > MERGE_FIRST_ABOVE {
            let settled = self.top_is_unsat(*goal) || {
                *goal = merged(*goal);
                self.top_is_unsat(*goal)
            };
            if settled {
                return Some(Found::Unsat(Method::Abstract));
            }
        }
        let mut abstraction = self.abstraction(*goal);
        // The first search must leave something for merging, which often settles what it cannot.
        let half = Limit::work(work::left() / 2);
        let found = self.refine(&mut abstraction, ABSTRACT_CONFLICTS, Circuits::None);
        drop(half);
        if let Some(found) = found.or_else(|| self.sweep(*goal, SHORT_SWEEP)) {
            return Some(found);
        }
        if costly <= MERGE_FIRST_ABOVE
            && let simpler = merged(*goal)
            && simpler != *goal
        {
            (*goal, abstraction) = (simpler, self.abstraction(simpler));
        }
        // A multiplier makes each conflict dear, and seldom yields to more of them.
        let size = partial_products(g, *goal);
        let conflicts = match size {
            ..=MOST_PARTIAL_PRODUCTS => QUICK_CONFLICTS,
            _ => QUICK_CONFLICTS / 8,
        };
        let found = self.refine(&mut abstraction, conflicts, Circuits::Unary);
        if found.is_some() || effort == Effort::Quick || size > MOST_PARTIAL_PRODUCTS {
            return found;
        }
        let adds_doubles =
            |&term: &Term| matches!(g.node(term).op, Op::Float(FloatOp::Add, Format::F64, _));
        let _limit = cone
            .iter()
            .any(adds_doubles)
            .then(|| self.settings.limit(DOUBLE_SUM_WORK));
        self.refine(&mut abstraction, u64::MAX, Circuits::All)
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

    fn has_inputs(&self, goal: Term) -> bool {
        let g = self.g;
        let is_input = |term| unknown_of(g, term).is_some_and(|id| g.kind(id) == Kind::Input);
        g.cone(&[goal]).into_iter().any(is_input)
    }

    /// Whether `goal` has few unknown bits, or asks about one input only.
    fn is_small(&self, goal: Term) -> bool {
        !self.has_inputs(goal) || Sweep::new(self.g, goal).bits() <= sweep::MOST_BITS
    }

    /// Tries each value of the bits that decide how far the goal's shifts go, if those are few.
    fn by_cases(&self, goal: Term) -> Option<Found> {
        let split = Split::on_shifts(self.g, goal)?;
        let _half = Limit::work(work::left() / 2);
        for case in 0..split.cases() {
            let mut abstraction = self.abstraction(split.goal(case));
            if let Found::Model(model, method) =
                self.refine(&mut abstraction, ABSTRACT_CONFLICTS, Circuits::Unary)?
            {
                return Some(Found::Model(split.completed(model, case), method));
            }
        }
        Some(Found::Unsat(Method::Abstract))
    }

    /// Whether the terms nearest to a large goal are enough to show that it is unsatisfiable.
    fn top_is_unsat(&self, goal: Term) -> bool {
        NEAR_TERMS
            .into_iter()
            .map_while(|kept| top_of(self.g, goal, kept))
            .any(|near| {
                let mut sat = Sat::dumping(self.g, self.dump, "the terms nearest to a large goal");
                sat.solve(near, ABSTRACT_CONFLICTS, Some(self.deadline)) == Outcome::Unsat
            })
    }

    /// Whether `differ`, which says that two inner nodes do, is quickly shown to be unsatisfiable.
    fn never_differ(&self, differ: Term) -> bool {
        let found = if self.g.value(differ) == Some(0) || self.top_is_unsat(differ) {
            Some(Found::Unsat(Method::Abstract))
        } else {
            let mut abstraction = self.abstraction(differ);
            (self.refine(&mut abstraction, ABSTRACT_CONFLICTS, Circuits::None))
                .or_else(|| self.sweep(differ, SHORT_SWEEP))
                .or_else(|| self.refine(&mut abstraction, QUICK_CONFLICTS / 4, Circuits::Unary))
        };
        let found = found.map(|found| {
            recorded(
                (self.g, self.dump),
                differ,
                found,
                "two merged nodes differ",
            )
        });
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
            (sweep.bits() <= FEW_BITS || sweep.cost() <= most) && sweep.whole_work() <= work::left()
        })
    }

    fn sweep_if(&self, goal: Term, is_affordable: impl Fn(&Sweep) -> bool) -> Option<Found> {
        let g = self.g;
        // To a sweep each application of a function is free. A spurious model shows that this matters.
        for goal in once(goal).chain(once_with(|| with_congruence(g, goal)).flatten()) {
            let sweep = Sweep::new(g, goal);
            if sweep.bits() > sweep::MOST_BITS || !is_affordable(&sweep) {
                return None;
            }
            let values = match sweep.find(Some(self.deadline)) {
                sweep::Outcome::Never => return Some(Found::Unsat(Method::Sweep)),
                sweep::Outcome::At(values) => values,
                sweep::Outcome::Stopped => return None,
            };
            let model = Assignment::from_nodes(g, goal, |term| values.get(&term).copied());
            if model.satisfies(g, goal) {
                return Some(Found::Model(model, Method::Sweep));
            }
        }
        None
    }
}

/// `goal`, and that each unknown function gives equal results on equal arguments, which is always
/// so. There is none if the functions are applied only once, or too often.
fn with_congruence(g: &Graph, goal: Term) -> Option<Term> {
    const MOST_APPLICATIONS: usize = 8;
    let is_applied = |it: &Term| unknown_of(g, *it).is_some() && !g.node(*it).operands().is_empty();
    let applied = Vec::from_iter(g.cone(&[goal]).into_iter().filter(is_applied));
    (applied.len() <= MOST_APPLICATIONS).then_some(())?;
    let pairs = (applied.iter().enumerate())
        .flat_map(|(at, &a)| applied[..at].iter().map(move |&b| (a, b)));
    let alike = pairs.filter(|&(a, b)| g.node(a).op == g.node(b).op);
    let known = g.all(alike.map(|(a, b)| axioms::congruence(g, a, b)));
    (g.value(known) != Some(1)).then(|| g.and(goal, known))
}

/// Whether each float operation of `goal` has a circuit of ours.
fn has_circuits(g: &Graph, goal: Term) -> bool {
    let is_float = |it: &Term| matches!(g.node(*it).op, Op::Float(..) | Op::ToInt { .. });
    let mut operations = g.cone(&[goal]).into_iter().filter(is_float);
    operations.all(|it| circuits::circuit(g, it).is_some())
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
