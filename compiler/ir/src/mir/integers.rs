//! Generic MIR as an IR function: integer arithmetic.

use super::translate::{OrUnsupported, Translator, misfit};
use super::{Instruction, Operand as MirOperand};
use crate::{BinaryOp, CastOp, Constant, InstructionKind, IntPredicate, Intrinsic, Operand, Type};

impl Translator<'_> {
    pub fn integer_operation(
        &mut self,
        from: &Instruction,
        opcode: &str,
        ty: &Type,
        sources: &[Operand],
    ) -> OrUnsupported<Option<Operand>> {
        let (name, width) = (opcode.to_lowercase(), ty.scalar().bits());
        if let (Some(op), [a, b]) = (BinaryOp::from_name(&name), sources) {
            let amount = b
                .as_constant()
                .and_then(Constant::bits)
                .filter(|&amount| amount < width.into());
            let may_overshift =
                matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) && amount.is_none();
            let b = self.resize(b.clone(), ty);
            let result = self.builder.binary(op, a, b);
            return Ok(Some(self.flagged(from, result, may_overshift)));
        }
        Ok(Some(match (opcode, sources, &from.operands[..]) {
            ("CONSTANT" | "FCONSTANT", _, [MirOperand::Constant(constant)]) => {
                let bits = constant
                    .bits()
                    .filter(|_| constant.ty().bits() == ty.bits());
                Constant::int(width, bits.ok_or_else(misfit)?).into()
            }
            ("IMPLICIT_DEF", [], _) => self.undefined(ty.clone()),
            ("PTR_ADD", [a, b], _) => self.builder.binary(BinaryOp::Add, a, b),
            ("FREEZE", [a], _) => self.builder.freeze(a),
            ("CONSTANT_FOLD_BARRIER", [a], _) => a.clone(),
            ("TRUNC" | "ZEXT" | "SEXT", [a], _) => {
                let result =
                    self.builder
                        .cast(CastOp::from_name(&name).ok_or_else(misfit)?, a, ty.clone());
                self.flagged(from, result, false)
            }
            ("ANYEXT", [a], _) => {
                let (low, high) = (self.resize(a.clone(), ty), self.undefined(ty.clone()));
                let high =
                    self.by_constant(BinaryOp::Shl, high, self.builder.ty(a).scalar().bits());
                self.builder.binary(BinaryOp::Or, low, high)
            }
            ("SEXT_INREG", [a], &[_, MirOperand::Immediate(bits)])
                if (1..width.into()).contains(&bits) =>
            {
                let low = self.resize(a.clone(), &ty.with_scalar(Type::Int(bits as u32)));
                self.builder.cast(CastOp::SExt, low, ty.clone())
            }
            ("ICMP", [a, b], [MirOperand::IntPredicate(predicate), ..]) => {
                let holds = self.builder.icmp(*predicate, a, b);
                let holds = self.flagged(from, holds, false);
                self.resize(holds, ty)
            }
            ("SELECT", [condition, a, b], _) => {
                let condition = self.truth(condition.clone());
                self.builder.select(condition, a, b)
            }
            ("ABS", [a], _) => self.builder.call(
                Intrinsic::Abs,
                ty.clone(),
                vec![a.clone(), Constant::int(1, 0).into()],
            ),
            ("UBFX" | "SBFX", [a, start, length], _) => {
                let known = |operand: &Operand| u32::try_from(operand.as_constant()?.bits()?).ok();
                let field = known(start).zip(known(length));
                let (start, length) = field
                    .filter(|&(start, length)| length > 0 && start.saturating_add(length) <= width)
                    .ok_or_else(misfit)?;
                let top = self.by_constant(BinaryOp::Shl, a.clone(), width - start - length);
                let op = if opcode == "UBFX" {
                    BinaryOp::LShr
                } else {
                    BinaryOp::AShr
                };
                self.by_constant(op, top, width - length)
            }
            ("UMULH" | "SMULH", [a, b], _) => {
                let op = if opcode == "UMULH" {
                    CastOp::ZExt
                } else {
                    CastOp::SExt
                };
                let [a, b] = [a, b].map(|x| {
                    self.builder
                        .cast(op, x, ty.with_scalar(Type::Int(2 * width)))
                });
                let product = self.builder.binary(BinaryOp::Mul, a, b);
                let high = self.by_constant(BinaryOp::LShr, product, width);
                self.resize(high, ty)
            }
            ("EXTRACT_VECTOR_ELT" | "INSERT_VECTOR_ELT", [vector, element @ .., index], _) => {
                let (vector, index) = (vector.clone(), index.clone());
                let kind = match element.first().cloned() {
                    Some(element) => InstructionKind::InsertElement {
                        vector,
                        element,
                        index,
                    },
                    None => InstructionKind::ExtractElement { vector, index },
                };
                let result = self.builder.push(ty.clone(), kind);
                self.contain(result)
            }
            ("SHUFFLE_VECTOR", [a, b], [.., MirOperand::ShuffleMask(mask)]) => {
                let count = (self.builder.ty(a).lanes() + self.builder.ty(b).lanes()) as usize;
                let lanes = self.regroup(sources, &vec![ty.scalar().clone(); count])?;
                let picked = mask.iter().map(|lane| match lane {
                    Some(lane) => lanes.get(*lane as usize).cloned().ok_or_else(misfit),
                    None => Ok(self.undefined(ty.scalar().clone())),
                });
                let picked = picked.collect::<OrUnsupported<Vec<_>>>()?;
                self.regroup(&picked, std::slice::from_ref(ty))?.remove(0)
            }
            (_, [a], _) => {
                return Ok(self
                    .bit_count(opcode, a)
                    .map(|count| self.resize(count, ty)));
            }
            _ => return Ok(None),
        }))
    }

    fn bit_count(&mut self, opcode: &str, value: &Operand) -> Option<Operand> {
        let (ty, mut value) = (self.builder.ty(value), value.clone());
        let intrinsic = match opcode
            .trim_end_matches("_ZERO_UNDEF")
            .trim_end_matches("_ZERO_POISON")
        {
            "CTPOP" => return Some(self.builder.call(Intrinsic::Ctpop, ty, vec![value])),
            "CTLZ" | "AMDGPU_FFBH_U32" => Intrinsic::Ctlz,
            "CTTZ" | "AMDGPU_FFBL_B32" => Intrinsic::Cttz,
            "llvm.amdgcn.sffbh" => {
                let signs = self.by_constant(BinaryOp::AShr, value.clone(), ty.scalar().bits() - 1);
                value = self.builder.binary(BinaryOp::Xor, value, signs);
                Intrinsic::Ctlz
            }
            _ => return None,
        };
        let zero_is_poison = opcode.contains("_ZERO_");
        let args = vec![
            value.clone(),
            Constant::int(1, zero_is_poison.into()).into(),
        ];
        let count = self.builder.call(intrinsic, ty.clone(), args);
        Some(match opcode {
            "CTLZ" | "CTTZ" => count,
            _ if zero_is_poison => self.contain(count),
            // The hardware's counts give -1 when they find no bit.
            _ => {
                let none = self
                    .builder
                    .icmp(IntPredicate::Eq, value, Constant::zero(&ty));
                self.builder
                    .select(none, Constant::splat_bits(&ty, u64::MAX), count)
            }
        })
    }

    /// An unsigned sum or difference, and its carry or borrow.
    pub fn with_carry(
        &mut self,
        opcode: &str,
        ty: &Type,
        sources: &[Operand],
    ) -> OrUnsupported<Vec<Operand>> {
        let (op, first, rest) = match (opcode, sources) {
            ("UADDO", [a, _]) | ("UADDE", [a, _, _]) => (BinaryOp::Add, a, &sources[1..]),
            ("USUBO", [a, _]) | ("USUBE", [a, _, _]) => (BinaryOp::Sub, a, &sources[1..]),
            _ => return Err(String::new()),
        };
        let mut total = first.clone();
        let mut carry = Operand::from(Constant::zero(&ty.with_scalar(Type::I1)));
        for (index, term) in rest.iter().enumerate() {
            let term = if index == 0 {
                term.clone()
            } else {
                self.truth(term.clone())
            };
            let term = self.resize(term, ty);
            let next = self.builder.binary(op, &total, &term);
            let wrapped = self.builder.icmp(
                IntPredicate::Ult,
                if op == BinaryOp::Add { &next } else { &total },
                term,
            );
            (total, carry) = (next, self.builder.binary(BinaryOp::Or, carry, wrapped));
        }
        Ok(vec![total, carry])
    }

    /// A condition as `i1`. On the scalar bank it is held in 32 bits, as 0 or 1.
    pub fn truth(&mut self, condition: Operand) -> Operand {
        let ty = self.builder.ty(&condition).with_scalar(Type::I1);
        self.resize(condition, &ty)
    }

    pub fn by_constant(&mut self, op: BinaryOp, value: Operand, amount: u32) -> Operand {
        let amount = Constant::splat_bits(&self.builder.ty(&value), amount.into());
        self.builder.binary(op, value, amount)
    }

    /// Truncates or zero-extends to `ty`.
    pub fn resize(&mut self, value: Operand, ty: &Type) -> Operand {
        match self
            .builder
            .ty(&value)
            .scalar()
            .bits()
            .cmp(&ty.scalar().bits())
        {
            std::cmp::Ordering::Less => self.builder.cast(CastOp::ZExt, value, ty.clone()),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.cast(CastOp::Trunc, value, ty.clone()),
        }
    }
}
