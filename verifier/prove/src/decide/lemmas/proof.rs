//! Proves lemmas, with nothing that depends on a lemma.
//!
//! Every limit here counts work and not time, so a proof that finishes once finishes always.

use std::collections::BTreeSet;
use std::fmt;

use negzero_term::sweep::{Outcome, Sweep};
use negzero_term::{Format, Graph, Op, Term, scalar};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cases::{Case, Split};
use super::enumerate::Enumeration;
use crate::decide::sat::miter::{self, Effort};
use crate::decide::solver::{Answer, Budget, Reason, Solver};

/// A claim with so few bits is enumerated without more ado.
const FEW_BITS: u32 = 17;
const MOST_SWEPT_BITS: u32 = 32;
/// Z3 proves a claim that it can see through within this much work, and few others in any.
const RLIMIT: u32 = 300_000;
const MIRROR: Effort = Effort::new(300, 10_000).across_operations();
const BRIEF: Effort = Effort::new(40, 2_000);
/// For a case that its plan leaves open.
const AT_LENGTH: [Effort; 2] = [Effort::new(2_000, 50_000), Effort::new(20_000, 1_000_000)];

/// A fact about float arithmetic.
#[derive(Debug)]
pub struct Lemma {
    pub name: &'static str,
    pub statement: &'static str,
    /// The formats at which its proof finishes, and at which the ladder may use it.
    pub formats: &'static [Format],
    /// Those of the formats at which the proof takes more than a few seconds.
    pub slow: &'static [Format],
    /// What to do with each case of a claim, until it is settled.
    pub(super) plan: &'static [Tactic],
    /// One-bit terms that must be set for every value of their unknowns.
    pub(super) claims: fn(&Graph, Format) -> Vec<Term>,
}

/// How a claim, or one of its cases, was proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Method {
    /// It was evaluated on every input.
    Sweep,
    /// Z3 found that there is no counterexample.
    Z3,
    /// Its two sides, built from Z3's circuits for the float operations, were merged gate by gate.
    Merging,
    /// Once the top bit of each variable was fixed, its two sides were the same node.
    Folding,
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Method::Sweep => "sweep",
            Method::Z3 => "z3",
            Method::Merging => "merging",
            Method::Folding => "folding",
        })
    }
}

/// Why a lemma has no proof. Its claims are numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("claim {claim} is false at {witness}")]
    False { claim: usize, witness: String },
    #[error("claim {claim} is not decided: {reason}")]
    Undecided { claim: usize, reason: Reason },
}

/// One way to attack a case of a claim.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tactic {
    /// Merge the circuits of two sides that differ only in signs or order.
    Mirror,
    /// Try merging briefly.
    Try,
    Divide(Split),
    /// Sweep by the batch evaluator, if there are few enough bits.
    Sweep,
    /// The same by the scalar evaluator, for a fact that the batch evaluator relies on.
    Enumerate,
}

type Proof = Result<BTreeSet<Method>, Failure>;

impl Lemma {
    /// Proves every claim at `format`, on all cores, and says by which methods.
    ///
    /// # Errors
    /// For the first claim that is false or out of reach.
    pub fn prove(&self, format: Format) -> Result<BTreeSet<Method>, Failure> {
        let graph = Graph::new();
        let claims = (self.claims)(&graph, format).into_iter().enumerate();
        let attempts = claims.map(|(claim, holds)| {
            let attempt = Attempt {
                graph: graph.clone(),
                format,
                claim,
            };
            (attempt, holds)
        });
        in_parallel(attempts, |attempt, holds| attempt.prove(holds, self.plan))
    }
}

fn in_parallel<T: Send>(
    jobs: impl Iterator<Item = (Attempt, T)>,
    prove: impl Fn(&Attempt, T) -> Proof + Sync,
) -> Proof {
    let jobs = jobs.collect::<Vec<_>>().into_par_iter();
    let proofs: Vec<Proof> = jobs.map(|(attempt, job)| prove(&attempt, job)).collect();
    together(proofs.into_iter())
}

fn together(mut proofs: impl Iterator<Item = Proof>) -> Proof {
    proofs.try_fold(BTreeSet::new(), |all, proof| Ok(&all | &proof?))
}

/// The work on one claim.
#[derive(Clone)]
struct Attempt {
    graph: Graph,
    format: Format,
    claim: usize,
}

