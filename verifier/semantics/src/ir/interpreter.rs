//! The interpreter's state, and how instructions read their operands.
//!
//! An operand can be moved, used or exposed bit for bit. A move keeps an `undef` open, a use picks
//! a value for it, and exposing a value also refuses the address of an `alloca`, which the machine
//! code is free to put elsewhere.

use std::collections::BTreeMap;
use std::ops::Range;

use negzero_ir::{Constant, FastMath, Function, Operand, Type, ValueAttrs, ValueId};
use negzero_term::{Format, Graph, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::meaning::Meaning;
use super::value::{Lane, Origin, misaligned};
use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::kernel::KernelInputs;
use crate::types::{format_of, leaf_widths};
use crate::wave::Wave;
use crate::{Rule, Unsupported};

/// The state of one symbolic run. Each sibling module adds the methods for its instructions.
pub(super) struct Interpreter<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    /// The values that all lanes compute, active or not, and whether the current one is among them.
    pub whole_wave: FxHashSet<ValueId>,
    pub in_whole_wave: bool,
    /// Whether each loop has one entry. Only then is it defined which lanes run together.
    pub is_reducible: bool,
    pub function: &'a Function,
    pub dialect: Dialect,
    pub denormals: DenormalMode<'a>,
    pub kernel: &'a KernelInputs,
    pub meaning: Meaning,
    pub values: Vec<Option<Vec<Lane>>>,
    pub frame_top: u64,
    /// Where the floats came from that have been stored, cast to bits or widened.
    pub origins: FxHashMap<(Term, Format), Origin>,
    /// For the result of each `canonicalize`, its operand.
    pub canonicalized: FxHashMap<Term, Term>,
    /// The unspecified bits that stores have put above odd-sized integers.
    pub paddings: Vec<Term>,
    /// For each value, whether it has had its first use, and how many uses it has in the text.
    pub used: Vec<bool>,
    pub use_counts: Vec<u32>,
    /// The operands of the markers that start a lifetime.
    pub started: Vec<ValueId>,
    /// Where the `alloca` at each address is dead. One without markers is not listed.
    pub dead: BTreeMap<u64, Term>,
    /// The pointers that were cast from the constant address space.
    pub constant_pointers: FxHashSet<ValueId>,
    /// Whether the function has returned.
    pub returns: Term,
    /// The current instruction's alias metadata.
    pub tags: Vec<&'a str>,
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
            let lanes = self.constrain_value(lanes, Some(param.value), ty, &param.attrs);
            self.values[param.value.index()] = Some(lanes);
        }
    }

    /// An operand that is only moved, so that an `undef` in it stays open.
    pub(super) fn peek(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
        self.peek_part(operand, 0..usize::MAX)
    }

    /// The same for some of its scalars. Those past the end are left out.
    pub(super) fn peek_part(
        &mut self,
        operand: &Operand,
        part: Range<usize>,
    ) -> Result<Vec<Lane>, Unsupported> {
        let mut lanes = self.lookup(operand)?;
        lanes.truncate(part.end);
        lanes.drain(..part.start.min(lanes.len()));
        let is_used = |id: ValueId| std::mem::replace(&mut self.used[id.index()], true);
        Ok(match operand.as_value().is_some_and(is_used) {
            true => self.used_again(lanes),
            false => lanes,
        })
    }

    /// An operand as it was defined.
    pub(super) fn lookup(&self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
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
        let lanes = self.peek(operand)?.into_iter();
        Ok(lanes.map(|lane| self.drawn(lane)).collect())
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
        lanes: Vec<Lane>,
        ty: &Type,
        attrs: &ValueAttrs,
    ) -> Vec<Lane> {
        self.constrain_value(lanes, None, ty, attrs)
    }

    /// The same for a value that may have further promises.
    pub(super) fn constrain_value(
        &mut self,
        mut lanes: Vec<Lane>,
        id: Option<ValueId>,
        ty: &Type,
        attrs: &ValueAttrs,
    ) -> Vec<Lane> {
        let promises = id
            .filter(|_| ty.is_ptr())
            .map(|id| self.function.promises(id));
        let promises = promises.unwrap_or_default();
        let pointees = [&attrs.sret, &attrs.byref].into_iter().flatten();
        let size = attrs
            .dereferenceable
            .max(pointees.map(Type::store_size).max());
        let size = size.filter(|_| ty.is_ptr());
        let is_dereferenceable = attrs
            .dereferenceable
            .or(promises.dereferenceable_or_null)
            .is_some();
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
            if attrs.noundef || is_dereferenceable {
                *lane = self.definite(*lane, "a `noundef` value");
                self.undefined_if(lane.poison);
            }
            if let Some(size) = size {
                let is_invalid = g.bool(size > 0 && self.null_is_invalid(ty));
                self.undefined_if(g.and(is_invalid, g.equals(lane.bits, 0)));
                self.promise_region(*lane, size, g.bool(true), promises.writable);
            }
            if let Some(size) = promises.dereferenceable_or_null {
                let is_set = g.not(g.equals(lane.bits, 0));
                self.promise_region(*lane, size, is_set, promises.writable);
            }
        }
        lanes
    }
}
