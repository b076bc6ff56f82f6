//! What an IR function means: its results and stores as terms over inputs and choices.

mod access;
mod amdgcn;
mod arithmetic;
mod assembly;
mod contraction;
mod effect;
mod float;
mod flow;
mod inexact;
mod instruction;
mod integer;
mod intrinsic;
mod pointer;
mod undef;
mod value;

use negzero_ir::{Constant, FastMath, Function, Operand, Type, ValueAttrs, ValueId};
use negzero_term::{Format, Graph, Term};
use rustc_hash::FxHashMap;

pub(crate) use effect::{Effect, EffectKind};
pub use value::format_of;
pub(crate) use value::{Lane, Origin, regroup};

use crate::caveat::Caveat;
use crate::freedom::Freedoms;
use crate::kernel::KernelInputs;
use crate::memory::Memory;
use crate::{Bound, Rule, TraceEntry, Unsupported};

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
    /// Where a loop meets the unroll limit.
    pub caveats: Vec<Caveat>,
    /// Where accesses overlap that `noalias` or alias metadata may forbid to.
    pub overlap: Term,
    /// Whether a value that is computed from `undef` has several uses, which may see it differently.
    pub shares_undef: bool,
    pub freedoms: Freedoms,
    pub approximations: Vec<(Term, Bound)>,
    pub formats: Vec<Format>,
    pub trace: Vec<TraceEntry>,
}

struct Interpreter<'a> {
    g: &'a Graph,
    function: &'a Function,
    dialect: Dialect,
    kernel: &'a KernelInputs,
    meaning: Meaning,
    values: Vec<Option<Vec<Lane>>>,
    frame_top: u64,
    /// Where the floats came from that have been stored, cast to bits or widened.
    origins: FxHashMap<(Term, Format), Origin>,
    /// The unspecified bits that stores have put above odd-sized integers.
    paddings: Vec<Term>,
    /// The results of the instructions that used an `undef`, and whether the current one has.
    from_undef: Vec<ValueId>,
    has_read_undef: bool,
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
    kernel: &KernelInputs,
    freedoms: Freedoms,
) -> Result<Meaning, Unsupported> {
    let meaning = Meaning {
        result: Vec::new(),
        memory: Memory::default(),
        effects: Vec::new(),
        undefined: g.bool(false),
        caveats: Vec::new(),
        overlap: g.bool(false),
        shares_undef: false,
        freedoms,
        approximations: Vec::new(),
        formats: Vec::new(),
        trace: Vec::new(),
    };
    let mut interpreter = Interpreter {
        g,
        function,
        dialect,
        kernel,
        meaning,
        values: vec![None; function.values.len()],
        frame_top: pointer::FRAME_BASE,
        origins: FxHashMap::default(),
        paddings: Vec::new(),
        from_undef: Vec::new(),
        has_read_undef: false,
        guard: g.bool(true),
        line: function.line,
        flags: FastMath::empty(),
        fpmath: None,
    };
    interpreter.bind(arguments);
    interpreter.run()?;
    interpreter.restrict_accesses();
    interpreter.meaning.shares_undef = undef::is_shared(function, interpreter.from_undef);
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
            self.has_read_undef = true;
        }
        Ok(lanes)
    }

    /// An operand whose very bits are seen: it is stored, returned or taken as an integer.
    fn escaping(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let mut lanes = self.read(operand)?;
        if lanes
            .iter()
            .any(|lane| matches!(lane.origin, Origin::Frame(_)))
        {
            return self.unsupported("the address of an `alloca` used as a value");
        }
        for (lane, leaf) in lanes
            .iter_mut()
            .zip(self.function.operand_type(operand).leaves())
        {
            let Some(format) = format_of(&leaf) else {
                continue;
            };
            if format.width() == 16 && self.dialect.widens_halves {
                let quiet = g.quieted(format, lane.bits);
                lane.bits = (self.meaning.freedoms).either(g, Rule::Quieting, lane.bits, quiet);
            }
            self.remember_origin(format, *lane, lane.bits);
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
                    g.or(null, pointer::misaligned(g, bits, attrs.align.unwrap_or(1)))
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
