//! The refinement check, from a function and its lowering to a verdict.
//!
//! A proof shows that for all inputs, approximations and facts, one of a few readings of the IR
//! matches. Whenever sampling or a solver finds an input that none matches, either a new reading
//! is found for it, or all readings are ruled out there and it is a counterexample. The stages
//! form a ladder: every obligation gets the cheap ones before any gets a costly one.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use negzero_semantics::{CaveatKind, Refinement, Rule};
use negzero_term::{Kind, Term, UnknownId};

use super::budget::{Effort, MORE_SAMPLES, MOST_ROUNDS, Stage};
use super::caveats::{SEEMS_VACUOUS, bound, open_caveat, seems_vacuous};
use super::decision::{Decision, Method, Verdict};
use super::enclosure::{ASSUMED_BOUND, enclose};
use super::judge::{judge, unless_caveat};
use super::obligation::{NO_PROOF, Obligation, obligations};
use super::search::{Found, Search};
use super::settings::Settings;
use crate::assignment::{Assignment, decisive_terms, minimised, unknown_of};
use crate::choices::{guessing_off, suspects};
use crate::witness::{Judgement, Replay};

const UNBOUNDED: &str = "the results differ where the IR's flags leave them without a bound";

/// Decides one refinement, for the waves that it is about.
pub(super) fn climb(problem: &Refinement, settings: &Settings) -> Decision {
    let ladder = Ladder {
        problem,
        search: Search::new(problem, settings),
        has_tried_ordinary: Cell::new(false),
        unjudged: OnceCell::new(),
    };
    let mut assumptions = problem.assumptions.clone();
    let decided = ladder.climb().unwrap_or_else(|refuted| {
        assumptions.extend(refuted.assumes_bound.then(|| ASSUMED_BOUND.to_owned()));
        let judgement = Judgement::Forbidden {
            culprit: refuted.culprit,
            assumes_bound: refuted.assumes_bound,
        };
        Decision {
            counterexample: Some(Replay::new(problem, &refuted.inputs, judgement)),
            ..decision(Verdict::Miscompile, refuted.method)
        }
    });
    Decision {
        assumptions,
        ..decided
    }
}

pub(super) fn decision(verdict: Verdict, method: Method) -> Decision {
    Decision {
        verdict,
        method: Some(method),
        reason: None,
        assumptions: Vec::new(),
        bound: None,
        counterexample: None,
        unjudged: None,
    }
}

struct Refuted {
    inputs: Assignment,
    culprit: usize,
    assumes_bound: bool,
    method: Method,
}

struct Ladder<'p> {
    problem: &'p Refinement,
    search: Search<'p>,
    has_tried_ordinary: Cell<bool>,
    /// The first input on which the results differed and could not be judged, and why not.
    unjudged: OnceCell<(Assignment, String)>,
}

