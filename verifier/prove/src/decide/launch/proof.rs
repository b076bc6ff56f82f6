//! Proves a launch, group by group.
//!
//! The outputs of a group fall into sets that share no choice of the IR. In an elementwise kernel
//! each output is one. Sets of one shape share a proof, across all groups.

use std::time::Instant;

use negzero_semantics::{
    Emulation, Excerpts, Fault, Launched, Observed, Output, Proving, Shape, Unfolded,
};
use negzero_term::{Kind, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::question::describe;
use crate::assignment::unknown_of;
use crate::decide::budget::{
    MOST_FAILED_SHAPES, MOST_OPERATIONS_FOR_A_SOLVER, MOST_TERMS_OF_A_CLIMB,
};
use crate::decide::ladder::climb;
use crate::decide::partition::independent;
use crate::decide::parts::{Parts, Proof};
use crate::decide::settings::{Prover, Settings};

const MAY_FAULT: &str = "the accesses may break a rule on other contents";
const VACUOUS: &str = "the IR stores nothing but poison in this launch";
const UNMATCHED: &str = "the floats of the two sides could not be matched one by one";

/// Why there is no proof.
pub(in crate::decide) struct Unproved {
    pub reason: String,
    /// Values of some elements, on which an output seemed wrong.
    pub hints: Vec<Vec<(Output, u64)>>,
    pub faults: Vec<Fault>,
}

impl Unproved {
    pub fn because(reason: impl Into<String>) -> Unproved {
        Unproved {
            reason: reason.into(),
            hints: Vec::new(),
            faults: Vec::new(),
        }
    }
}

struct Attempt<'s> {
    parts: Parts<'s>,
    ignores_nan_bits: bool,
    proof: Proof,
    seen: FxHashSet<Shape>,
    failures: usize,
    unproved: Option<Unproved>,
}

/// A proof for one compilation against its IR, or for two against each other.
pub(in crate::decide) fn prove(
    compilations: &[(&Launched, &Emulation)],
    ignores_nan_bits: bool,
    settings: &Settings,
    deadline: Instant,
) -> Result<Proof, Unproved> {
    let (launched, emulation) = compilations[0];
    let buffers = &launched.launch.buffers;
    if emulation.stores_only_poison {
        return Err(Unproved::because(VACUOUS));
    }
    // The search for a counterexample keeps a share of the time.
    let deadline = deadline - deadline.saturating_duration_since(Instant::now()) / 3;
    let attempt = |contents: &[Option<&[u8]>]| {
        let mut parts = Parts::new(settings, deadline, compilations.len() == 1);
        parts.limit(Prover::Auto, u64::MAX);
        let attempt = Attempt {
            parts,
            ignores_nan_bits,
            proof: Proof::default(),
            seen: FxHashSet::default(),
            failures: 0,
            unproved: None,
        };
        attempt.run(
            Proving::new(compilations, contents, deadline),
            launched.launch.groups(),
            settings,
        )
    };
    // With given floats no two outputs have one shape, so a proof for any floats is the quicker one.
    let given = Vec::from_iter(buffers.iter().map(|it| it.contents.as_deref()));
    let integers = Vec::from_iter(
        given
            .iter()
            .zip(buffers)
            .map(|(bytes, it)| bytes.filter(|_| it.element.format().is_none())),
    );
    attempt(&integers).or_else(|first| match integers == given {
        true => Err(first),
        false => attempt(&given),
    })
}

impl Attempt<'_> {
    fn run(
        mut self,
        mut proving: Proving,
        groups: u32,
        settings: &Settings,
    ) -> Result<Proof, Unproved> {
        for number in 0..groups {
            let mut unfolded = proving
                .group(number)
                .map_err(|stop| Unproved::because(describe(&stop, settings)))?;
            if let faults @ [_, ..] = &proving.faults()[..] {
                return Err(Unproved {
                    faults: faults.to_vec(),
                    ..Unproved::because(MAY_FAULT)
                });
            }
            if let Some(reason) = unfolded.obstacle {
                return Err(Unproved::because(reason));
            }
            if self.ignores_nan_bits {
                unfolded.problem.ignore_nan_bits();
            }
            self.group(&unfolded);
            if Instant::now() >= self.parts.deadline {
                self.fail(describe(&negzero_semantics::Stop::Late, settings));
            }
            if let Some(unproved) = self.unproved {
                return Err(unproved);
            }
        }
        Ok(self.proof)
    }

    fn fail(&mut self, reason: String) -> &mut Unproved {
        self.failures += 1;
        self.unproved.get_or_insert(Unproved::because(reason))
    }

    fn group(&mut self, unfolded: &Unfolded) {
        let (problem, g) = (&unfolded.problem, &unfolded.problem.graph);
        let excerpts = Excerpts::of(problem);
        let roots = Vec::from_iter(problem.observations.iter().map(|it| it.allowed(g)));
        for members in independent(g, &roots) {
            if self.failures >= MOST_FAILED_SHAPES || Instant::now() >= self.parts.deadline {
                return;
            }
            let observations =
                Vec::from_iter(members.iter().map(|&at| problem.observations[at].clone()));
            let shape = excerpts.shape(&observations, &|_| None, &mut self.parts.names, usize::MAX);
            if shape.is_some_and(|shape| !self.seen.insert(shape)) {
                continue;
            }
            let excerpt = excerpts.copy(&observations, &|_| None);
            let (part, own) = (&excerpt.problem, &excerpt.problem.graph);
            let terms = Vec::from_iter(own.terms_from(0));
            let is_error = |&term: &_| {
                unknown_of(own, term)
                    .is_some_and(|id| matches!(own.kind(id), Kind::Approximation | Kind::Unbounded))
            };
            if terms.iter().any(is_error) {
                self.proof
                    .bounds
                    .extend(unfolded.approximations.iter().cloned());
            }
            let operations = terms
                .iter()
                .filter(|&&it| matches!(own.node(it).op, Op::Float(..)))
                .count();
            if let Some(proof) = self.parts.prove_all(part) {
                self.proof.add(&proof);
                continue;
            }
            let prover = if operations <= MOST_OPERATIONS_FOR_A_SOLVER {
                Prover::Auto
            } else {
                Prover::Screen
            };
            let decided = (terms.len() <= MOST_TERMS_OF_A_CLIMB)
                .then(|| climb(part, &self.parts.settings(prover, 2)));
            if let Some(proof) = decided.as_ref().and_then(Proof::of) {
                self.proof.add(&proof);
                continue;
            }
            let rule = members.iter().find_map(|&at| match &unfolded.observed[at] {
                Observed::Rule(reason) => Some(reason.clone()),
                _ => None,
            });
            let why = decided
                .as_ref()
                .filter(|_| prover == Prover::Auto)
                .and_then(|it| Some(it.reason.as_ref()?.split("; ").next()?.to_owned()));
            let is_wrong = decided
                .as_ref()
                .is_some_and(|it| it.counterexample.is_some());
            let unproved = self.fail(rule.or(why).unwrap_or_else(|| UNMATCHED.to_owned()));
            if let Some(replay) = decided.and_then(|it| it.counterexample.or(it.unjudged)) {
                let leaves = problem.arguments.iter().map(|it| it.leaves[0]);
                let inputs: FxHashMap<_, _> = leaves.zip(&unfolded.inputs).collect();
                let values = excerpt.inputs.iter().zip(&replay.arguments);
                (unproved.hints).push(
                    values
                        .filter_map(|(term, it)| Some((**inputs.get(term)?, it.scalars[0].bits)))
                        .collect(),
                );
            }
            if is_wrong {
                return;
            }
        }
    }
}
