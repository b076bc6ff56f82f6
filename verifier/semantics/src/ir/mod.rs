//! What an IR function means: its results and stores as terms over inputs and choices.
//!
//! Blocks run one after another, each under the condition that control reaches it. Loops are
//! unrolled while that condition is not plainly false, up to a bound.

mod access;
mod amdgcn;
mod float;
mod inexact;
mod instruction;
mod integer;
mod intrinsic;
mod value;

use std::collections::{BTreeMap, HashMap};

use negzero_ir::{
    BlockId, Constant, FastMath, Function, InstructionKind, Operand, Terminator, Type, ValueAttrs,
    ValueId,
};
use negzero_term::{Format, Graph, Term};

pub(crate) use access::{Effect, EffectKind};
pub use value::format_of;
pub(crate) use value::{Lane, Origin, regroup};

use crate::freedom::Freedoms;
use crate::memory::Memory;
use crate::{Bound, Rule, Step, Traced, Unsupported};

/// How often a block is run under a condition that depends on the input.
const MOST_SYMBOLIC_VISITS: u32 = 64;
/// How many blocks are run in all.
const MOST_BLOCK_STEPS: u32 = 100_000;

/// What the meaning of a function depends on, besides its text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    /// The major version of LLVM whose rules apply, if it is known.
    pub llvm: Option<u32>,
    /// 16-bit floats travel as f32, through conversions that quiet a signalling NaN.
    pub widens_halves: bool,
    /// The hardware's sine and cosine take at most 256 turns.
    pub limited_angles: bool,
    /// `v_fract` is gfx6's.
    pub faulty_fract: bool,
    /// Nobody has measured whether `v_med3` tells the zeros apart.
    pub unconfirmed_median: bool,
}

/// Everything that a function does.
#[derive(Debug)]
pub(crate) struct Meaning {
    pub result: Vec<Lane>,
    pub memory: Memory,
    /// Loads, stores and inline assembly, in order.
    pub effects: Vec<Effect>,
    pub undefined: Term,
    pub unfinished: Term,
    pub freedoms: Freedoms,
    pub approximations: Vec<(Term, Bound)>,
    pub formats: Vec<Format>,
    pub trace: Vec<Step>,
}

struct Interpreter<'a> {
    g: &'a Graph,
    function: &'a Function,
    dialect: Dialect,
    meaning: Meaning,
    values: Vec<Option<Vec<Lane>>>,
    frame_top: u64,
    allocations: Vec<std::ops::Range<u64>>,
    /// Whether control reaches the current block.
    guard: Term,
    /// The current instruction's line, and its flags together with the function's.
    line: u32,
    flags: FastMath,
    fpmath: Option<f32>,
}

/// Runs `function` on `arguments`.
pub(crate) fn interpret(
    g: &Graph,
    function: &Function,
    dialect: Dialect,
    arguments: &[Vec<Term>],
    freedoms: Freedoms,
) -> Result<Meaning, Unsupported> {
    let meaning = Meaning {
        result: Vec::new(),
        memory: Memory::default(),
        effects: Vec::new(),
        undefined: g.bool(false),
        unfinished: g.bool(false),
        freedoms,
        approximations: Vec::new(),
        formats: Vec::new(),
        trace: Vec::new(),
    };
    let mut interpreter = Interpreter {
        g,
        function,
        dialect,
        meaning,
        values: vec![None; function.values.len()],
        frame_top: access::FRAME_BASE,
        allocations: Vec::new(),
        guard: g.bool(true),
        line: function.line,
        flags: FastMath::empty(),
        fpmath: None,
    };
    interpreter.bind(arguments);
    interpreter.run()?;
    interpreter.forbid_overlaps();
    Ok(interpreter.meaning)
}

/// The widths of a type's scalars, if terms can hold them.
pub(crate) fn leaf_widths(ty: &Type, line: u32) -> Result<Vec<u32>, Unsupported> {
    let width = |leaf: Type| match leaf.bits() {
        bits @ 1..=64 => Ok(bits),
        _ => Err(Unsupported::new(
            format!("the type `{leaf}`, which is wider than 64 bits"),
            line,
        )),
    };
    ty.leaves().into_iter().map(width).collect()
}