impl Ladder<'_> {
    fn climb(&self) -> Result<Decision, Refuted> {
        let (problem, g, budget) = (self.problem, &self.problem.graph, &self.search.budget);
        let counts = g.not(g.or(problem.undefined, problem.unroll_limit()));
        let wrong: Vec<Term> = (problem.observations.iter())
            .map(|seen| g.and(counts, g.not(seen.allowed(g))))
            .collect();
        let mut all = obligations(problem, &wrong, &self.search.sampler, budget.is_thorough);
        for &stage in &budget.stages {
            let is_costly = matches!(stage, Stage::Prove(Effort::Full));
            if is_costly && all.iter().any(|each| each.obstacle().is_some()) {
                break;
            }
            for obligation in all.iter_mut().filter(|each| each.discharged.is_err()) {
                match stage {
                    Stage::Sample(lanes) => self.sample(obligation, lanes)?,
                    Stage::SampleWithin(work) => {
                        let terms = g.cone(&wrong).len().next_power_of_two() as u64;
                        self.sample(obligation, work / terms)?;
                    }
                    Stage::Ordinary => self.try_ordinary_inputs()?,
                    Stage::Prove(effort) => self.prove(obligation, effort)?,
                }
                if is_costly && obligation.discharged.is_err() {
                    break;
                }
            }
        }
        Ok(match self.proof(&all) {
            Ok(method) => {
                let bound = bound(problem, &all, &wrong);
                let verdict = match bound {
                    Some(_) => Verdict::Bounded,
                    None => Verdict::Proved,
                };
                Decision {
                    bound,
                    ..decision(verdict, method)
                }
            }
            Err(reason) => self.tested(&all, &reason),
        })
    }

    /// The costliest step of the proof, or why there is none.
    fn proof(&self, obligations: &[Obligation]) -> Result<Method, String> {
        if let Some(obstacle) = obligations.iter().find_map(Obligation::obstacle) {
            return Err(obstacle.clone());
        }
        let mut methods = obligations.iter().map(|each| each.discharged.clone());
        let method = methods.try_fold(Method::Lift, |most, each| each.map(|it| it.max(most)))?;
        open_caveat(self.problem, &self.search).map_or(Ok(method), Err)
    }

    fn tested(&self, obligations: &[Obligation], mut reason: &str) -> Decision {
        if !self.search.budget.is_thorough && seems_vacuous(self.problem, &self.search.sampler) {
            reason = SEEMS_VACUOUS;
        }
        let is_open = |each: &&Obligation| each.discharged.is_err() || each.obstacle().is_some();
        let sampled = |each: &Obligation| each.readings.sampled;
        let fewest = obligations.iter().filter(is_open).map(sampled).min();
        let tried = fewest.or(obligations.first().map(sampled)).unwrap_or(0);
        let unjudged = self.unjudged.get().map(|(inputs, why)| {
            Replay::new(self.problem, inputs, Judgement::Unknown(why.clone()))
        });
        Decision {
            unjudged,
            reason: Some(format!("{reason}; {tried} inputs were tried")),
            ..decision(Verdict::Tested, Method::Sample)
        }
    }

    /// Encloses the ordinary inputs on which the results differ most. It does so only once.
    fn try_ordinary_inputs(&self) -> Result<(), Refuted> {
        if self.has_tried_ordinary.replace(true) {
            return Ok(());
        }
        let (problem, search) = (self.problem, &self.search);
        let everything = Vec::from_iter(0..problem.observations.len());
        for inputs in suspects(problem, &search.sampler, search.budget.enclosures) {
            let enclosed = enclose(problem, &everything, &inputs);
            if let Some(culprit) = enclosed.culprit {
                let judgement = unless_caveat(problem, &inputs, culprit, enclosed.assumes_bound);
                self.heed(&judgement, &inputs, Method::Sample)?;
            }
            if search.is_late() {
                break;
            }
        }
        Ok(())
    }

    /// Ends the check if `judgement` forbids the input, and keeps the input if it could not tell.
    fn heed(
        &self,
        judgement: &Judgement,
        inputs: &Assignment,
        method: Method,
    ) -> Result<(), Refuted> {
        let completed = || self.completed(inputs.clone(), |_, _| 0);
        let why = match *judgement {
            Judgement::Forbidden {
                culprit,
                assumes_bound,
            } => {
                return Err(Refuted {
                    inputs: completed(),
                    culprit,
                    assumes_bound,
                    method,
                });
            }
            Judgement::Allowed {
                is_unbounded: false,
                ..
            } => return Ok(()),
            Judgement::Allowed { .. } => UNBOUNDED,
            Judgement::Unknown(ref reason) => reason,
        };
        self.unjudged.get_or_init(|| (completed(), why.to_owned()));
        Ok(())
    }

    /// Whether the obligation may go on, noting why not if it may not.
    fn goes_on(&self, obligation: &mut Obligation) -> bool {
        let reason = match obligation.rounds {
            MOST_ROUNDS.. => "no short list of the IR's choices covers every input".to_owned(),
            _ if self.search.is_late() => self.search.timeout(),
            _ => return true,
        };
        obligation.discharged = Err(reason);
        false
    }

    fn sample(&self, obligation: &mut Obligation, limit: u64) -> Result<(), Refuted> {
        let sampler = &self.search.sampler;
        while self.goes_on(obligation)
            && let Some(lane) = obligation.readings.next_failure(sampler, limit)
        {
            let input = self.completed(Assignment::default(), |id, arguments| {
                sampler.value(id, arguments, lane)
            });
            if let Err(refuted) = self.resolve(obligation, &input, Method::Sample) {
                return Err(self
                    .beyond_nan_bits(obligation, &refuted)
                    .unwrap_or(refuted));
            }
        }
        Ok(())
    }

    /// Where `refuted` shows only other bits in a NaN, a counterexample that shows more.
    fn beyond_nan_bits(&self, obligation: &mut Obligation, refuted: &Refuted) -> Option<Refuted> {
        let (g, sampler) = (&self.problem.graph, &self.search.sampler);
        let only_bits = |at: usize, inputs: &Assignment| {
            let seen = &self.problem.observations[at];
            let nans = |format| {
                g.and(
                    g.is_nan(format, seen.expected),
                    g.is_nan(format, seen.actual),
                )
            };
            inputs.satisfies(
                g,
                seen.format.map_or(seen.allowed(g), |format| {
                    g.or(seen.allowed(g), nans(format))
                }),
            )
        };
        if !only_bits(refuted.culprit, &refuted.inputs) {
            return None;
        }
        let limit = obligation.readings.sampled + MORE_SAMPLES;
        for _ in 0..MOST_ROUNDS {
            let lane = obligation.readings.next_failure(sampler, limit)?;
            let input = self.completed(Assignment::default(), |id, arguments| {
                sampler.value(id, arguments, lane)
            });
            if !obligation.members.iter().all(|&at| only_bits(at, &input))
                && let Err(other) = self.resolve(obligation, &input, Method::Sample)
            {
                return Some(other);
            }
        }
        None
    }

    /// `known`, with every other unknown but the choices taken from `source`.
    fn completed(
        &self,
        known: Assignment,
        source: impl Fn(UnknownId, &[u64]) -> u64,
    ) -> Assignment {
        let g = &self.problem.graph;
        let mut input = known.of_kinds(g, |kind| kind != Kind::Choice);
        let roots = decisive_terms(self.problem);
        input.complete(g, &roots, |id, arguments| {
            if g.kind(id) == Kind::Choice {
                0
            } else {
                source(id, arguments)
            }
        });
        input.of_kinds(g, |kind| kind != Kind::Choice)
    }

    fn prove(&self, obligation: &mut Obligation, effort: Effort) -> Result<(), Refuted> {
        'round: while self.goes_on(obligation) {
            let mut costliest = Method::Lift;
            for goal in obligation.goals() {
                match self.search.satisfy(goal, effort) {
                    Found::Unsat(method) => costliest = costliest.max(method),
                    Found::Unknown(reason) => {
                        obligation.discharged = Err(reason);
                        return Ok(());
                    }
                    Found::Model(model, method) => {
                        self.resolve(obligation, &self.completed(model, |_, _| 0), method)?;
                        continue 'round;
                    }
                }
            }
            obligation.discharged = Ok(costliest);
            break;
        }
        Ok(())
    }

    /// Finds a new reading for an input that none so far allows, or shows that there is none.
    fn resolve(
        &self,
        obligation: &mut Obligation,
        input: &Assignment,
        method: Method,
    ) -> Result<(), Refuted> {
        let (g, sampler) = (&self.problem.graph, &self.search.sampler);
        let budget = &self.search.budget;
        obligation.rounds += budget.reading_rounds;
        let readings = &obligation.readings;
        if let Some(reading) =
            (readings.nearby(sampler, input)).or_else(|| readings.followed(input))
        {
            obligation.readings.adopt(sampler, reading, input);
            return Ok(());
        }
        self.try_ordinary_inputs()?;
        obligation.rounds += budget.judging_rounds;
        let inputs = input.of_kinds(g, |kind| kind == Kind::Input);
        let judgement = judge(self.problem, &obligation.members, &inputs, &self.search);
        self.heed(&judgement, &inputs, method)?;
        let (reading, rules) = match judgement {
            Judgement::Forbidden { .. } => unreachable!("a counterexample has ended the check"),
            Judgement::Allowed { reading, rules, .. } => (reading, rules),
            Judgement::Unknown(reason) => {
                obligation.give_up_proof(reason);
                // A caveat about this input says nothing about those that it does not apply to.
                let mut caveats = self.problem.caveats_of(CaveatKind::BlocksCounterexample);
                if let Some(caveat) = caveats.find(|caveat| inputs.satisfies(g, caveat.condition))
                    && g.value(caveat.condition).is_none()
                {
                    obligation.skip_inputs(caveat.condition);
                    return Ok(());
                }
                // A solver would only find the same input again.
                obligation.rounds += if method == Method::Sample {
                    MOST_ROUNDS / 8
                } else {
                    MOST_ROUNDS
                };
                return Ok(());
            }
        };
        if !budget.is_thorough {
            obligation.give_up_proof(NO_PROOF.to_owned());
        }
        if obligation.obstacle().is_none() {
            let right = g.not(obligation.wrong_at(input));
            if let Found::Model(model, _) = self.search.satisfy(right, Effort::Full) {
                obligation.readings.adopt(
                    sampler,
                    minimised(g, right, model.of_kinds(g, |kind| kind == Kind::Choice)),
                    input,
                );
                return Ok(());
            }
            obligation.give_up_proof(self.obstacle(obligation, input, &reading, &rules));
        }
        // Readings give a function of the hardware one value throughout.
        let flat = reading
            .0
            .into_iter()
            .map(|((id, _), value)| ((id, Vec::new()), value));
        let unguessed = unknown_of(g, guessing_off(g)).map(|id| ((id, Vec::new()), 1));
        let reading = obligation
            .readings
            .nearby(sampler, input)
            .unwrap_or_else(|| Assignment(flat.chain(unguessed).collect()));
        obligation.readings.adopt(sampler, reading, input);
        Ok(())
    }

    /// Why an input is right under `reading`, but not for the approximations and facts in `input`.
    fn obstacle(
        &self,
        obligation: &Obligation,
        input: &Assignment,
        reading: &Assignment,
        rules: &[Rule],
    ) -> String {
        let g = &self.problem.graph;
        if rules.contains(&Rule::Unlisted) {
            return Rule::Unlisted.describe().to_owned();
        }
        let plain = reading.of_kinds(g, |kind| kind != Kind::Approximation && kind != Kind::Fact);
        let wrong = g.any(
            obligation
                .members
                .iter()
                .map(|&at| g.not(self.problem.observations[at].allowed(g))),
        );
        let mut hardware = input.of_kinds(g, |kind| kind != Kind::Input);
        for key in hardware.0.clone().into_keys() {
            let mut without = hardware.clone();
            without.0.remove(&key);
            if input
                .of_kinds(g, |kind| kind == Kind::Input)
                .with(&plain)
                .with(&without)
                .satisfies(g, wrong)
            {
                hardware = without;
            }
        }
        let blamed = hardware.with(&reading.of_kinds(g, |kind| kind != Kind::Choice));
        let names: BTreeSet<String> = blamed.0.keys().map(|(id, _)| g.unknown(*id).name).collect();
        match names.is_empty() {
            true => "the IR's choices could not be found for some input".to_owned(),
            false => format!(
                "the result depends on {}",
                Vec::from_iter(names).join(", and on ")
            ),
        }
    }
}
