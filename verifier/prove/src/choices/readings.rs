//! The search for a short list of readings that between them allow every input.
//!
//! A *reading* fixes each choice that guessing leaves open, such as whether an addition is fused.
//! The list starts with the plain reading, and grows when an input matches none of it.

use negzero_semantics::{Refinement, Rule};
use negzero_term::batch::{Evaluator, LANES, Program};
use negzero_term::{Kind, Op, Term, UnknownId};

use super::follow::follow;
use super::sample::Sampler;
use crate::assignment::{Assignment, unknown_of};

/// How many of the readings that allow one input are ranked on a whole batch.
const MOST_RANKED: usize = 12;

pub(crate) struct Readings<'p> {
    problem: &'p Refinement,
    /// Where some observation is wrong, with the choices guessed.
    any_wrong: Term,
    program: Program,
    pub list: Vec<Assignment>,
    /// The inputs that called for a new reading.
    hard: Vec<Assignment>,
    /// Whether readings also fix approximations and facts. Once there can be no proof, only an
    /// input that is wrong for all of those is still of interest.
    pub fix_hardware: bool,
    /// The next lane to sample.
    pub sampled: u64,
    /// Only a proof needs the list to be short.
    seeks_proof: bool,
}

impl<'p> Readings<'p> {
    pub fn new(problem: &'p Refinement, any_wrong: Term, seeks_proof: bool) -> Self {
        Readings {
            problem,
            any_wrong,
            program: Program::compile(&problem.graph, &[any_wrong]),
            list: vec![Assignment::default()],
            hard: Vec::new(),
            fix_hardware: false,
            sampled: 0,
            seeks_proof,
        }
    }

    /// Replaces the condition under which an input is wrong.
    pub fn aim_at(&mut self, any_wrong: Term) {
        self.any_wrong = any_wrong;
        self.program = Program::compile(&self.problem.graph, &[any_wrong]);
    }

    /// The reading that the other side seems to follow on `input`, if `input` is right under it.
    pub fn followed(&self, input: &Assignment) -> Option<Assignment> {
        let g = &self.problem.graph;
        let last = self.list.last().cloned().unwrap_or_default();
        let input = input.of_kinds(g, |kind| !self.reads(kind));
        let reading = follow(self.problem, self.any_wrong, &input, last);
        (!input.with(&reading).satisfies(g, self.any_wrong)).then_some(reading)
    }

    /// Whether readings fix the unknowns of this kind.
    fn reads(&self, kind: Kind) -> bool {
        kind == Kind::Choice || self.fix_hardware && kind != Kind::Input
    }

    /// For each lane of a batch, whether it is wrong under `reading`.
    fn failures(
        &self,
        evaluator: &mut Evaluator,
        sampler: &Sampler,
        reading: &Assignment,
        first: u64,
    ) -> Vec<bool> {
        let g = &self.problem.graph;
        evaluator.run(
            &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| match self.reads(g.kind(id))
            {
                true => out.fill(reading.get(id, &[])),
                false => sampler.fill(id, arguments, first, out),
            },
        );
        let mut failed = vec![false; LANES];
        evaluator.set_lanes(0).for_each(|lane| failed[lane] = true);
        failed
    }

    /// The next sampled lane, below `limit`, that no reading allows. It stops early if the work
    /// runs out.
    pub fn next_failure(&mut self, sampler: &Sampler, limit: u64) -> Option<u64> {
        let mut evaluator = Evaluator::new(&self.program);
        while self.sampled < limit {
            let first = self.sampled - self.sampled % LANES as u64;
            let mut lanes: Vec<u64> = (self.sampled..first + LANES as u64).collect();
            for reading in &self.list {
                if !lanes.is_empty() {
                    let failed = self.failures(&mut evaluator, sampler, reading, first);
                    lanes.retain(|&lane| failed[(lane - first) as usize]);
                }
            }
            self.sampled = lanes.first().map_or(first + LANES as u64, |lane| lane + 1);
            if let Some(&lane) = lanes.first() {
                return Some(lane);
            }
            if negzero_term::work::is_over() {
                break;
            }
        }
        None
    }

