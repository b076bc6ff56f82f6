//! The rules of types and SSA form that later stages rely on.

use crate::dominators::Dominators;
use crate::{
    AtomicAccess, AtomicOp, BlockId, CastOp, Constant, Function, Instruction, InstructionKind,
    Operand, Terminator, Type,
};

/// A rule of LLVM that a function breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason} (line {line})")]
pub struct Invalid {
    /// The instruction's line; 0 if it has none.
    pub line: u32,
    /// What is wrong.
    pub reason: String,
}

fn require(holds: bool, line: u32, reason: impl FnOnce() -> String) -> Result<(), Invalid> {
    if holds {
        Ok(())
    } else {
        Err(Invalid {
            line,
            reason: reason(),
        })
    }
}

impl Function {
    /// Checks types, flags, `phi` edges, and that each definition dominates its uses.
    /// The readers return only functions that pass.
    pub fn verify(&self) -> Result<(), Invalid> {
        let predecessors = self.predecessors();
        require(predecessors[0].is_empty(), self.line, || {
            "the entry block has a predecessor".to_owned()
        })?;
        for (block, predecessors) in self.blocks.iter().zip(&predecessors) {
            let mut past_phis = false;
            for instruction in &block.instructions {
                self.verify_instruction(instruction)?;
                let InstructionKind::Phi(incoming) = &instruction.kind else {
                    past_phis = true;
                    continue;
                };
                let mut sources: Vec<_> = incoming.iter().map(|edge| edge.1).collect();
                sources.sort();
                require(!past_phis, instruction.line, || {
                    "phi is not first in its block".to_owned()
                })?;
                require(sources == *predecessors, instruction.line, || {
                    "phi needs one value for each edge to its block".to_owned()
                })?;
            }
            self.verify_terminator(&block.terminator, block.terminator_line)?;
        }
        self.verify_dominance(&predecessors)
    }

    fn verify_terminator(&self, terminator: &Terminator, line: u32) -> Result<(), Invalid> {
        let ty = terminator
            .operand()
            .map_or(Type::Void, |operand| self.operand_type(operand));
        match terminator {
            Terminator::Ret(_) => require(ty == self.return_type, line, || {
                format!(
                    "ret of {ty} in a function that returns {}",
                    self.return_type
                )
            }),
            Terminator::CondBr { .. } => require(ty == Type::I1, line, || format!("br on {ty}")),
            Terminator::Switch { .. } => require(matches!(ty, Type::Int(_)), line, || {
                format!("switch on {ty}")
            }),
            Terminator::Br(_) | Terminator::Unreachable => Ok(()),
        }
    }

    fn verify_instruction(&self, instruction: &Instruction) -> Result<(), Invalid> {
        let (kind, line) = (&instruction.kind, instruction.line);
        let result = self.result_type(instruction);
        let types: Vec<_> = kind
            .operands()
            .into_iter()
            .map(|o| self.operand_type(o))
            .collect();
        require(well_typed(kind, result, &types), line, || {
            let types: Vec<_> = types.iter().map(Type::to_string).collect();
            format!(
                "{} cannot take ({}) and give {result}",
                kind.opcode(),
                types.join(", ")
            )
        })?;
        let flags_fit = kind.allowed_int_flags().contains(instruction.int_flags)
            && (instruction.fast_math.is_empty() || self.allows_fast_math(instruction));
        require(flags_fit, line, || {
            format!("{} of {result} cannot have these flags", kind.opcode())
        })
    }

