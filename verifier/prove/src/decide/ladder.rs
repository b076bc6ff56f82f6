//! The refinement check, from a function and its lowering to a verdict.
//!
//! A proof shows that for all inputs, approximations and facts, one of a few readings of the IR
//! matches. Whenever sampling or a solver finds an input that none matches, either a new reading
//! is found for it, or all readings are ruled out there and it is a counterexample. The stages
//! form a ladder: every obligation gets the cheap ones before any gets a costly one.

use std::cell::{Cell, LazyCell, OnceCell};
use std::collections::BTreeSet;

use negzero_semantics::{CaveatKind, Fact, Lanes, Refinement, Rule, format_of};
use negzero_term::{Kind, Term, UnknownId, work};

use super::budget::{
    Effort, HUNTING_WORK, JUDGING_WORK, LEAST_SAMPLING_WORK, MORE_SAMPLES, MOST_QUICK_FAILURES,
    MOST_ROUNDS, ROUNDS_WORK, Stage, Turn,
};
use super::caveats::{SEEMS_VACUOUS, bound, open_caveat, sampled_caveat, seems_vacuous};
use super::decision::{Decision, Method, Verdict};
use super::enclosure::{ASSUMED_BOUND, enclose};
use super::judge::{judge, unless_caveat};
use super::obligation::{NO_PROOF, Obligation, obligations};
use super::search::{Found, Search};
use super::settings::Settings;
use super::steps::TOO_MUCH_WORK;
use crate::assignment::{Assignment, decisive_terms, minimised, unknown_of};
use crate::choices::{Refined, guessing_off, refined, suspects};
use crate::witness::{Judgement, Replay};

const UNBOUNDED: &str = "the results differ where the IR's flags leave them without a bound";

/// Decides one refinement, for the waves that it is about.
pub(super) fn climb(problem: &Refinement, settings: &Settings) -> Decision {
    climb_with(problem, Search::new(problem, settings), &|_| None)
}

/// The same, but it stops as soon as there can be no proof.
pub(super) fn climb_for_proof(problem: &Refinement, settings: &Settings) -> Decision {
    let mut search = Search::new(problem, settings);
    search.budget = search.budget.for_proof_alone();
    climb_with(problem, search, &|_| None)
}

