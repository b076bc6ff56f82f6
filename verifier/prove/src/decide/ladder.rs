//! The refinement check.
//!
//! A proof shows that for all inputs, approximations and facts, one of a few readings of the IR
//! matches. Whenever sampling or a solver finds an input that none matches, either a new reading
//! is found for it, or all readings are ruled out there and it is a counterexample.

mod budget;
mod caveats;

use std::collections::BTreeSet;

use negzero_semantics::{Problem, Rule, Subject};
use negzero_term::{Kind, Term, UnknownId};

use crate::group::{Group, connected};
use crate::judge::{Judgement, judge, plainest};
use crate::replay::decisive_terms;
use crate::search::{Effort, Found, Search};
use crate::witness::{Assignment, unknown_of};
use crate::{Decision, Method, Prover, Replay, Settings, Verdict, steer};
use budget::{Budget, MORE_SAMPLES, MOST_ROUNDS};

const VACUOUS: &str = "the function is poison or undefined on every input";
const SEEMS_VACUOUS: &str = "the function is poison or undefined on every input that was tried";
const NO_PROOF: &str = "no proof was asked for";

/// Decides whether the IR allows all that the other side of `subject` computes.
pub fn decide(subject: &Subject, settings: &Settings) -> Decision {
    let problem = match subject.lift(None) {
        Ok(problem) => problem,
        Err(unsupported) => {
            return Decision {
                reason: Some(unsupported.to_string()),
                method: None,
                ..decision(Verdict::Unsupported, Method::Lift)
            };
        }
    };
    let ladder = Ladder {
        problem: &problem,
        search: Search::new(&problem, settings),
        budget: Budget::of(settings),
    };
    let decided = ladder.climb().unwrap_or_else(|refuted| {
        let replay = Replay::new(
            &problem,
            &refuted.inputs,
            Judgement::Forbidden {
                culprit: refuted.culprit,
            },
        );
        Decision {
            counterexample: Some(replay),
            ..decision(Verdict::Miscompile, refuted.method)
        }
    });
    Decision {
        assumptions: problem.assumptions.clone(),
        ..decided
    }
}

fn decision(verdict: Verdict, method: Method) -> Decision {
    Decision {
        verdict,
        method: Some(method),
        reason: None,
        assumptions: Vec::new(),
        bound: None,
        counterexample: None,
    }
}

struct Refuted {
    inputs: Assignment,
    culprit: usize,
    method: Method,
}

/// How far one group has come.
struct Progress<'p> {
    group: Group<'p>,
    rounds: u32,
    /// The step that showed that no input is left, or why none has.
    exhausted: Result<Method, String>,
}

struct Ladder<'p> {
    problem: &'p Problem,
    search: Search<'p>,
    budget: Budget,
}

impl<'p> Ladder<'p> {
    fn climb(&self) -> Result<Decision, Refuted> {
        let (problem, g, prover) = (
            self.problem,
            &self.problem.graph,
            self.search.settings.prover,
        );
        let counts = g.not(g.or(problem.undefined, problem.unfinished));
        let wrong: Vec<Term> = problem
            .observations
            .iter()
            .map(|seen| g.and(counts, g.not(seen.allowed(g))))
            .collect();
        let guessed = steer::guess(problem, &wrong, &self.search.sampler);
        let start = |members| Progress {
            group: Group::new(problem, members, &guessed, self.budget.is_thorough),
            rounds: 0,
            exhausted: Err(NO_PROOF.to_owned()),
        };
        let mut groups: Vec<Progress> = connected(g, &wrong, |kind| kind == Kind::Choice)
            .into_iter()
            .map(start)
            .collect();

        // Every group gets the cheap steps before any gets a costly one.
        for &(samples, effort) in &self.budget.stages {
            let hopeless = groups.iter().any(|each| each.group.obstacle.is_some());
            if hopeless && effort == Some(Effort::Full) && prover == Prover::Auto {
                break;
            }
            for progress in groups.iter_mut().filter(|each| each.exhausted.is_err()) {
                self.sample(progress, samples)?;
                if let Some(effort) = effort {
                    self.prove(progress, effort)?;
                    if effort == Effort::Full && progress.exhausted.is_err() {
                        break;
                    }
                }
            }
        }
        let obstacle = groups.iter().find_map(|each| each.group.obstacle.clone());
        let methods: Result<Vec<Method>, String> =
            groups.iter().map(|each| each.exhausted.clone()).collect();
        let proof = obstacle
            .map_or(methods, Err)
            .and_then(|methods| self.doubt().map_or(Ok(methods), Err));
        Ok(match proof {
            Ok(methods) => {
                let bound = self.bound(&groups, &wrong);
                let verdict = if bound.is_some() {
                    Verdict::Bounded
                } else {
                    Verdict::Proved
                };
                Decision {
                    bound,
                    ..decision(verdict, methods.into_iter().max().unwrap_or(Method::Lift))
                }
            }
            Err(reason) => {
                let seems_vacuous = !self.budget.is_thorough && self.seems_vacuous();
                let reason = if seems_vacuous {
                    SEEMS_VACUOUS
                } else {
                    &reason
                };
                let open = groups
                    .iter()
                    .filter(|each| each.exhausted.is_err() || each.group.obstacle.is_some());
                let tried = open
                    .map(|each| each.group.sampled)
                    .min()
                    .or(groups.first().map(|each| each.group.sampled));
                let reason = format!("{reason}; {} inputs were tried", tried.unwrap_or(0));
                Decision {
                    reason: Some(reason),
                    ..decision(Verdict::Tested, Method::Sample)
                }
            }
        })
    }

