//! Evaluates a term on every value of the unknown bits that it depends on.
//!
//! Each application of an unknown function counts as free bits of its own. So what holds on every
//! assignment holds for every function, but an assignment may be one that no function gives.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use rustc_hash::FxHashMap;

use crate::batch::{Evaluator, Program};
use crate::{Graph, Node, Op, Term, mask, work};

/// A sweep of more bits than this is never run.
pub const MOST_BITS: u32 = 32;

/// A batch has between 2 to these powers of lanes: the most that keep it in the first cache.
const LANE_BITS: [u32; 2] = [8, 12];
const CACHE_BYTES: usize = 28 << 10;
/// The [`Sweep::cost`] of the work between two reads of the clock: a fraction of a millisecond.
const SHARE_COST: u64 = 1 << 22;
/// The shares that the calling thread does before it asks for others.
const SHARES_ALONE: u64 = 4;

/// A value for each [`Op::Unknown`] node that the root reads. Bits that it does not read are zero.
pub type Assignment = FxHashMap<Term, u64>;

/// The answer of [`Sweep::find`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The root is zero on every assignment.
    Never,
    /// The first assignment that sets the root, whatever the number of threads.
    At(Assignment),
    /// The deadline passed, or there are more than [`MOST_BITS`].
    Stopped,
}

/// An unknown whose `read` bits are those of an assignment's number from `position` upward.
#[derive(Clone, Copy, Debug)]
struct Input {
    term: Term,
    read: u64,
    position: u32,
}

impl Input {
    fn value(self, number: u64) -> u64 {
        let (mut bits, mut places, mut value) = (number >> self.position, self.read, 0);
        while places != 0 && bits != 0 {
            let low = places.trailing_zeros();
            let run = (places >> low).trailing_ones();
            value |= (bits & mask(run)) << low;
            places &= !(mask(run) << low);
            bits = bits.unbounded_shr(run);
        }
        value
    }
}

/// A term, ready to be swept.
#[derive(Clone, Debug)]
pub struct Sweep {
    program: Program,
    inputs: Vec<Input>,
    bits: u32,
    /// No value of the root is higher.
    ceiling: u64,
}

/// A value of the root, and the number of the first assignment that gives it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Best {
    value: u64,
    number: std::cmp::Reverse<u64>,
}

/// What the threads of one sweep share.
struct Progress {
    deadline: Option<Instant>,
    /// Higher values count as this one, and the first assignment that reaches it ends the sweep.
    enough: u64,
    lanes: u64,
    share: u64,
    /// The first assignment that no thread has taken.
    next: AtomicU64,
    /// Assignments from this one on do not matter.
    end: AtomicU64,
}

impl Sweep {
    pub fn new(graph: &Graph, root: Term) -> Sweep {
        let mut bits = 0;
        let inputs: Vec<Input> = read_bits(graph, root)
            .into_iter()
            .map(|(term, read)| {
                let position = bits;
                bits += read.count_ones();
                Input {
                    term,
                    read,
                    position,
                }
            })
            .collect();
        let terms: Vec<Term> = inputs.iter().map(|input| input.term).collect();
        Sweep {
            program: Program::with_inputs(graph, &[root], &terms),
            inputs,
            bits,
            ceiling: mask(graph.width(root)),
        }
    }

    /// How many unknown bits the root may depend on.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// [`Program::cost`] times the number of assignments, or `u64::MAX` if that is less.
    pub fn cost(&self) -> u64 {
        let assignments = mask(self.bits).saturating_add(1);
        self.program.cost().max(1).saturating_mul(assignments)
    }

    /// The [`work`] of trying every assignment.
    pub fn whole_work(&self) -> u64 {
        self.program.work(mask(self.bits).saturating_add(1))
    }

    /// Looks for an assignment on which the root is not zero.
    pub fn find(&self, deadline: Option<Instant>) -> Outcome {
        match self.search(1, deadline) {
            None => Outcome::Stopped,
            Some((0, _)) => Outcome::Never,
            Some((_, assignment)) => Outcome::At(assignment),
        }
    }

    /// The root's highest unsigned value and the first assignment that gives it, or `None` where
    /// [`Sweep::find`] would stop. Floats with a clear sign are ordered as their bits are.
    pub fn maximum(&self, deadline: Option<Instant>) -> Option<(u64, Assignment)> {
        self.search(self.ceiling, deadline)
    }

    fn search(&self, enough: u64, deadline: Option<Instant>) -> Option<(u64, Assignment)> {
        if self.bits > MOST_BITS {
            return None;
        }
        let fitting = (CACHE_BYTES / self.program.lane_bytes().max(1))
            .max(1)
            .ilog2();
        let lanes = 1
            << self
                .bits
                .clamp(6, fitting.clamp(LANE_BITS[0], LANE_BITS[1]));
        let progress = Progress {
            deadline,
            enough,
            lanes,
            share: (SHARE_COST / self.program.cost().max(1) / lanes).max(1) * lanes,
            next: AtomicU64::new(0),
            end: AtomicU64::new(1 << self.bits),
        };
        // Which thread does which share is chance, so the work is counted afterwards.
        let apart = work::Limit::apart();
        let mut best = self.work(&progress, SHARES_ALONE)?;
        if progress.next.load(Relaxed) < progress.end.load(Relaxed) {
            best = best.max(self.work_together(&progress, rayon::current_num_threads())?);
        }
        drop(apart);
        work::spend(self.program.work(progress.end.load(Relaxed)));
        let value = |input: &Input| (input.term, input.value(best.number.0));
        Some((best.value, self.inputs.iter().map(value).collect()))
    }