    fn verify_dominance(&self, predecessors: &[Vec<BlockId>]) -> Result<(), Invalid> {
        // A place is a block and a position in it: parameters are at 0, instructions from 1.
        let mut places = vec![None; self.values.len()];
        for param in &self.params {
            places[param.value.index()] = Some((BlockId(0), 0));
        }
        for (id, block) in (0..).map(BlockId).zip(&self.blocks) {
            for (position, instruction) in (1..).zip(&block.instructions) {
                let Some(result) = instruction.result else {
                    continue;
                };
                let earlier = places[result.index()].replace((id, position));
                require(earlier.is_none(), instruction.line, || {
                    "a value is defined twice".into()
                })?;
            }
        }
        let dominators = Dominators::new(self, predecessors);
        let check = |operand: &Operand, block: BlockId, position: usize, line: u32| {
            let Operand::Value(id) = operand else {
                return Ok(());
            };
            let available = places[id.index()].is_some_and(|(home, defined)| {
                !dominators.reaches(block)
                    || if home == block {
                        defined < position
                    } else {
                        dominators.dominates(home, block)
                    }
            });
            require(available, line, || {
                format!(
                    "%{} is used where it may not be defined",
                    self.values[id.index()].name
                )
            })
        };
        for (id, block) in (0..).map(BlockId).zip(&self.blocks) {
            for (position, Instruction { kind, line, .. }) in (1..).zip(&block.instructions) {
                if let InstructionKind::Phi(incoming) = kind {
                    incoming
                        .iter()
                        .try_for_each(|(o, from)| check(o, *from, usize::MAX, *line))?;
                } else {
                    kind.operands()
                        .into_iter()
                        .try_for_each(|o| check(o, id, position, *line))?;
                }
            }
            if let Some(operand) = block.terminator.operand() {
                check(operand, id, usize::MAX, block.terminator_line)?;
            }
        }
        Ok(())
    }
}

fn well_typed(kind: &InstructionKind, result: &Type, operands: &[Type]) -> bool {
    use InstructionKind::*;
    let is_index = |ty: &Type| matches!(ty, Type::Int(_));
    let is_address = |ty: &Type| matches!(ty, Type::Ptr(_));
    let compares = |a: &Type, b: &Type| a == b && *result == a.with_scalar(Type::I1);
    match (kind, operands) {
        (Binary { op, .. }, [a, b]) => {
            a == b
                && a == result
                && if op.is_float() {
                    a.is_float()
                } else {
                    a.is_int()
                }
        }
        (FNeg(_), [a]) => a == result && a.is_float(),
        (Freeze(_), [a]) => a == result,
        (ICmp { .. }, [a, b]) => compares(a, b) && (a.is_int() || a.is_ptr()),
        (FCmp { .. }, [a, b]) => compares(a, b) && a.is_float(),
        (Select { .. }, [condition, a, b]) => {
            a == b
                && a == result
                && (*condition == Type::I1 || *condition == a.with_scalar(Type::I1))
        }
        (Cast { op, .. }, [from]) => converts(*op, from, result),
        (ExtractElement { .. }, [vector, index]) => {
            vector.is_vector() && vector.scalar() == result && is_index(index)
        }
        (InsertElement { .. }, [vector, element, index]) => {
            vector.is_vector() && vector == result && vector.scalar() == element && is_index(index)
        }
        (ShuffleVector { mask, .. }, [a, b]) => {
            a == b
                && a.is_vector()
                && *result == Type::vector(mask.len() as u32, a.scalar().clone())
                && mask.iter().flatten().all(|&lane| lane < 2 * a.lanes())
        }
        (ExtractValue { indices, .. }, [whole]) => {
            !indices.is_empty() && whole.member_at(indices).is_some_and(|m| m.0 == result)
        }
        (InsertValue { indices, .. }, [whole, part]) => {
            let fits = whole
                .member_at(indices)
                .is_some_and(|member| member.0 == part);
            !indices.is_empty() && fits && whole == result
        }
        (Phi(_), _) => operands.iter().all(|ty| ty == result),
        (Load { align, .. }, [pointer]) => {
            is_address(pointer) && *result != Type::Void && align.is_power_of_two()
        }
        (Store { align, .. }, [_, pointer]) => {
            is_address(pointer) && *result == Type::Void && align.is_power_of_two()
        }
        (
            GetElementPtr {
                element, indices, ..
            },
            [pointer, index_types @ ..],
        ) => {
            let shaped = |ty: &Type| !ty.is_vector() || ty.lanes() == result.lanes();
            pointer.is_ptr()
                && pointer.scalar() == result.scalar()
                && operands.iter().all(shaped)
                && index_types.iter().all(Type::is_int)
                && indices
                    .iter()
                    .skip(1)
                    .try_fold(element, step_into)
                    .is_some()
        }
        (Alloca { align, .. }, _) => is_address(result) && align.is_power_of_two(),
        (
            Call {
                intrinsic,
                args,
                arg_attrs,
                ..
            },
            _,
        ) => {
            let known = |arg: &Operand| arg.as_constant().and_then(Constant::bits).is_some();
            intrinsic.accepts(result, operands)
                && arg_attrs.len() == args.len()
                && args
                    .iter()
                    .enumerate()
                    .all(|(i, arg)| known(arg) || !intrinsic.needs_constant(i))
        }
        (Atomic { atomic, .. }, _) => {
            atomic.align.is_power_of_two()
                && operands.first().is_none_or(is_address)
                && is_well_typed_atomic(atomic.access, result, operands)
        }
        (CallFunction { call, .. }, _) => {
            let callee = &call.signature;
            let params = callee.params.iter().map(|it| callee.value_type(it.value));
            let args = operands.get(usize::from(callee.name.is_empty())..);
            callee.return_type == *result && args.is_some_and(|args| params.eq(args))
        }
        (Address(global), _) => *result == Type::Ptr(global.space),
        (InlineAsm { .. } | Opaque { .. }, _) => true,
        _ => false,
    }
}