    /// Whether the group may go on, noting why not if it may not.
    fn goes_on(&self, progress: &mut Progress) -> bool {
        let reason = match progress.rounds {
            MOST_ROUNDS.. => "no short list of the IR's choices covers every input".to_owned(),
            _ if self.search.is_late() => self.search.timeout(),
            _ => return true,
        };
        progress.exhausted = Err(reason);
        false
    }

    fn sample(&self, progress: &mut Progress, limit: u64) -> Result<(), Refuted> {
        let sampler = &self.search.sampler;
        while self.goes_on(progress)
            && let Some(lane) = progress.group.next_failure(sampler, limit)
        {
            let input = self.completed(Assignment::default(), |id, arguments| {
                sampler.value(id, arguments, lane)
            });
            if let Err(refuted) = self.resolve(progress, &input, Method::Sample) {
                return Err(self.graver(progress, &refuted).unwrap_or(refuted));
            }
        }
        Ok(())
    }

    /// Where `refuted` shows only other bits in a NaN, a counterexample that shows more.
    fn graver(&self, progress: &mut Progress, refuted: &Refuted) -> Option<Refuted> {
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
        let limit = progress.group.sampled + MORE_SAMPLES;
        for _ in 0..MOST_ROUNDS {
            let lane = progress.group.next_failure(sampler, limit)?;
            let input = self.completed(Assignment::default(), |id, arguments| {
                sampler.value(id, arguments, lane)
            });
            if !progress
                .group
                .members
                .iter()
                .all(|&at| only_bits(at, &input))
                && let Err(other) = self.resolve(progress, &input, Method::Sample)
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

    fn prove(&self, progress: &mut Progress, effort: Effort) -> Result<(), Refuted> {
        'round: while self.goes_on(progress) {
            let mut costliest = Method::Lift;
            for goal in progress.group.goals() {
                match self.search.satisfy(goal, effort) {
                    Found::Nothing(method) => costliest = costliest.max(method),
                    Found::Unknown(reason) => {
                        progress.exhausted = Err(reason);
                        return Ok(());
                    }
                    Found::Model(model, method) => {
                        self.resolve(progress, &self.completed(model, |_, _| 0), method)?;
                        continue 'round;
                    }
                }
            }
            progress.exhausted = Ok(costliest);
            break;
        }
        Ok(())
    }

    /// Deals with an input that no reading so far allows.
    fn resolve(
        &self,
        progress: &mut Progress,
        input: &Assignment,
        method: Method,
    ) -> Result<(), Refuted> {
        let (g, sampler, group) = (
            &self.problem.graph,
            &self.search.sampler,
            &mut progress.group,
        );
        progress.rounds += self.budget.mending_rounds;
        if let Some(reading) = group.mend(sampler, input) {
            group.adopt(sampler, reading, input);
            return Ok(());
        }
        progress.rounds += self.budget.judging_rounds;
        let inputs = input.of_kinds(g, |kind| kind == Kind::Input);
        let (reading, rules) = match judge(self.problem, &group.members, &inputs, &self.search) {
            Judgement::Forbidden { culprit } => {
                return Err(Refuted {
                    inputs: self.completed(inputs, |_, _| 0),
                    culprit,
                    method,
                });
            }
            Judgement::Allowed { reading, rules } => (reading, rules),
            Judgement::Unknown(reason) => {
                group.obstacle.get_or_insert(reason);
                // A solver would only find the same input again.
                progress.rounds += if method == Method::Sample {
                    MOST_ROUNDS / 8
                } else {
                    MOST_ROUNDS
                };
                return Ok(());
            }
        };
        if !self.budget.is_thorough {
            group.obstacle.get_or_insert_with(|| NO_PROOF.to_owned());
        }
        if group.obstacle.is_none() {
            let right = g.not(group.wrong_at(input));
            if let Found::Model(model, _) = self.search.satisfy(right, Effort::Full) {
                group.adopt(
                    sampler,
                    plainest(g, right, model.of_kinds(g, |kind| kind == Kind::Choice)),
                    input,
                );
                return Ok(());
            }
            group.obstacle = Some(self.obstacle(group, input, &reading, &rules));
        }
        // Readings give a function of the hardware one value throughout.
        let flat = reading
            .0
            .into_iter()
            .map(|((id, _), value)| ((id, Vec::new()), value));
        let unguessed = unknown_of(g, steer::switch(g)).map(|id| ((id, Vec::new()), 1));
        let reading = group
            .mend(sampler, input)
            .unwrap_or_else(|| Assignment(flat.chain(unguessed).collect()));
        group.adopt(sampler, reading, input);
        Ok(())
    }

    /// Why an input is right under `reading`, but not for the approximations and facts in `input`.
    fn obstacle(
        &self,
        group: &Group,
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
            group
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