/// The same as [`climb`], with a proof `by_parts` as one of the stages.
pub(super) fn climb_with<'p>(
    problem: &'p Refinement,
    search: Search<'p>,
    by_parts: &'p dyn Fn(Turn) -> Option<Decision>,
) -> Decision {
    let ladder = Ladder {
        problem,
        search,
        by_parts,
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

fn turn_of_parts(problem: &Refinement) -> Turn {
    let results = problem.observations.iter().filter_map(|it| it.format);
    let arguments = problem
        .arguments
        .iter()
        .filter_map(|it| format_of(it.ty.scalar()));
    if results
        .chain(problem.formats.iter().copied())
        .chain(arguments)
        .any(|it| it.width() == 16)
    {
        Turn::Last
    } else if refined(problem) == Refined::All {
        Turn::First
    } else {
        Turn::BeforeSolvers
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
    by_parts: &'p dyn Fn(Turn) -> Option<Decision>,
    has_tried_ordinary: Cell<bool>,
    /// The first input on which the results differed and could not be judged, and why not.
    unjudged: OnceCell<(Assignment, String)>,
}

impl Ladder<'_> {
    fn climb(&self) -> Result<Decision, Refuted> {
        let (problem, g, budget) = (self.problem, &self.problem.graph, &self.search.budget);
        let has_parts = budget.stages.iter().any(|it| matches!(it, Stage::Parts(_)));
        let turn = has_parts.then(|| turn_of_parts(problem));
        if turn == Some(Turn::First)
            && let Some(proved) = (self.by_parts)(Turn::First)
        {
            return Ok(proved);
        }
        let counts = g.not(g.or(problem.undefined, problem.unroll_limit()));
        let wrong: Vec<Term> = (problem.observations.iter())
            .map(|seen| g.and(counts, g.not(seen.allowed(g))))
            .collect();
        let mut all = obligations(problem, &wrong, &self.search.sampler, budget.is_thorough);
        let caveat = LazyCell::new(|| sampled_caveat(problem, &self.search.sampler));
        let gives_only_hints = problem.involves_others && problem.lanes == Lanes::Any;
        let mut is_sampled_out = false;
        for &stage in &budget.stages {
            let obstacle = all.iter().find_map(Obligation::obstacle).cloned();
            let mut open = Vec::from_iter(all.iter_mut().filter(|each| each.discharged.is_err()));
            let is_hopeless = || obstacle.is_some() || !budget.solver_only && caveat.is_some();
            match stage {
                Stage::Parts(now) if Some(now) != turn => {}
                Stage::Parts(now) => {
                    let is_disputed = obstacle
                        .iter()
                        .any(|it| Fact::named_in(it).next().is_some());
                    let is_needed = !open.is_empty() || obstacle.is_some();
                    if is_needed
                        && !is_disputed
                        && caveat.is_none()
                        && let Some(proved) = (self.by_parts)(now)
                    {
                        return Ok(proved);
                    }
                }
                _ if open.is_empty() || !budget.hunts && obstacle.is_some() => {}
                Stage::Ordinary => self.try_ordinary_inputs()?,
                Stage::Sample(lanes, work) => self.sample_each(&mut open, lanes, work)?,
                // Where the last sampling ran out of work, as much again would add little.
                Stage::SampleMore(..) if is_sampled_out => {}
                Stage::SampleMore(lanes, work) => {
                    let share = work / open.len() as u64;
                    // An obligation may be so large that it overruns its share before the first input.
                    let _limit = self.search.limit(2 * work);
                    self.sample_each(&mut open, lanes, share)?;
                    is_sampled_out = open.iter().all(|it| it.readings.sampled < lanes);
                }
                Stage::Prove(Effort::Full) if turn == Some(Turn::First) || is_hopeless() => {}
                // Only a counterexample is left to find, and one of those counts in a given wave alone.
                Stage::Prove(_) if has_parts && gives_only_hints && caveat.is_some() => {}
                Stage::Prove(effort) if obstacle.is_some() => {
                    let _limit = self.search.limit(HUNTING_WORK);
                    self.prove_each(&mut open, effort)?;
                }
                Stage::Prove(effort) => self.prove_each(&mut open, effort)?,
            }
        }
        if all.iter().all(|each| each.obstacle().is_none())
            && all.iter().any(|each| each.discharged.is_err())
            && has_parts
            && let Some(reason) = &*caveat
        {
            return Ok(self.tested(&all, reason));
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

    fn sample_each(
        &self,
        open: &mut [&mut Obligation],
        lanes: u64,
        mut work: u64,
    ) -> Result<(), Refuted> {
        let least = work.min((work / open.len() as u64).max(LEAST_SAMPLING_WORK));
        for obligation in open {
            let _limit = self.search.limit(work);
            self.sample(obligation, lanes)?;
            // The others are then sampled only for a counterexample, and are most likely alike.
            if obligation.obstacle().is_some() {
                work = least;
            }
        }
        Ok(())
    }

    /// Stops once so many have failed that the others cannot matter.
    fn prove_each(&self, open: &mut [&mut Obligation], effort: Effort) -> Result<(), Refuted> {
        let is_last = effort == Effort::Full || !self.search.budget.hunts;
        let mut failures_left = if is_last { 1 } else { MOST_QUICK_FAILURES };
        for obligation in open {
            self.prove(obligation, effort)?;
            failures_left -=
                usize::from(obligation.discharged.is_err() || obligation.obstacle().is_some());
            if failures_left == 0 {
                break;
            }
        }
        Ok(())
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
            if search.ending().is_some() {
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
            _ if !self.search.budget.hunts && obligation.obstacle().is_some() => {
                NO_PROOF.to_owned()
            }
            MOST_ROUNDS.. => "no short list of the IR's choices covers every input".to_owned(),
            _ => match self.search.ending() {
                Some(reason) => reason,
                None => return true,
            },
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
        let most = self.search.scaled(match effort {
            _ if self.search.budget.solver_only => u64::MAX,
            Effort::Full => 4 * ROUNDS_WORK,
            _ => ROUNDS_WORK,
        });
        let start = work::done();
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
                        if work::done() - start > most {
                            obligation.discharged = Err(TOO_MUCH_WORK.to_owned());
                            return Ok(());
                        }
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
        if !budget.hunts {
            obligation.rounds += budget.judging_rounds;
            if !self.solve_for_reading(obligation, input) {
                obligation.give_up_proof(NO_PROOF.to_owned());
            }
            return Ok(());
        }
        self.try_ordinary_inputs()?;
        obligation.rounds += budget.judging_rounds;
        let inputs = input.of_kinds(g, |kind| kind == Kind::Input);
        // A difference that was found at the end of a stage deserves its verdict too.
        let judged = || judge(self.problem, &obligation.members, &inputs, &self.search);
        let (judgement, spent) = self.search.apart(JUDGING_WORK, judged);
        work::spend(spent);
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
            if self.solve_for_reading(obligation, input) {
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

    /// Adopts a reading that allows `input` with its approximations and facts, if one is found.
    fn solve_for_reading(&self, obligation: &mut Obligation, input: &Assignment) -> bool {
        let g = &self.problem.graph;
        let right = g.not(obligation.wrong_at(input));
        let solve = || self.search.satisfy(right, Effort::Full);
        let (found, spent) = self.search.apart(JUDGING_WORK, solve);
        work::spend(spent);
        let Found::Model(model, _) = found else {
            return false;
        };
        let reading = minimised(g, right, model.of_kinds(g, |kind| kind == Kind::Choice));
        obligation
            .readings
            .adopt(&self.search.sampler, reading, input);
        true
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