    /// Readings a step or two from the last one, those that weaken the verdict least first.
    fn neighbours(&self) -> Vec<Assignment> {
        let g = &self.problem.graph;
        let used: Vec<Term> = g
            .cone(&[self.any_wrong])
            .into_iter()
            .filter(|&term| matches!(g.node(term).op, Op::Unknown(_)))
            .collect();
        let mut steps: Vec<(Rule, Vec<(Term, u64)>)> = Vec::new();
        for choice in self
            .problem
            .choices
            .iter()
            .filter(|choice| choice.rule != Rule::Unlisted || self.fix_hardware)
        {
            let sign = choice.value.map(|value| (value, 1 << (g.width(value) - 1)));
            let gate = choice.gate.map(|gate| (gate, 1));
            if gate
                .or(sign)
                .is_some_and(|(term, _)| used.binary_search(&term).is_ok())
            {
                steps.extend(gate.map(|gate| (choice.rule, vec![gate])));
                if matches!(choice.rule, Rule::SignedZero | Rule::NanBits) {
                    steps.push((choice.rule, gate.into_iter().chain(sign).collect()));
                }
            }
        }
        steps.sort_by_key(|step| step.0);
        let stepped = |base: &Assignment, changes: &[(Term, u64)]| {
            let mut reading = base.clone();
            for &(term, bits) in changes {
                if let Some(id) = unknown_of(g, term) {
                    *reading.0.entry((id, Vec::new())).or_default() ^= bits;
                }
            }
            reading
        };
        let last = self.list.last().cloned().unwrap_or_default();
        let mut readings = Vec::new();
        for alike in steps.chunk_by(|a, b| a.0 == b.0) {
            if alike.len() > 1
                && matches!(
                    alike[0].0,
                    Rule::Contraction
                        | Rule::Reciprocal
                        | Rule::Quieting
                        | Rule::Tolerance
                        | Rule::Unlisted
                )
            {
                readings.push(stepped(
                    &Assignment::default(),
                    &alike
                        .iter()
                        .flat_map(|step| step.1.clone())
                        .collect::<Vec<_>>(),
                ));
            }
            readings.extend(alike.iter().map(|step| stepped(&last, &step.1)));
        }
        let pairs = steps
            .iter()
            .enumerate()
            .flat_map(|(at, a)| steps[..at].iter().map(move |b| (a, b)));
        readings.extend(
            pairs
                .take(LANES)
                .map(|(a, b)| stepped(&stepped(&last, &a.1), &b.1)),
        );
        readings
    }

    /// A nearby reading under which `input` is right: the one that suits most sampled inputs.
    pub fn nearby(&self, sampler: &Sampler, input: &Assignment) -> Option<Assignment> {
        let g = &self.problem.graph;
        let mut evaluator = Evaluator::new(&self.program);
        let neighbours = self.neighbours();
        let mut allowing = Vec::new();
        for chunk in neighbours.chunks(LANES) {
            evaluator.run(
                &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| {
                    let read = self.reads(g.kind(id));
                    for (lane, (out, reading)) in out.iter_mut().zip(chunk).enumerate() {
                        *out = if read {
                            reading.get(id, &[])
                        } else {
                            input.get(
                                id,
                                &arguments
                                    .iter()
                                    .map(|column| column[lane])
                                    .collect::<Vec<_>>(),
                            )
                        };
                    }
                },
            );
            allowing.extend(
                chunk
                    .iter()
                    .enumerate()
                    .filter(|&(lane, _)| evaluator.value(0, lane) == 0)
                    .map(|(_, reading)| reading),
            );
        }
        let mut best: Option<(usize, &Assignment)> = None;
        for reading in allowing.into_iter().take(MOST_RANKED) {
            let count = self
                .failures(&mut evaluator, sampler, reading, 0)
                .iter()
                .filter(|&&failed| failed)
                .count();
            // Any close value suits every sample, but a formula is more likely to be proved.
            let count = count
                + if self.uses(reading, Rule::Tolerance) || self.uses(reading, Rule::Unlisted) {
                    LANES / 8
                } else {
                    0
                };
            best = best
                .filter(|best| best.0 <= count)
                .or(Some((count, reading)));
            if count == 0 {
                break;
            }
        }
        best.map(|(_, reading)| reading.clone())
    }

    fn uses(&self, reading: &Assignment, rule: Rule) -> bool {
        self.problem
            .choices
            .iter()
            .any(|choice| choice.rule == rule && reading.is_set(&self.problem.graph, choice.gate))
    }

    /// Adds the reading that `input` called for, and drops those that it makes needless so far.
    pub fn adopt(&mut self, sampler: &Sampler, reading: Assignment, input: &Assignment) {
        if !self.seeks_proof {
            return self.list.push(reading);
        }
        let g = &self.problem.graph;
        let mut evaluator = Evaluator::new(&self.program);
        self.hard.push(input.of_kinds(g, |kind| !self.reads(kind)));
        let mut failures = |reading: &Assignment| {
            let mut failed = self.failures(&mut evaluator, sampler, reading, 0);
            failed.extend(
                self.hard
                    .iter()
                    .map(|input| input.with(reading).satisfies(g, self.any_wrong)),
            );
            failed
        };
        let mut kept: Vec<(Assignment, Vec<bool>)> = self
            .list
            .iter()
            .chain([&reading])
            .map(|each| (each.clone(), failures(each)))
            .collect();
        let mut at = 0;
        while at + 1 < kept.len() {
            let covered = |lane: usize| {
                kept.iter()
                    .enumerate()
                    .any(|(other, (_, failed))| other != at && !failed[lane])
            };
            if (0..kept[at].1.len()).all(|lane| kept[at].1[lane] || covered(lane)) {
                kept.remove(at);
            } else {
                at += 1;
            }
        }
        self.list = kept.into_iter().map(|(reading, _)| reading).collect();
    }
}
