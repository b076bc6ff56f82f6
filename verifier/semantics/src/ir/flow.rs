//! Control flow.
//!
//! Blocks run one after another, each under the condition that control reaches it. Loops are
//! unrolled while that condition is not plainly false, up to a bound.

use std::collections::{BTreeMap, HashMap};

use negzero_ir::{
    AtomicAccess, Block, BlockId, Instruction, InstructionKind, Terminator, Type, ValueId,
};
use negzero_term::Term;

use super::interpreter::Interpreter;
use super::value::Lane;
use crate::caveat::{self, Caveat, CaveatKind};
use crate::schedule::Schedule;
use crate::types::{format_of, leaf_widths, scalar_types};
use crate::{TraceEntry, Traced, Unsupported};

/// How often a block is run under a condition that depends on the input.
const MOST_SYMBOLIC_VISITS: u32 = 64;
/// The same for a block at which some lanes may leave a loop of several blocks, as for the code.
const MOST_DIVERGENT_TRIPS: u32 = 10;
/// The same for a block with a `cmpxchg`, whose loop other threads can keep going for ever.
const MOST_SWAPS: u32 = 4;
/// How many blocks are run in all.
const MOST_BLOCK_STEPS: u32 = 100_000;
/// How large the graph may grow in a launch, where loops run to their ends.
const MOST_TERMS_IN_A_LAUNCH: usize = 3_000_000;
/// How many loads and stores are made in all. Each pair of them may have to be compared.
const MOST_ACCESSES: usize = 4096;

fn has_swap(block: &Block) -> bool {
    block.instructions.iter().any(|it| {
        matches!(&it.kind, InstructionKind::Atomic { atomic, .. }
            if matches!(atomic.access, AtomicAccess::CompareExchange { .. }))
    })
}