fn is_well_typed_atomic(access: AtomicAccess, result: &Type, operands: &[Type]) -> bool {
    let is_plain = |ty: &Type| ty.is_int() || ty.is_float() || ty.is_ptr();
    match (access, operands) {
        (AtomicAccess::Fence, []) => *result == Type::Void,
        (AtomicAccess::Load, [_]) => is_plain(result),
        (AtomicAccess::Store, [_, value]) => is_plain(value) && *result == Type::Void,
        (AtomicAccess::Update(op), [_, value]) => {
            value == result
                && match op {
                    AtomicOp::Xchg => is_plain(value),
                    _ if op.is_float() => value.is_float(),
                    _ => value.is_int(),
                }
        }
        (AtomicAccess::CompareExchange { .. }, [_, expected, new]) => {
            matches!(new, Type::Int(_) | Type::Ptr(_))
                && expected == new
                && *result == Type::structure(vec![new.clone(), Type::I1])
        }
        _ => false,
    }
}

/// The type that one index of a `getelementptr` leads to.
fn step_into<'t>(ty: &'t Type, index: &Operand) -> Option<&'t Type> {
    match ty {
        Type::Vector(_, element) | Type::Array(_, element) => Some(element),
        _ => ty.member(
            index
                .as_constant()?
                .leaves()
                .first()?
                .bits()?
                .try_into()
                .ok()?,
        ),
    }
}

fn converts(op: CastOp, from: &Type, to: &Type) -> bool {
    let same_shape = from.with_scalar(to.scalar().clone()) == *to;
    let (ints, floats) = (
        from.is_int() && to.is_int(),
        from.is_float() && to.is_float(),
    );
    let is_data = |ty: &Type| ty.is_int() || ty.is_float();
    match op {
        CastOp::Bitcast if from.is_ptr() => from == to,
        CastOp::Bitcast => is_data(from) && is_data(to) && from.bits() == to.bits(),
        _ if !same_shape => false,
        CastOp::Trunc => ints && from.bits() > to.bits(),
        CastOp::ZExt | CastOp::SExt => ints && from.bits() < to.bits(),
        CastOp::FpTrunc => floats && from.bits() > to.bits(),
        CastOp::FpExt => floats && from.bits() < to.bits(),
        CastOp::FpToUi | CastOp::FpToSi => from.is_float() && to.is_int(),
        CastOp::UiToFp | CastOp::SiToFp => from.is_int() && to.is_float(),
        CastOp::PtrToInt => from.is_ptr() && to.is_int(),
        CastOp::IntToPtr => from.is_int() && to.is_ptr(),
        CastOp::AddrSpaceCast => from.is_ptr() && to.is_ptr() && from != to,
    }
}