impl Interpreter<'_> {
    fn unsupported<T>(&self, construct: impl Into<String>) -> Result<T, Unsupported> {
        Err(Unsupported::new(construct, self.line))
    }

    fn undefined_if(&mut self, condition: Term) {
        self.meaning.undefined = self
            .g
            .or(self.meaning.undefined, self.g.and(self.guard, condition));
    }

    fn bind(&mut self, arguments: &[Vec<Term>]) {
        let g = self.g;
        for (position, (param, leaves)) in self.function.params.iter().zip(arguments).enumerate() {
            let ty = self.function.value_type(param.value);
            let origin = if ty.is_ptr() {
                Origin::Parameter(position)
            } else {
                Origin::Plain
            };
            let lanes = leaves
                .iter()
                .map(|&bits| Lane {
                    origin,
                    ..Lane::defined(g, bits)
                })
                .collect();
            self.values[param.value.index()] = Some(self.constrain(lanes, ty, &param.attrs));
        }
    }

    fn run(&mut self) -> Result<(), Unsupported> {
        let (g, function) = (self.g, self.function);
        let function_flags = function.attrs.fast_math();
        let mut position = vec![0; function.blocks.len()];
        for (at, block) in function.reverse_post_order().into_iter().enumerate() {
            position[block.index()] = at;
        }
        let mut pending = BTreeMap::from([(position[0], (BlockId(0), g.bool(true)))]);
        let mut arriving: HashMap<ValueId, Vec<Lane>> = HashMap::new();
        let mut visits = vec![0; function.blocks.len()];
        let mut result = None;
        let mut steps = 0;
        while let Some((_, (id, guard))) = pending.pop_first() {
            visits[id.index()] += u32::from(g.value(guard).is_none());
            steps += 1;
            if visits[id.index()] > MOST_SYMBOLIC_VISITS || steps > MOST_BLOCK_STEPS {
                self.meaning.unfinished = g.or(self.meaning.unfinished, guard);
                continue;
            }
            self.guard = guard;
            let block = &function.blocks[id.index()];
            for instruction in &block.instructions {
                (self.line, self.fpmath) = (instruction.line, instruction.fpmath);
                self.flags = instruction.fast_math | function_flags;
                let name = instruction
                    .result
                    .map_or("", |id| &function.values[id.index()].name);
                self.meaning.freedoms.enter(name, self.line);
                let arrived = instruction.result.and_then(|id| arriving.remove(&id));
                let lanes = self.execute(instruction, arrived)?;
                if let Some(id) = instruction.result {
                    self.define(id, lanes);
                }
            }
            self.line = block.terminator_line;
            self.meaning.freedoms.enter(&block.name, self.line);
            if let Terminator::Ret(value) = &block.terminator {
                let lanes = value
                    .iter()
                    .try_fold(Vec::new(), |_, value| self.escaping(value))?;
                let lanes = self.constrain(lanes, &function.return_type, &function.return_attrs);
                result = Some(self.merge(&function.return_type, guard, lanes, result));
            }
            for (target, taken) in self.edges(&block.terminator)? {
                let taken = g.and(guard, taken);
                if g.value(taken) == Some(0) {
                    continue;
                }
                let (_, reached) = pending
                    .entry(position[target.index()])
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
        self.meaning.result =
            result.unwrap_or_else(|| widths.iter().map(|&width| Lane::poison(g, width)).collect());
        Ok(())
    }

    /// Each successor, with the condition for going there.
    fn edges(&mut self, terminator: &Terminator) -> Result<Vec<(BlockId, Term)>, Unsupported> {
        let g = self.g;
        let mut tested = |operand| -> Result<Term, Unsupported> {
            let lane = self.read(operand)?[0];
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
    fn merge(&self, ty: &Type, guard: Term, new: Vec<Lane>, old: Option<Vec<Lane>>) -> Vec<Lane> {
        let Some(old) = old else { return new };
        let lanes = new.iter().zip(old).zip(ty.leaves());
        lanes
            .map(|((new, old), leaf)| new.or_else(self.g, &leaf, guard, old))
            .collect()
    }

    fn define(&mut self, id: ValueId, lanes: Vec<Lane>) {
        let value = &self.function.values[id.index()];
        let traced = lanes
            .iter()
            .zip(value.ty.leaves())
            .map(|(lane, leaf)| Traced {
                bits: lane.bits,
                format: format_of(&leaf),
                poison: lane.poison,
            });
        let name = format!("%{}", value.name);
        self.meaning.trace.push(Step {
            line: self.line,
            value: Some(id),
            name,
            guard: self.guard,
            lanes: traced.collect(),
        });
        // A path that left the loop earlier keeps the value that it left with.
        let earlier = self.values[id.index()].take();
        self.values[id.index()] = Some(self.merge(&value.ty, self.guard, lanes, earlier));
    }

    /// An operand that is only moved, so that an `undef` in it stays open.
    fn peek(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let constant = match operand {
            Operand::Constant(constant) => constant,
            Operand::Value(id) => {
                let known = self.values[id.index()].clone();
                return known.map_or_else(
                    || self.unsupported("a value that is used before it is defined"),
                    Ok,
                );
            }
        };
        let widths = leaf_widths(&constant.ty(), self.line)?;
        let lane = |(leaf, width): (Constant, u32)| match leaf {
            Constant::Poison(_) => Lane::poison(g, width),
            Constant::Undef(_) => Lane {
                origin: Origin::Undef,
                ..Lane::defined(g, g.constant(width, 0))
            },
            _ => Lane::defined(g, g.constant(width, leaf.bits().unwrap_or_default())),
        };
        Ok(constant
            .leaves()
            .into_iter()
            .zip(widths)
            .map(lane)
            .collect())
    }

    /// An operand that is used.
    fn read(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
        let mut lanes = self.peek(operand)?;
        for lane in lanes.iter_mut().filter(|lane| lane.origin == Origin::Undef) {
            let bits = self
                .meaning
                .freedoms
                .bits(self.g, Rule::Undef, self.g.width(lane.bits));
            *lane = Lane::new(bits, lane.poison);
        }
        Ok(lanes)
    }

    /// An operand whose very bits are seen: it is stored, returned or taken as an integer.
    fn escaping(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let mut lanes = self.read(operand)?;
        if lanes.iter().any(|lane| lane.origin == Origin::Frame) {
            return self.unsupported("the address of an `alloca` used as a value");
        }
        for (lane, leaf) in lanes
            .iter_mut()
            .zip(self.function.operand_type(operand).leaves())
        {
            if let Some(format) =
                format_of(&leaf).filter(|format| format.width() == 16 && self.dialect.widens_halves)
            {
                lane.bits = self.meaning.freedoms.either(
                    g,
                    Rule::Quieting,
                    lane.bits,
                    g.quieted(format, lane.bits),
                );
            }
        }
        Ok(lanes)
    }

    /// Applies what attributes or metadata say of a value.
    fn constrain(&mut self, mut lanes: Vec<Lane>, ty: &Type, attrs: &ValueAttrs) -> Vec<Lane> {
        let g = self.g;
        for (lane, leaf) in lanes.iter_mut().zip(ty.leaves()) {
            let (bits, width) = (lane.bits, leaf.bits());
            let excluded = match (&leaf, format_of(&leaf)) {
                (_, Some(_)) if attrs.nofpclass.is_empty() => g.bool(false),
                (_, Some(format)) => {
                    g.in_classes(format, bits, g.constant(10, attrs.nofpclass.bits().into()))
                }
                (Type::Ptr(_), _) => {
                    let null = g.and(g.bool(attrs.nonnull), g.equals(bits, 0));
                    g.or(null, access::misaligned(g, bits, attrs.align.unwrap_or(1)))
                }
                _ if attrs.ranges.is_empty() => g.bool(false),
                _ => g.not(g.any(attrs.ranges.iter().map(|range| {
                    let length = g.constant(width, range.end.wrapping_sub(range.start));
                    g.ult(g.sub(bits, g.constant(width, range.start)), length)
                }))),
            };
            *lane = lane.poisoned_if(g, excluded);
            if attrs.noundef {
                self.undefined_if(lane.poison);
            }
        }
        lanes
    }
}
