//! The interpreter's state, and how instructions read their operands.
//!
//! An operand can be moved, used or exposed bit for bit. A move keeps an `undef` open, a use picks
//! a value for it, and exposing a value also refuses the address of an `alloca`, which the machine
//! code is free to put elsewhere.

use negzero_ir::{Constant, FastMath, Function, Operand, Type, ValueAttrs, ValueId};
use negzero_term::{Format, Graph, Term};
use rustc_hash::FxHashMap;

use super::meaning::Meaning;
use super::value::{Lane, Origin, misaligned};
use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::kernel::KernelInputs;
use crate::types::{format_of, leaf_widths};
use crate::{Rule, Unsupported};

/// The state of one symbolic run. Each sibling module adds the methods for its instructions.
pub(super) struct Interpreter<'a> {
    pub g: &'a Graph,
    pub function: &'a Function,
    pub dialect: Dialect,
    pub denormals: DenormalMode<'a>,
    pub kernel: &'a KernelInputs,
    pub meaning: Meaning,
    pub values: Vec<Option<Vec<Lane>>>,
    pub frame_top: u64,
    /// Where the floats came from that have been stored, cast to bits or widened.
    pub origins: FxHashMap<(Term, Format), Origin>,
    /// The unspecified bits that stores have put above odd-sized integers.
    pub paddings: Vec<Term>,
    /// The results of the instructions that used an `undef`, and whether the current one has.
    pub from_undef: Vec<ValueId>,
    pub has_read_undef: bool,
    /// Whether control reaches the current block.
    pub guard: Term,
    /// The current instruction's line, and its flags together with the function's.
    pub line: u32,
    pub flags: FastMath,
    pub fpmath: Option<f32>,
}

impl Interpreter<'_> {
    pub(super) fn unsupported<T>(&self, construct: impl Into<String>) -> Result<T, Unsupported> {
        Err(Unsupported::new(construct, self.line))
    }

    pub(super) fn undefined_if(&mut self, condition: Term) {
        self.meaning.undefined = self
            .g
            .or(self.meaning.undefined, self.g.and(self.guard, condition));
    }

    pub(super) fn bind(&mut self, arguments: &[Vec<Term>]) {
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
    pub(super) fn peek(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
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
    pub(super) fn read(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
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
    pub(super) fn escaping(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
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
    pub(super) fn constrain(
        &mut self,
        mut lanes: Vec<Lane>,
        ty: &Type,
        attrs: &ValueAttrs,
    ) -> Vec<Lane> {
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
                    g.or(null, misaligned(g, bits, attrs.align.unwrap_or(1)))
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
