//! Decides whether a *goal* is satisfiable: a one-bit term, such as "the two sides differ".
//!
//! The goal is brought into normal form, and then given to ever costlier `steps`, and last to Z3.
//! It may be replaced by one that it implies, since if that is unsatisfiable then so is the goal. A
//! model counts only once it satisfies the original goal on the scalar evaluator. Running out of
//! budget or time is always [`Found::Unknown`].

use std::cell::RefCell;
use std::time::Instant;

use negzero_semantics::Refinement;
use negzero_term::work::{self, Limit};
use negzero_term::{Graph, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{
    Budget, Effort, FEWEST_SOLVER_STEPS, FULL_WORK, MOST_TERMS_OF_A_GOAL,
    MOST_TERMS_OF_A_QUICK_GOAL, SOLVER_STEP_WORK,
};
use super::decision::Method;
use super::goal::over_approximation;
use super::rewrite::Normaliser;
use super::settings::Settings;
use super::shape::{Question, Shape, recall, remember, renamed};
use super::solver::{self, Answer};
pub(super) use super::steps::Found;
use super::steps::{self, Solved, TOO_MUCH_WORK, recorded};
use crate::assignment::Assignment;
use crate::choices::Sampler;

pub(super) struct Search<'p> {
    g: &'p Graph,
    settings: &'p Settings,
    pub budget: Budget,
    pub sampler: Sampler<'p>,
    pub deadline: Instant,
    normaliser: RefCell<Normaliser<'p>>,
    /// The questions whose work has been counted.
    paid: RefCell<FxHashSet<Question>>,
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
            deadline: settings.deadline(),
            normaliser: RefCell::new(Normaliser::new(&problem.graph, settings.solver.dump())),
            paid: RefCell::default(),
            answered: RefCell::default(),
        }
    }

    /// Why the search cannot go on, if its time or the work of its stage has run out.
    pub fn ending(&self) -> Option<String> {
        if Instant::now() >= self.deadline {
            return Some(self.settings.lateness());
        }
        (work::left() == 0).then(|| TOO_MUCH_WORK.to_owned())
    }

    /// Runs `task` on a budget of its own, whatever is left of the stage's. Gives the work that it
    /// took, which is not counted.
    pub fn apart<T>(&self, budget: u64, task: impl FnOnce() -> T) -> (T, u64) {
        let _apart = Limit::apart();
        let _time = Limit::time(self.deadline.saturating_duration_since(Instant::now()));
        let (_work, start) = (self.limit(budget), work::done());
        (task(), work::done() - start)
    }

    /// A budget of work, under this timeout.
    pub fn scaled(&self, work: u64) -> u64 {
        self.settings.scaled(work)
    }

    /// Holds this thread to a budget of work.
    pub fn limit(&self, work: u64) -> Limit {
        self.settings.limit(work)
    }

    pub fn satisfy(&self, goal: Term, effort: Effort) -> Found {
        let effort = effort.min(self.budget.most_effort);
        let known = self.answered.borrow().get(&(goal, effort)).cloned();
        known.unwrap_or_else(|| {
            let found = self.answer(goal, effort);
            if work::left() > 0 {
                (self.answered.borrow_mut()).insert((goal, effort), found.clone());
            }
            found
        })
    }

    fn answer(&self, goal: Term, effort: Effort) -> Found {
        let g = self.g;
        let found = match g.value(goal) {
            Some(0) => Found::Unsat(Method::Lift),
            Some(_) => Found::Model(Assignment::default(), Method::Lift),
            None if work::left() == 0 => Found::Unknown(TOO_MUCH_WORK.to_owned()),
            None if self.budget.solver_only => self.bit_blast(goal, 0),
            None if !self.is_affordable(goal, effort) => Found::Unknown(TOO_MUCH_WORK.to_owned()),
            None => {
                let normal = self.normaliser.borrow_mut().whole(goal);

                let loose = over_approximation(g, normal);
                match self.by_shape(loose, effort) {
                    Found::Model(..) if loose != normal => self.by_shape(normal, effort),
                    found => found,
                }
            }
        };
        match found {
            Found::Model(model, _) if !model.satisfies(g, goal) => Found::Unknown(
                "the solver's model depends on a function that it does not know".to_owned(),
            ),
            Found::Unknown(_) if Instant::now() >= self.deadline => {
                Found::Unknown(self.settings.lateness())
            }
            found => self.recorded(goal, found, "a goal, before any rewriting"),
        }
    }

    fn recorded(&self, goal: Term, found: Found, what: &str) -> Found {
        recorded((self.g, self.settings.solver.dump()), goal, found, what)
    }

    /// Whether a goal is small enough to be started with this effort.
    fn is_affordable(&self, goal: Term, effort: Effort) -> bool {
        let most = if effort == Effort::Full {
            MOST_TERMS_OF_A_GOAL
        } else {
            MOST_TERMS_OF_A_QUICK_GOAL
        };
        self.g.cone(&[goal]).len() as u64 <= self.settings.scaled(most)
    }

    fn by_shape(&self, goal: Term, effort: Effort) -> Found {
        let (shape, unknowns) = Shape::of(self.g, goal);
        let question = (shape, effort, self.settings.scaled(FULL_WORK));
        // A folder of queries must hold those of each proof.
        let is_shared = self.settings.solver.dump().is_none() && effort != Effort::Minimal;
        let known = is_shared.then(|| recall(&question)).flatten();
        let (solved, spent) = known.unwrap_or_else(|| {
            let answer = self.apart(u64::MAX, || {
                let (g, goal) = question.0.goal();
                steps::solve(&g, goal, effort, self.settings, self.deadline)
            });
            if is_shared && Instant::now() < self.deadline {
                remember(question.clone(), answer.clone());
            }
            answer
        });
        // The lanes of a vector cost one proof.
        if self.paid.borrow_mut().insert(question) {
            work::spend(spent);
        }
        let found = match solved {
            Solved::Found(Found::Model(model, method)) => {
                Found::Model(renamed(model, &unknowns), method)
            }
            Solved::Found(found) => found,
            Solved::ForSolver(left) => match left / SOLVER_STEP_WORK {
                ..FEWEST_SOLVER_STEPS => Found::Unknown(TOO_MUCH_WORK.to_owned()),
                count => {
                    let found = self.bit_blast(goal, u32::try_from(count).unwrap_or(u32::MAX));
                    work::spend(left);
                    found
                }
            },
        };
        self.recorded(goal, found, "a goal in normal form")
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
