//! The interpreter's state, and how instructions read their operands.
//!
//! An operand can be moved, used or exposed bit for bit. A move keeps an `undef` open, a use picks
//! a value for it, and exposing a value also refuses the address of an `alloca`, which the machine
//! code is free to put elsewhere.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use negzero_ir::{Constant, FastMath, Function, Operand, Type, ValueAttrs, ValueId};
use negzero_term::{Format, Graph, Op, Term};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::meaning::Meaning;
use super::value::{Lane, Origin, any_poison, misaligned};
use crate::address::Part;
use crate::caveat::Caveat;
use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::kernel::KernelInputs;
use crate::launch::{Action, Reach, Recorder, Side};
use crate::surroundings::Surroundings;
use crate::types::{format_of, is_wide, leaf_widths, scalar_types};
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
    pub surroundings: &'a Surroundings,
    pub meaning: Meaning,
    pub values: Vec<Option<Vec<Lane>>>,
    /// For a value in a loop, the last trip's guard and result. Inside that trip it is all that
    /// the value can be, and the code computes the same term.
    pub latest: FxHashMap<ValueId, (Term, Vec<Lane>)>,
    pub frame_top: u64,
    /// Where the floats came from that have been stored, cast to bits or widened.
    pub origins: FxHashMap<(Term, Format), Origin>,
    /// The contracted sums of a product of 16-bit floats. LLVM makes a dot product of two in a row.
    pub dot_steps: Vec<Term>,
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
    /// In a launch, the `alloca` behind each pointer that has been stored on the stack.
    pub stored_frames: FxHashMap<Term, Origin>,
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
    /// Whether it is a constrained intrinsic.
    pub is_constrained: bool,
}

impl<'a> Interpreter<'a> {
    pub(super) fn unsupported<T>(&self, construct: impl Into<String>) -> Result<T, Unsupported> {
        Err(Unsupported::new(construct, self.line))
    }

    /// What records an operation of this instruction where `guard` holds, in a launch.
    pub(super) fn recorder(&self, guard: Term) -> Option<Recorder<'a>> {
        let (tape, present) = (
            self.surroundings.tape.as_ref()?,
            self.g.and(self.wave.entered, guard),
        );
        Some(tape.recorder((self.g, self.wave), Side::Ir, present, self.line))
    }

    /// The same for an access to a part, with what the current instruction promises of it.
    pub(super) fn access_recorder(&self, part: &Part) -> Option<(Recorder<'a>, Reach)> {
        self.surroundings.tape_for(part.address.space)?;
        let reach = Reach {
            tags: if self.tags.is_empty() {
                0
            } else {
                FxBuildHasher.hash_one(&self.tags)
            },
            ..Reach::plain(part.address, part.size)
        };
        Some((self.recorder(self.g.and(self.guard, part.applies))?, reach))
    }

    pub(super) fn undefined_if(&mut self, condition: Term) {
        if let Some(recorder) = self.recorder(self.g.and(self.guard, condition)) {
            return recorder.push(Action::Undefined);
        }
        self.meaning.undefined = self
            .g
            .or(self.meaning.undefined, self.g.and(self.guard, condition));
    }

    pub(super) fn bind(&mut self, arguments: Vec<Vec<Lane>>) -> Result<(), Unsupported> {
        for (param, mut lanes) in self.function.params.iter().zip(arguments) {
            let ty = self.function.value_type(param.value);
            if let Some(copied) = &param.attrs.byval {
                lanes = self.copy_to_frame(lanes[0], ty, copied, param.attrs.align)?;
            }
            let lanes = self.constrain_value(lanes, Some(param.value), ty, &param.attrs);
            self.values[param.value.index()] = Some(lanes);
        }
        Ok(())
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
                let latest = self.latest.get(id);
                if let Some((_, lanes)) = latest.filter(|it| plainly_implies(g, self.guard, it.0)) {
                    return Ok(lanes.clone());
                }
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
        // The high part of a wide constant is zero, unless the whole is `undef` or poison.
        let limbs = |leaf: Constant| {
            let high = is_wide(&leaf.ty())
                .then(|| leaf.bits().map_or(leaf.clone(), |_| Constant::Int(1, 0)));
            [leaf].into_iter().chain(high)
        };
        Ok(constant
            .leaves()
            .into_iter()
            .flat_map(limbs)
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
            .zip(scalar_types(&self.function.operand_type(operand)))
        {
            self.meaning.sees_local_addresses |=
                matches!(lane.origin, Origin::Global(object) if g.width(object.start) == 32);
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
        let g = self.g;
        if is_wide(ty) {
            if !attrs.ranges.is_empty() {
                let reason = format!("the range of an `{ty}` is not modelled");
                (self.meaning.caveats).push(Caveat::blocks_all_counterexamples(g, &reason));
            }
            self.undefined_if(g.and(g.bool(attrs.noundef), any_poison(g, &lanes)));
            return lanes;
        }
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
        for (lane, leaf) in lanes.iter_mut().zip(scalar_types(ty)) {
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
                self.promise_region((*lane, ty), size, g.bool(true), promises.writable);
            }
            if let Some(size) = promises.dereferenceable_or_null {
                let is_set = g.not(g.equals(lane.bits, 0));
                self.promise_region((*lane, ty), size, is_set, promises.writable);
            }
        }
        lanes
    }
}

/// Whether `conclusion` is among the last few conditions that narrowed `guard`.
fn plainly_implies(g: &Graph, guard: Term, conclusion: Term) -> bool {
    fn within(g: &Graph, guard: Term, conclusion: Term, depth: u32) -> bool {
        let node = g.node(guard);
        let implies = |&operand: &Term| depth > 0 && within(g, operand, conclusion, depth - 1);
        guard == conclusion
            || match node.op {
                Op::And => node.operands().iter().any(implies),
                Op::Or => node.operands().iter().all(implies),
                _ => false,
            }
    }
    within(g, guard, conclusion, 6)
}