    fn work_together(&self, progress: &Progress, threads: usize) -> Option<Best> {
        let alone = || self.work(progress, u64::MAX);
        if threads == 1 {
            return alone();
        }
        let (ours, theirs) = rayon::join(alone, || self.work_together(progress, threads - 1));
        Some(ours?.max(theirs?))
    }

    /// Takes up to `shares` shares in order, and gives the best in them. Every share that is taken
    /// is finished, or ended by an answer in it, so that no earlier answer is missed.
    fn work(&self, progress: &Progress, shares: u64) -> Option<Best> {
        let mut batches = Batches::new(self, progress.lanes as usize);
        let mut best = Best::default();
        for _ in 0..shares {
            let start = progress.next.fetch_add(progress.share, Relaxed);
            let end = progress.end.load(Relaxed).min(start + progress.share);
            if start >= end {
                break;
            }
            if progress.deadline.is_some_and(|time| Instant::now() >= time) {
                return None;
            }
            for first in (start..end).step_by(progress.lanes as usize) {
                let evaluator = batches.run(first);
                let value = evaluator.maximum(0).min(progress.enough);
                if value > best.value {
                    let short = (0..).take_while(|&lane| evaluator.value(0, lane) < value);
                    let number = std::cmp::Reverse(first + short.count() as u64);
                    best = Best { value, number };
                }
                if value == progress.enough {
                    progress.end.fetch_min(first, Relaxed);
                    return Some(best);
                }
            }
        }
        Some(best)
    }
}

/// Runs batches of consecutive assignments.
struct Batches<'s> {
    inputs: &'s [Input],
    evaluator: Evaluator<'s>,
    /// The first assignment of the batch that the evaluator's inputs hold.
    first: u64,
}

impl<'s> Batches<'s> {
    fn new(sweep: &'s Sweep, lanes: usize) -> Batches<'s> {
        let mut evaluator = Evaluator::with_lanes(&sweep.program, lanes);
        for (position, input) in sweep.inputs.iter().enumerate() {
            evaluator.set_input(position, |lane| input.value(lane as u64));
        }
        Batches {
            inputs: &sweep.inputs,
            evaluator,
            first: 0,
        }
    }

    fn run(&mut self, first: u64) -> &Evaluator<'s> {
        for (position, input) in self.inputs.iter().enumerate() {
            match input.value(first ^ self.first) {
                0 => {}
                changed => self.evaluator.flip_input(position, changed),
            }
        }
        self.first = first;
        self.evaluator
            .run(&mut |_, _: &[&[u64]], _: &mut [u64]| unreachable!("every unknown is an input"));
        &self.evaluator
    }
}

/// Each unknown under `root`, outside the arguments of functions, with the bits of it that matter.
fn read_bits(graph: &Graph, root: Term) -> Vec<(Term, u64)> {
    // Users come before their operands, so that each term's bits are complete when it is reached.
    let mut pending = std::collections::BTreeMap::from([(root, mask(graph.width(root)))]);
    let mut unknowns = Vec::new();
    while let Some((term, read)) = pending.pop_last() {
        let node = graph.node(term);
        if let Op::Unknown(_) = node.op {
            unknowns.push((term, read));
            continue;
        }
        for (position, &operand) in node.operands().iter().enumerate() {
            let needed = match read {
                0 => 0,
                _ => operand_bits(graph, &node, position, read) & mask(graph.width(operand)),
            };
            *pending.entry(operand).or_default() |= needed;
        }
    }
    unknowns.reverse();
    unknowns
}

/// The bits of an operand that the `read` bits of `node`, which are not none, may depend on.
fn operand_bits(graph: &Graph, node: &Node, position: usize, read: u64) -> u64 {
    match (node.op, position) {
        (Op::And, 0) => read & graph.value(node[1]).unwrap_or(u64::MAX),
        (Op::Or, 0) => read & !graph.value(node[1]).unwrap_or(0),
        (Op::Not | Op::And | Op::Or | Op::Xor, _) | (Op::Ite, 1 | 2) | (Op::Concat, 1) => read,
        (Op::Concat, 0) => read >> graph.width(node[1]),
        (Op::Extract { low }, _) => read << low,
        (Op::Add | Op::Sub | Op::Mul, _) | (Op::Shl, 0) => mask(read.ilog2() + 1),
        (Op::SignExtend, _) => {
            let sign = graph.width(node[0]) - 1;
            read | u64::from(read >> sign != 0) << sign
        }
        (Op::Is(_, format), _) => !format.sign_bit(),
        _ => u64::MAX,
    }
}
