//! Proves a long computation part by part, within a budget, and remembers what came of each part.

mod matcher;

use std::collections::BTreeSet;
use std::time::Instant;

use negzero_semantics::{Bound, Cut, Excerpts, Names, Observation, Shape};
use negzero_term::{Op, work};
use rustc_hash::FxHashMap;

use super::budget::MOST_PART_TERMS;
use super::caveats::joined;
use super::decision::{Decision, Method, Verdict};
use super::ladder::{climb_for_proof, decision};
use super::settings::{Prover, Settings};

/// What a proof rests on.
#[derive(Clone, Debug)]
pub(super) struct Proof {
    pub method: Method,
    pub bounds: BTreeSet<Bound>,
}

impl Default for Proof {
    fn default() -> Proof {
        Proof {
            method: Method::Lift,
            bounds: BTreeSet::new(),
        }
    }
}

impl Proof {
    pub fn of(decision: &Decision) -> Option<Proof> {
        matches!(decision.verdict, Verdict::Proved | Verdict::Bounded).then(|| Proof {
            method: decision.method.unwrap_or(Method::Lift),
            bounds: decision.bound.iter().cloned().collect(),
        })
    }

    /// The verdict that it gives: `bounded` if it rests on a bound.
    pub fn decision(&self) -> Decision {
        let bound = joined(self.bounds.iter().collect());
        let verdict = match bound {
            Some(_) => Verdict::Bounded,
            None => Verdict::Proved,
        };
        Decision {
            bound,
            ..decision(verdict, self.method)
        }
    }

    pub fn add(&mut self, other: &Proof) {
        self.method = self.method.max(other.method);
        self.bounds.extend(other.bounds.iter().cloned());
    }
}

/// What has come of each part so far, in any graph.
pub(super) struct Parts<'s> {
    settings: &'s Settings,
    pub deadline: Instant,
    /// The hardest that a part is tried.
    prover: Prover,
    /// How much work may go to parts that are not proved, and how much has.
    patience: u64,
    wasted: u64,
    pub names: Names,
    /// Whether the expected side is IR, for whose operations a standard sequence is accepted.
    is_of_ir: bool,
    decided: FxHashMap<(Shape, Prover), Option<Proof>>,
}

impl<'s> Parts<'s> {
    pub fn new(settings: &'s Settings, deadline: Instant, is_of_ir: bool) -> Self {
        Parts {
            settings,
            deadline,
            prover: Prover::Quick,
            patience: u64::MAX,
            wasted: 0,
            names: Names::default(),
            is_of_ir,
            decided: FxHashMap::default(),
        }
    }

    /// The settings for one climb of the ladder, which gets so many `shares` of the time that is left.
    pub fn settings(&self, prover: Prover, shares: u32) -> Settings {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.settings.within(left / shares).with_prover(prover)
    }

    /// Tries parts with `prover`, and gives up once so much work has gone to those that fail.
    pub fn limit(&mut self, prover: Prover, work: u64) {
        (self.prover, self.patience) = (prover, self.settings.scaled(work));
    }

    fn goes_on(&self) -> Option<()> {
        (self.wasted < self.patience && work::left() > 0 && Instant::now() < self.deadline)
            .then_some(())
    }

    fn prove(
        &mut self,
        excerpts: &Excerpts,
        observations: &[Observation],
        cut: Cut,
        mut prover: Prover,
    ) -> Option<Proof> {
        self.goes_on()?;
        let shape = excerpts.shape(observations, cut, &mut self.names, MOST_PART_TERMS)?;
        let shape = (shape, prover);
        if let Some(known) = self.decided.get(&shape) {
            return known.clone();
        }
        let part = excerpts.copy(observations, cut).problem;
        let start = work::done();
        // No budget lets a solver bound the error of a transcendental function.
        let own = &part.graph;
        if own
            .terms_from(0)
            .any(|it| matches!(own.node(it).op, Op::Elementary(_)))
        {
            prover = Prover::Quick;
        }
        let decided = climb_for_proof(&part, &self.settings(prover, 2));
        let proof = Proof::of(&decided);
        if proof.is_none() {
            self.wasted += work::done() - start;
        }
        self.decided.insert(shape, proof.clone());
        proof
    }
}