impl Attempt {
    fn prove(&self, holds: Term, plan: &[Tactic]) -> Proof {
        let graph = &self.graph;
        let whole = Case::whole(graph, graph.not(holds));
        let enumeration = Enumeration::new(graph, whole.goal);
        if enumeration.bits() <= FEW_BITS {
            return self.conclude(&whole, Method::Sweep, enumeration.solve());
        }
        let budget = Budget {
            rlimit: RLIMIT,
            deadline: None,
        };
        match Solver::default().solve(graph, whole.goal, &budget) {
            Answer::Unknown(_) => {}
            answer => return self.conclude(&whole, Method::Z3, answer),
        }
        let mut cases = whole.split(graph, Split::Signs, self.format);
        if cases.is_empty() {
            return Ok(BTreeSet::from([Method::Folding]));
        }
        // A claim about magnitudes is the same for each sign.
        cases.dedup_by_key(|case| case.goal);
        let cases = cases.into_iter();
        in_parallel(cases.map(|case| (self.clone(), case)), |attempt, case| {
            attempt.prove_case(&case, plan)
        })
    }

    fn prove_case(&self, case: &Case, mut plan: &[Tactic]) -> Proof {
        let graph = &self.graph;
        let mut answer = Answer::Unknown(Reason::Work);
        let is_open = |answer: &Answer| *answer == Answer::Unknown(Reason::Work);
        while is_open(&answer)
            && let Some(&tactic) = plan.split_off_first()
        {
            match tactic {
                Tactic::Mirror => answer = miter::solve(graph, case.goal, MIRROR),
                Tactic::Try => answer = miter::solve(graph, case.goal, BRIEF),
                Tactic::Divide(split) => {
                    let cases = case.split(graph, split, self.format);
                    if cases.len() > 1 {
                        return together(cases.iter().map(|case| self.prove_case(case, plan)));
                    }
                }
                Tactic::Enumerate => {
                    let enumeration = Enumeration::new(graph, case.goal);
                    if enumeration.bits() <= MOST_SWEPT_BITS {
                        return self.conclude(case, Method::Sweep, enumeration.solve());
                    }
                }
                Tactic::Sweep => {
                    let sweep = Sweep::new(graph, case.goal);
                    if sweep.bits() <= MOST_SWEPT_BITS {
                        return self.conclude(case, Method::Sweep, swept(&sweep));
                    }
                }
            }
        }
        for effort in AT_LENGTH {
            if is_open(&answer) {
                answer = miter::solve(graph, case.goal, effort);
            }
        }
        self.conclude(case, Method::Merging, answer)
    }

    fn conclude(&self, case: &Case, method: Method, answer: Answer) -> Proof {
        let claim = self.claim;
        match answer {
            Answer::Unsat => Ok(BTreeSet::from([method])),
            Answer::Unknown(reason) => Err(Failure::Undecided { claim, reason }),
            Answer::Sat(model) => Err(self.refutation(case, &model)),
        }
    }

    fn refutation(&self, case: &Case, model: &FxHashMap<Term, u64>) -> Failure {
        let (graph, claim) = (&self.graph, self.claim);
        let id = |term| match graph.node(term).op {
            Op::Unknown(id) => id,
            op => unreachable!("{op:?} is not a variable"),
        };
        let model: FxHashMap<_, _> = model
            .iter()
            .map(|(&term, &bits)| (id(term), bits))
            .collect();
        let roots = [&case.values[..], &[case.goal]].concat();
        let values = scalar::evaluate(graph, &roots, |id, _| model.get(&id).copied().unwrap_or(0));
        if values[&case.goal] == 0 {
            let reason = Reason::Failed("its counterexample does not replay".into());
            return Failure::Undecided { claim, reason };
        }
        let named = case
            .variables
            .iter()
            .zip(&case.values)
            .map(|(&variable, value)| {
                format!(
                    "{} = {:#x}",
                    graph.unknown(id(variable)).name,
                    values[value]
                )
            });
        let witness = named.collect::<Vec<_>>().join(", ");
        Failure::False { claim, witness }
    }
}

fn swept(sweep: &Sweep) -> Answer {
    match sweep.find(None) {
        Outcome::Never => Answer::Unsat,
        Outcome::At(model) => Answer::Sat(model),
        Outcome::Stopped => Answer::Unknown(Reason::Time),
    }
}
