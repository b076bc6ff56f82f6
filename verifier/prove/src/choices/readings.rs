//! Observations that share choices, and the readings of the IR under which they are checked.
//!
//! A *reading* fixes each choice that guessing leaves open. The group is right on an input if some
//! reading makes all its observations match, and readings are added as inputs call for them.

use negzero_semantics::{Problem, Rule};
use negzero_term::batch::{Evaluator, LANES, Program};
use negzero_term::{Graph, Kind, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use crate::judge::fix;
use crate::sample::Sampler;
use crate::witness::{Assignment, unknown_of};

/// How many of the readings that mend one input are ranked on a whole batch.
const MOST_RANKED: usize = 12;

pub(crate) struct Group<'p> {
    problem: &'p Problem,
    /// Positions among the problem's observations.
    pub members: Vec<usize>,
    /// For each member, where it is wrong with the choices guessed.
    wrong: Vec<Term>,
    any_wrong: Term,
    program: Program,
    pub readings: Vec<Assignment>,
    /// The inputs that called for a new reading.
    hard: Vec<Assignment>,
    /// Why there will be no proof. From then on readings also fix approximations and facts, as
    /// only an input that is wrong for all of those is still of interest.
    pub obstacle: Option<String>,
    /// The next lane to sample.
    pub sampled: u64,
    /// Only a proof needs the list of readings to be short.
    seeks_proof: bool,
}

/// The positions of `roots`, so divided that no two parts share an unknown of a kind that `links`.
pub(crate) fn connected(
    g: &Graph,
    roots: &[Term],
    links: impl Fn(Kind) -> bool,
) -> Vec<Vec<usize>> {
    if roots.len() == 1 {
        return vec![vec![0]];
    }
    let mut parent: FxHashMap<Term, Term> = FxHashMap::default();
    fn root(parent: &mut FxHashMap<Term, Term>, mut term: Term) -> Option<Term> {
        while let above = *parent.get(&term)?
            && above != term
        {
            parent.insert(term, parent[&above]);
            term = above;
        }
        Some(term)
    }
    for term in g.cone(roots) {
        if unknown_of(g, term).is_some_and(|id| links(g.kind(id))) {
            parent.insert(term, term);
        }
        for &operand in g.node(term).operands() {
            if let Some(below) = root(&mut parent, operand) {
                parent.extend([(term, term), (below, term)]);
            }
        }
    }
    let mut parts: Vec<Vec<usize>> = Vec::new();
    let mut part_of: FxHashMap<Option<Term>, usize> = FxHashMap::default();
    for (at, &term) in roots.iter().enumerate() {
        let part = *part_of
            .entry(root(&mut parent, term))
            .or_insert(parts.len());
        parts.resize(parts.len().max(part + 1), Vec::new());
        parts[part].push(at);
    }
    parts
}

impl<'p> Group<'p> {
    pub fn new(
        problem: &'p Problem,
        members: Vec<usize>,
        guessed: &[Term],

        seeks_proof: bool,
    ) -> Self {
        let g = &problem.graph;
        let wrong: Vec<Term> = members.iter().map(|&at| guessed[at]).collect();
        let any_wrong = g.any(wrong.iter().copied());
        let program = Program::compile(g, &[any_wrong]);
        Group {
            problem,
            members,
            wrong,
            any_wrong,
            program,
            readings: vec![Assignment::default()],
            hard: Vec::new(),
            obstacle: None,
            sampled: 0,
            seeks_proof,
        }
    }

    /// Whether readings fix the unknowns of this kind.
    fn reads(&self, kind: Kind) -> bool {
        kind == Kind::Choice || self.obstacle.is_some() && kind != Kind::Input
    }

    /// Terms that are set exactly on the inputs that no reading so far allows.
    pub fn goals(&self) -> Vec<Term> {
        let g = &self.problem.graph;
        let under = |reading: &Assignment, roots: &[Term]| {
            g.transform(roots, |term, _| {
                let id = unknown_of(g, term).filter(|&id| self.reads(g.kind(id)))?;
                Some(g.constant(g.width(term), reading.get(id, &[])))
            })
        };
        match &self.readings[..] {
            [only] => under(only, &self.wrong),
            several => vec![
                g.all(
                    several
                        .iter()
                        .map(|reading| under(reading, &[self.any_wrong])[0]),
                ),
            ],
        }
    }

    /// Where the group is wrong at `input`, as a term over the choices alone.
    pub fn wrong_at(&self, input: &Assignment) -> Term {
        let g = &self.problem.graph;
        let unlisted = self
            .problem
            .choices
            .iter()
            .filter(|choice| choice.rule == Rule::Unlisted)
            .filter_map(|choice| choice.gate);
        g.or(
            fix(g, &[self.any_wrong], input, |kind| kind != Kind::Choice)[0],
            g.any(unlisted),
        )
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

    /// The next sampled lane, below `limit`, that no reading allows.
    pub fn next_failure(&mut self, sampler: &Sampler, limit: u64) -> Option<u64> {
        let mut evaluator = Evaluator::new(&self.program);
        while self.sampled < limit {
            let first = self.sampled - self.sampled % LANES as u64;
            let mut lanes: Vec<u64> = (self.sampled..first + LANES as u64).collect();
            for reading in &self.readings {
                if !lanes.is_empty() {
                    let failed = self.failures(&mut evaluator, sampler, reading, first);
                    lanes.retain(|&lane| failed[(lane - first) as usize]);
                }
            }
            self.sampled = lanes.first().map_or(first + LANES as u64, |lane| lane + 1);
            if let Some(&lane) = lanes.first() {
                return Some(lane);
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
            .filter(|choice| choice.rule != Rule::Unlisted || self.obstacle.is_some())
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
        let last = self.readings.last().cloned().unwrap_or_default();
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
    pub fn mend(&self, sampler: &Sampler, input: &Assignment) -> Option<Assignment> {
        let g = &self.problem.graph;
        let mut evaluator = Evaluator::new(&self.program);
        let neighbours = self.neighbours();
        let mut mending = Vec::new();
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
            mending.extend(
                chunk
                    .iter()
                    .enumerate()
                    .filter(|&(lane, _)| evaluator.value(0, lane) == 0)
                    .map(|(_, reading)| reading),
            );
        }
        let mut best: Option<(usize, &Assignment)> = None;
        for reading in mending.into_iter().take(MOST_RANKED) {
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
            return self.readings.push(reading);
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
            .readings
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
        self.readings = kept.into_iter().map(|(reading, _)| reading).collect();
    }
}
