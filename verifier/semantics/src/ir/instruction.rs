//! From an instruction to the operation on each of its scalars; and the moves between scalars.
//!
//! A vector or an aggregate is a flat list of scalars. So most instructions apply one scalar
//! operation at each position, and those that insert, extract or shuffle only rearrange the list.

use negzero_ir::{CastOp, Instruction, InstructionKind, IntFlags, Operand, Type};
use negzero_term::Term;

use super::integer;
use super::interpreter::Interpreter;
use super::value::{Lane, regroup};
use crate::types::{format_of, leaf_widths, scalar_types};
use crate::{Rule, Unsupported};

impl Interpreter<'_> {
    /// The instruction's result. `arrived` is what the edges brought to a `phi`.
    pub(super) fn execute(
        &mut self,
        instruction: &Instruction,
        arrived: Option<Vec<Lane>>,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let ty = self.function.result_type(instruction);
        let widths = leaf_widths(ty, self.line)?;
        let (format, int_flags) = (format_of(ty), instruction.int_flags);
        self.follow_constant_pointer(instruction);
        if let Some((pointer, starts)) = instruction.kind.lifetime_marker() {
            return self.mark_lifetime(pointer, starts);
        }
        if let Some(lanes) = self.wide_operation(instruction)? {
            return Ok(lanes);
        }
        match &instruction.kind {
            InstructionKind::Binary { op, lhs, rhs } => {
                self.lanewise(&[lhs, rhs], |this, x| match format {
                    Some(format) => this.float_binary(*op, format, x[0], x[1]),
                    None => this.integer_binary(*op, int_flags, x[0], x[1]),
                })
            }
            InstructionKind::FNeg(value) => {
                let format = self.float_format(ty)?;
                self.lanewise(&[value], |this, x| this.fneg(format, x[0]))
            }
            InstructionKind::ICmp {
                predicate,
                lhs,
                rhs,
            } => {
                let (lhs, rhs) = (self.escaping(lhs)?, self.escaping(rhs)?);
                Ok(lhs
                    .into_iter()
                    .zip(rhs)
                    .map(|(a, b)| integer::compare(g, *predicate, int_flags, a, b))
                    .collect())
            }
            InstructionKind::FCmp {
                predicate,
                lhs,
                rhs,
            } => {
                let format = self.float_format(&self.function.operand_type(lhs))?;
                self.lanewise(&[lhs, rhs], |this, x| {
                    this.fcmp(*predicate, format, x[0], x[1])
                })
            }
            InstructionKind::Select {
                condition,
                if_true,
                if_false,
            } => {
                let mut leaves = scalar_types(ty).into_iter();
                self.lanewise(&[condition, if_true, if_false], |this, x| {
                    let leaf = leaves.next().unwrap_or(Type::Void);
                    this.moved(&leaf, x[1].or_else(g, &leaf, x[0].bits, x[2]))
                        .poisoned_if(g, x[0].poison)
                })
            }
            InstructionKind::Phi(_) => {
                let Some(lanes) = arrived else {
                    return self.unsupported("a `phi` with no value for an edge");
                };
                Ok(lanes
                    .into_iter()
                    .zip(scalar_types(ty))
                    .map(|(lane, leaf)| self.moved(&leaf, lane))
                    .collect())
            }
            InstructionKind::Cast { op, value } => self.cast(*op, int_flags, value, ty),
            InstructionKind::ExtractElement { vector, index } => {
                let (index, outside) =
                    self.index(index, self.function.operand_type(vector).lanes())?;
                if let Some(at) = g.value(index).map(|at| at.min(u32::MAX.into()) as usize) {
                    let lane = self.peek_part(vector, at..at + 1)?.pop();
                    let lane = lane.unwrap_or_else(|| Lane::poison(g, widths[0]));
                    return Ok(vec![lane.poisoned_if(g, outside)]);
                }
                let lanes = self.read(vector)?;
                let pick =
                    |rest, (lane, at): (&Lane, u64)| lane.or_else(g, ty, g.equals(index, at), rest);
                Ok(vec![
                    lanes
                        .iter()
                        .zip(0..)
                        .fold(lanes[0], pick)
                        .poisoned_if(g, outside),
                ])
            }
            InstructionKind::InsertElement {
                vector,
                element,
                index,
            } => {
                let (index, outside) = self.index(index, ty.lanes())?;
                let fetch = if g.value(index).is_some() {
                    Self::peek
                } else {
                    Self::read
                };
                let (lanes, element) = (fetch(self, vector)?, fetch(self, element)?[0]);
                let put = |(lane, at)| {
                    element
                        .or_else(g, ty, g.equals(index, at), lane)
                        .poisoned_if(g, outside)
                };
                Ok(lanes.into_iter().zip(0..).map(put).collect())
            }
            InstructionKind::ShuffleVector { lhs, rhs, mask } => {
                let both = [self.peek(lhs)?, self.peek(rhs)?].concat();
                let pick = |at: &Option<u32>| at.and_then(|at| both.get(at as usize).copied());
                Ok(mask
                    .iter()
                    .map(|at| pick(at).unwrap_or_else(|| Lane::poison(g, widths[0])))
                    .collect())
            }
            InstructionKind::ExtractValue { aggregate, indices } => {
                let first = self.first_leaf(aggregate, indices)?;
                self.peek_part(aggregate, first..first + widths.len())
            }
            InstructionKind::InsertValue {
                aggregate,
                element,
                indices,
            } => {
                let first = self.first_leaf(aggregate, indices)?;
                let (mut lanes, element) = (self.peek(aggregate)?, self.peek(element)?);
                lanes[first..][..element.len()].copy_from_slice(&element);
                Ok(lanes)
            }
            InstructionKind::Freeze(value) => {
                let lanes = self.fixed(value)?.into_iter().zip(scalar_types(ty));
                Ok(lanes.map(|(lane, leaf)| self.frozen(&leaf, lane)).collect())
            }
            InstructionKind::Load {
                pointer,
                align,
                volatile,
                invariant,
                attrs,
            } => {
                let lanes = self.load(pointer, ty, *align, *volatile, *invariant)?;
                Ok(self.constrain_value(lanes, instruction.result, ty, attrs))
            }
            InstructionKind::Store {
                value,
                pointer,
                align,
                volatile,
            } => self
                .store(value, pointer, *align, *volatile)
                .map(|()| Vec::new()),
            InstructionKind::GetElementPtr {
                element,
                pointer,
                indices,
            } => self.element_pointer(element, pointer, indices, int_flags),
            InstructionKind::Alloca { ty, align } => self.allocate(instruction.result, ty, *align),
            InstructionKind::Call {
                intrinsic,
                args,
                arg_attrs,
                return_attrs,
            } => {
                let lanes = self.call(*intrinsic, args, arg_attrs, ty)?;
                Ok(self.constrain_value(lanes, instruction.result, ty, return_attrs))
            }
            InstructionKind::InlineAsm {
                template,
                constraints,
                args,
                ..
            } => self.inline_asm(template, constraints, args, ty),
            InstructionKind::CallFunction { call, operands } => self.call_function(call, operands),
            InstructionKind::Address(global) => self.address_of(global),
            InstructionKind::Atomic { atomic, operands } => {
                self.atomic(atomic, operands, ty, self.is_used(instruction))
            }
            InstructionKind::Opaque { what, .. } => self.unlisted_call(instruction, what),
        }
    }

    pub(super) fn is_used(&self, instruction: &Instruction) -> bool {
        (instruction.result).is_some_and(|id| self.use_counts[id.index()] > 0)
    }

    pub(super) fn frozen(&mut self, ty: &Type, lane: Lane) -> Lane {
        let g = self.g;
        if g.value(lane.poison) == Some(0) {
            return lane;
        }
        let any = (self.meaning.freedoms).bits(g, Rule::Freeze, g.width(lane.bits));
        let frozen = Lane::defined(g, any).or_else(g, ty, lane.poison, lane);
        Lane {
            origin: frozen.origin,
            ..Lane::defined(g, frozen.bits)
        }
    }

    fn lanewise(
        &mut self,
        operands: &[&Operand],
        each: impl FnMut(&mut Self, &[Lane]) -> Lane,
    ) -> Result<Vec<Lane>, Unsupported> {
        let values = operands
            .iter()
            .map(|operand| self.read(operand))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(self.across(&values, each))
    }

    /// `each` on the values' scalars, position by position. A lone scalar serves every position.
    pub(super) fn across<T>(
        &mut self,
        values: &[Vec<Lane>],
        mut each: impl FnMut(&mut Self, &[Lane]) -> T,
    ) -> Vec<T> {
        let count = values.iter().map(Vec::len).max().unwrap_or(1);
        let column = |at: usize| {
            values
                .iter()
                .map(|lanes| lanes[at.min(lanes.len() - 1)])
                .collect::<Vec<_>>()
        };
        (0..count).map(|at| each(self, &column(at))).collect()
    }

    /// A lane index as 64 bits, and whether it is poison or past the end.
    fn index(&mut self, index: &Operand, lanes: u32) -> Result<(Term, Term), Unsupported> {
        let (g, index) = (self.g, self.read(index)?[0]);
        let wide = g.zext(index.bits, 64);
        Ok((
            wide,
            g.or(index.poison, g.ule(g.constant(64, lanes.into()), wide)),
        ))
    }

    fn first_leaf(&self, aggregate: &Operand, indices: &[u32]) -> Result<usize, Unsupported> {
        match self.function.operand_type(aggregate).member_at(indices) {
            Some((_, first)) => Ok(first),
            None => self.unsupported("an index outside its aggregate"),
        }
    }

    fn cast(
        &mut self,
        op: CastOp,
        flags: IntFlags,
        value: &Operand,
        to: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let from = self.function.operand_type(value);
        let width = to.scalar().bits();
        match op {
            CastOp::Bitcast if from.scalar() == to.scalar() => self.peek(value),
            CastOp::Bitcast => {
                self.meaning.formats.extend(format_of(to));
                let lanes = self.escaping(value)?;
                let cast = regroup(g, &lanes, width.min(64)).into_iter();
                Ok(cast
                    .map(|lane| self.recall_origin(format_of(to), lane.bits, lane))
                    .collect())
            }
            CastOp::AddrSpaceCast => self.cast_space(value, to),
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr => {
                Ok(self
                    .escaping(value)?
                    .into_iter()
                    .map(|lane| integer::resize(g, op, flags, lane, width))
                    .collect())
            }
            CastOp::FpExt | CastOp::FpTrunc => {
                let (from, to) = (self.float_format(&from)?, self.float_format(to)?);
                self.lanewise(&[value], |this, x| this.convert(from, to, x[0]))
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                let format = self.float_format(&from)?;
                self.lanewise(&[value], |this, x| {
                    this.to_integer(format, op == CastOp::FpToSi, width, x[0])
                })
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let format = self.float_format(to)?;
                self.lanewise(&[value], |this, x| {
                    let negative = g.and(g.bool(flags.contains(IntFlags::NNEG)), g.sign(x[0].bits));
                    this.int_to_float(format, op == CastOp::SiToFp, x[0])
                        .poisoned_if(g, negative)
                })
            }
        }
    }
}
