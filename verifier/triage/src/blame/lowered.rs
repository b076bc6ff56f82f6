//! The IR of `llc`'s last passes, with what they lower put back into plain terms.

use std::collections::BTreeMap;

use negzero_ir::{
    BinaryOp, BlockId, CastOp, Constant, Function, FunctionBuilder, Instruction, InstructionKind,
    Operand, Type, ValueId,
};
use negzero_isa::Layout;

use super::generic::kernarg_bytes;

struct Raising {
    builder: FunctionBuilder,
    kernargs: Vec<Operand>,
    /// The pointers into a kernel's arguments, with their offsets.
    offsets: BTreeMap<ValueId, u64>,
    replaced: Vec<(ValueId, Operand)>,
}

/// `function`, which reads its arguments themselves and not their memory, and branches for one lane.
/// A mask of lanes becomes a number that says whether this lane is among them.
pub(super) fn raised(function: &Function, layout: &Layout) -> Function {
    let is_lowered = |it: &Instruction| intrinsic(it).is_some();
    if !function.instructions().any(is_lowered) {
        return function.clone();
    }
    let mut builder = FunctionBuilder::new("");
    builder.function = function.clone();
    builder
        .function
        .blocks
        .iter_mut()
        .for_each(|it| it.instructions.clear());
    let mut raising = Raising {
        kernargs: kernarg_bytes(&mut builder, layout),
        builder,
        offsets: BTreeMap::new(),
        replaced: Vec::new(),
    };
    for (at, block) in (0..).zip(&function.blocks) {
        raising.builder.block = BlockId(at);
        for instruction in &block.instructions {
            if raising.raise(instruction).is_none() {
                raising.builder.function.blocks[at as usize]
                    .instructions
                    .push(instruction.clone());
            }
        }
    }
    let mut raised = raising.builder.function;
    raising
        .replaced
        .iter()
        .for_each(|(old, new)| raised.replace_uses(*old, new));
    raised.remove_dead_code();
    if raised.verify().is_ok() {
        raised
    } else {
        function.clone()
    }
}

/// Which of the intrinsics that lowering brings in an instruction calls.
fn intrinsic(instruction: &Instruction) -> Option<&'static str> {
    let InstructionKind::Opaque { what, .. } = &instruction.kind else {
        return None;
    };
    let name = what.strip_prefix("call to @llvm.amdgcn.")?;
    let known = [
        "kernarg.segment.ptr",
        "if.break",
        "if.",
        "else.",
        "loop.",
        "end.cf",
    ];
    known.into_iter().find(|it| name.starts_with(it))
}

impl Raising {
    fn offset(&self, pointer: &Operand) -> Option<u64> {
        self.offsets.get(&pointer.as_value()?).copied()
    }

    fn points(&mut self, instruction: &Instruction, offset: u64) -> Option<()> {
        self.offsets.insert(instruction.result?, offset);
        Some(())
    }

    /// Puts other code in an instruction's place, or gives `None` if it stays.
    fn raise(&mut self, instruction: &Instruction) -> Option<()> {
        let ty = self.builder.function.result_type(instruction).clone();
        let value = match (&instruction.kind, intrinsic(instruction)) {
            (_, Some("end.cf")) => return Some(()),
            (_, Some("kernarg.segment.ptr")) => return self.points(instruction, 0),
            (
                InstructionKind::GetElementPtr {
                    element,
                    pointer,
                    indices,
                },
                _,
            ) if indices.len() == 1 => {
                let step = indices[0]
                    .as_constant()?
                    .bits()?
                    .checked_mul(element.alloc_size())?;
                let offset = self.offset(pointer)?.checked_add(step)?;
                return self.points(instruction, offset);
            }
            (
                InstructionKind::Cast {
                    op: CastOp::Bitcast,
                    value,
                },
                _,
            ) => return self.points(instruction, self.offset(value)?),
            (InstructionKind::Load { pointer, .. }, _) => {
                self.argument(self.offset(pointer)?, &ty)?
            }
            (InstructionKind::Opaque { operands, .. }, Some(name)) => {
                self.mask(name, operands, &ty)?
            }
            _ => return None,
        };
        self.replaced.push((instruction.result?, value));
        Some(())
    }

    fn argument(&mut self, offset: u64, ty: &Type) -> Option<Operand> {
        let (start, size) = (offset as usize, ty.bits() / 8);
        (!ty.is_aggregate() && size > 0 && ty.bits() == 8 * size).then_some(())?;
        let bytes = self
            .kernargs
            .get(start..start.checked_add(size as usize)?)?
            .to_vec();
        let bytes = self.builder.gather(Type::vector(size, Type::I8), bytes);
        Some(match ty.is_ptr() {
            true => {
                let address = self
                    .builder
                    .bitcast(bytes, ty.with_scalar(Type::Int(ty.scalar().bits())));
                self.builder.cast(CastOp::IntToPtr, address, ty.clone())
            }
            false => self.builder.bitcast(bytes, ty.clone()),
        })
    }

    fn mask(&mut self, name: &str, operands: &[Operand], ty: &Type) -> Option<Operand> {
        let builder = &mut self.builder;
        let mut truth = |value: &Operand| match builder.ty(value) {
            Type::I1 => value.clone(),
            _ => builder.cast(CastOp::Trunc, value, Type::I1),
        };
        let truths = Vec::from_iter(operands.iter().map(&mut truth));
        Some(match (name, &truths[..]) {
            ("loop.", [has_left]) => has_left.clone(),
            ("if.break", [now, before]) => {
                let has_left = builder.binary(BinaryOp::Or, now, before);
                builder.cast(CastOp::ZExt, has_left, ty.clone())
            }
            (_, [enters]) => {
                let waits = builder.binary(BinaryOp::Xor, enters, Constant::int(1, 1));
                let waits = builder.cast(CastOp::ZExt, waits, ty.member(1)?.clone());
                builder.gather(ty.clone(), vec![enters.clone(), waits])
            }
            _ => return None,
        })
    }
}