impl Interpreter<'_> {
    /// Runs the function where `self.guard` holds, and gives its result.
    pub(super) fn run(&mut self) -> Result<Vec<Lane>, Unsupported> {
        let (g, function) = (self.g, self.function);
        let function_flags =
            function.attrs.fast_math_in(self.dialect.llvm) - self.dialect.inherited_switches;
        let mut alias_tags = function.alias_tags().into_iter();
        let mut tags_of = |instruction: &Instruction| {
            let tags = instruction.kind.is_access().then(|| alias_tags.next());
            tags.flatten().unwrap_or_default()
        };
        let tags: Vec<Vec<_>> = (function.blocks.iter())
            .map(|block| block.instructions.iter().map(&mut tags_of).collect())
            .collect();
        let schedule = Schedule::of(function);
        self.is_reducible = schedule.is_reducible;
        let mut pending = BTreeMap::from([((0, 0), (BlockId(0), self.guard))]);
        let mut arriving: HashMap<ValueId, Vec<Lane>> = HashMap::new();
        let mut visits = vec![0; function.blocks.len()];
        let mut has_run = vec![false; function.blocks.len()];
        let mut result = None;
        let (mut steps, entered) = (0, self.guard);
        while let Some((_, (id, guard))) = pending.pop_first() {
            let (block, guard) = (&function.blocks[id.index()], self.wave.settled(guard));
            let is_repeat = std::mem::replace(&mut has_run[id.index()], true);
            let first_effect = self.meaning.effects.len();
            let weight = if has_swap(block) {
                MOST_SYMBOLIC_VISITS / MOST_SWAPS
            } else {
                1
            };
            visits[id.index()] += weight * u32::from(guard != entered);
            steps += 1;
            if self.wave.is_guided() {
                if g.size() > MOST_TERMS_IN_A_LAUNCH || steps > MOST_BLOCK_STEPS {
                    return self.unsupported("a work-item that runs for this long");
                }
            } else if visits[id.index()] > MOST_SYMBOLIC_VISITS
                || steps > MOST_BLOCK_STEPS
                || self.wave.cuts_loop_short(visits[id.index()], true)
            {
                // One caveat stands for every block that meets the limit.
                let earlier = caveat::unroll_limit(g, &self.meaning.caveats);
                (self.meaning.caveats).retain(|it| it.kind != CaveatKind::UnrollLimit);
                (self.meaning.caveats).push(Caveat::unroll_limit(g.or(earlier, guard)));
                continue;
            }
            self.guard = guard;
            let first_event = self.meaning.events.len();
            for (instruction, tags) in block.instructions.iter().zip(&tags[id.index()]) {
                self.tags.clone_from(tags);
                (self.line, self.fpmath) = (instruction.line, instruction.fpmath);
                self.flags = instruction.fast_math | function_flags;
                let name = instruction
                    .result
                    .map_or("", |id| &function.values[id.index()].name);
                self.meaning.freedoms.enter(name, self.line);
                let arrived = instruction.result.and_then(|id| arriving.remove(&id));
                self.in_whole_wave = instruction
                    .result
                    .is_some_and(|id| self.whole_wave.contains(&id));
                let mut lanes = self.execute(instruction, arrived)?;
                if self.in_whole_wave {
                    self.poison_idle_lanes(instruction, &mut lanes)?;
                }
                if self.meaning.undefs.is_exhausted() {
                    return self.unsupported("this many uses of values computed from `undef`");
                }
                self.meaning.memory.check_limit(self.line)?;
                if self.meaning.effects.len() > MOST_ACCESSES {
                    return self.unsupported(format!("more than {MOST_ACCESSES} memory accesses"));
                }
                if let Some(id) = instruction.result {
                    self.define(id, lanes);
                }
            }
            // A launch has every access on its tape, and needs the effects only to check attributes.
            if is_repeat && self.wave.is_guided() {
                self.meaning.effects.truncate(first_effect);
            }
            self.line = block.terminator_line;
            self.meaning.freedoms.enter(&block.name, self.line);
            let mut events = self.meaning.events[first_event..].iter();
            if block.terminator == Terminator::Unreachable
                && events.any(|it| it.callee_access().is_some())
            {
                return self.unsupported("a call that does not return");
            }
            if let Terminator::Ret(value) = &block.terminator {
                let lanes = value
                    .iter()
                    .try_fold(Vec::new(), |_, value| self.escaping(value))?;
                let lanes = self.constrain(lanes, &function.return_type, &function.return_attrs);
                self.returns = g.or(self.returns, guard);
                result = Some(self.merge(&function.return_type, guard, lanes, result));
            }
            for (target, taken) in self.edges(&block.terminator)? {
                let is_plain_loop = block.terminator.successors().contains(&id);
                if !is_plain_loop
                    && schedule.leaves_loop(id.index(), target.index())
                    && !self.wave.is_uniform(taken)
                {
                    visits[id.index()] += MOST_SYMBOLIC_VISITS / MOST_DIVERGENT_TRIPS - 1;
                }
                let taken = self.wave.settled(g.and(guard, taken));
                let is_idle = self.wave.is_guided() && {
                    let present = g.and(self.wave.entered, taken);
                    match schedule.goes_back(id.index(), target.index()) {
                        true => self.wave.repeats(present) == Some(false),
                        false => g.value(self.wave.unless_never(present)) == Some(0),
                    }
                };
                if is_idle || g.value(taken) == Some(0) {
                    continue;
                }
                let (_, reached) = pending
                    .entry(schedule.turn(id.index(), target.index()))
                    .or_insert((target, g.bool(false)));
                *reached = g.or(*reached, taken);
                for phi in &function.blocks[target.index()].instructions {
                    let (InstructionKind::Phi(incoming), Some(value)) = (&phi.kind, phi.result)
                    else {
                        break;
                    };
                    let Some((operand, _)) = incoming.iter().find(|(_, from)| *from == id) else {
                        continue;
                    };
                    let lanes = self.read(operand)?;
                    let merged = self.merge(
                        function.value_type(value),
                        taken,
                        lanes,
                        arriving.remove(&value),
                    );
                    arriving.insert(value, merged);
                }
            }
        }
        let widths = leaf_widths(&function.return_type, function.line)?;
        Ok(result.unwrap_or_else(|| widths.iter().map(|&width| Lane::poison(g, width)).collect()))
    }

    /// Each successor, with the condition for going there.
    fn edges(&mut self, terminator: &Terminator) -> Result<Vec<(BlockId, Term)>, Unsupported> {
        let g = self.g;
        let mut tested = |operand| -> Result<Term, Unsupported> {
            let lane = self.read(operand)?[0];
            let lane = self.definite(lane, "the condition of a branch");
            self.undefined_if(lane.poison);
            Ok(lane.bits)
        };
        Ok(match terminator {
            Terminator::Ret(_) => Vec::new(),
            Terminator::Br(target) => vec![(*target, g.bool(true))],
            Terminator::CondBr {
                condition,
                if_true,
                if_false,
            } => {
                let condition = tested(condition)?;
                vec![(*if_true, condition), (*if_false, g.not(condition))]
            }
            Terminator::Switch {
                value,
                default,
                cases,
            } => {
                let value = tested(value)?;
                let mut edges: Vec<_> = cases
                    .iter()
                    .map(|&(case, target)| (target, g.equals(value, case)))
                    .collect();
                edges.push((*default, g.not(g.any(edges.iter().map(|edge| edge.1)))));
                edges
            }
            Terminator::Unreachable => {
                self.undefined_if(g.bool(true));
                Vec::new()
            }
        })
    }

    /// `new` where `guard` holds, else `old`.
    fn merge(
        &mut self,
        ty: &Type,
        guard: Term,
        new: Vec<Lane>,
        old: Option<Vec<Lane>>,
    ) -> Vec<Lane> {
        let Some(old) = old else { return new };
        if self.g.value(guard) == Some(1) {
            return new;
        }
        let lanes = new.into_iter().zip(old).zip(scalar_types(ty));
        let merge = |((mut new, mut old), leaf): ((Lane, Lane), Type)| {
            if new.origin != old.origin {
                (new, old) = (self.drawn(new), self.drawn(old));
            }
            new.or_else(self.g, &leaf, guard, old)
        };
        lanes.map(merge).collect()
    }

    fn define(&mut self, id: ValueId, lanes: Vec<Lane>) {
        let function = self.function;
        let value = &function.values[id.index()];
        let traced = lanes
            .iter()
            .zip(scalar_types(&value.ty))
            .map(|(lane, leaf)| Traced {
                bits: lane.bits,
                format: format_of(&leaf),
                poison: lane.poison,
            });
        let name = format!("%{}", value.name);
        self.meaning.trace.push(TraceEntry {
            line: self.line,
            value: Some(id),
            name,
            guard: self.guard,
            lanes: traced.collect(),
        });
        // A path that left the loop earlier keeps the value that it left with.
        let earlier = self.values[id.index()]
            .take()
            .filter(|_| !self.in_whole_wave);
        match earlier {
            Some(_) => self.latest.insert(id, (self.guard, lanes.clone())),
            None => self.latest.remove(&id),
        };
        // That value may have been used already, unless the only use is still to come.
        self.used[id.index()] &= self.use_counts[id.index()] > 1;
        self.values[id.index()] = Some(self.merge(&value.ty, self.guard, lanes, earlier));
    }
}
