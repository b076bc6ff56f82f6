//! Generic MIR as an IR function: the instructions that compute.

use super::body::float_of_width;
use super::translate::{Step, Translator, as_integers, misfit};
use super::{Instruction, Operand as MirOperand};
use crate::{
    BinaryOp, CastOp, Constant, FastMath, FpClass, InstructionKind, IntPredicate, Intrinsic,
    Operand, Rounding, Type,
};

/// The intrinsic that a generic opcode, less its `G_`, stands for.
fn intrinsic_of(opcode: &str) -> Option<Intrinsic> {
    let name = match opcode {
        "FMA" | "FABS" => opcode,
        "IS_FPCLASS" | "FPTOSI_SAT" | "FPTOUI_SAT" => &opcode.replace('_', "."),
        "SADDSAT" | "UADDSAT" | "SSUBSAT" | "USUBSAT" => &opcode.replace("SAT", ".sat"),
        "SMIN" | "SMAX" | "UMIN" | "UMAX" | "BSWAP" | "BITREVERSE" | "FSHL" | "FSHR" => opcode,
        "LROUND" | "LLROUND" => opcode,
        "AMDGPU_FMED3" => "amdgcn.fmed3",
        "AMDGPU_RCP_IFLAG" => "amdgcn.rcp",
        "VECREDUCE_SEQ_FADD" | "VECREDUCE_SEQ_FMUL" | "VECREDUCE_FMIN" | "VECREDUCE_FMAX"
        | "VECREDUCE_FMINIMUM" | "VECREDUCE_FMAXIMUM" => {
            &format!("vector.reduce.{}", opcode.rsplit('_').next()?)
        }
        _ => opcode
            .strip_prefix("INTRINSIC_")
            .or(opcode.strip_prefix('F'))?,
    };
    Intrinsic::from_name(&format!("llvm.{}", name.to_lowercase()))
}

/// The float type that an operation sees in a register of this low-level type.
fn as_floats(ty: &Type) -> Step<Type> {
    let kind = ty.float_kind().or(float_of_width(ty.scalar().bits()));
    kind.map(|kind| ty.with_scalar(Type::Float(kind)))
        .ok_or_else(|| format!(" of {} bits", ty.scalar().bits()))
}

/// The type that one word of an intrinsic's signature gives a register.
fn as_word(word: &str, ty: &Type) -> Step<Type> {
    match word {
        "F" | "G" | "E" | "half" | "float" | "v2f16" => as_floats(ty),
        _ => Ok(as_integers(ty)),
    }
}

impl Translator<'_> {
    /// The results of an instruction whose definitions have the low-level types `types`.
    pub fn operation(&mut self, instruction: &Instruction, types: &[Type]) -> Step<Vec<Operand>> {
        let opcode = &instruction.opcode["G_".len()..];
        let named = match instruction.operands.first() {
            Some(MirOperand::Intrinsic(name)) => Some(name.as_str()),
            _ => None,
        };
        if let Some(intrinsic) = named.map_or_else(|| intrinsic_of(opcode), Intrinsic::from_name) {
            let operands = &instruction.operands[usize::from(named.is_some())..];
            return self.intrinsic(instruction, intrinsic, operands, types);
        }
        let sources = self.sources(instruction)?;
        let result = match types {
            [ty, _] => return self.with_carry(opcode, &as_integers(ty), &sources),
            [ty] => match self.float_operation(instruction, opcode, ty)? {
                Some(result) => Some(result),
                None => self.integer_operation(
                    instruction,
                    named.unwrap_or(opcode),
                    &as_integers(ty),
                    &sources,
                )?,
            },
            _ => None,
        };
        result
            .map(|result| vec![result])
            .ok_or_else(|| named.map_or(String::new(), |name| format!(" @{name}")))
    }

    /// Gives the instruction just built the machine instruction's flags.
    fn flagged(&mut self, from: &Instruction, value: Operand, may_be_poison: bool) -> Operand {
        let function = &self.builder.function;
        let is_float = function.blocks[0]
            .instructions
            .last()
            .is_some_and(|i| function.allows_fast_math(i));
        let Some(last) = self.builder.last_mut() else {
            return value;
        };
        last.int_flags = from.int_flags & last.kind.allowed_int_flags();
        last.fast_math = if is_float {
            from.fast_math
        } else {
            FastMath::empty()
        };
        let flagged = !last.int_flags.is_empty()
            || last.fast_math.intersects(FastMath::NNAN | FastMath::NINF);
        if flagged || may_be_poison {
            self.contain(value)
        } else {
            value
        }
    }

    /// A register operand, as the type that `word` of a signature asks for.
    fn argument(&mut self, operand: &MirOperand, word: &str) -> Step<Operand> {
        match (operand, word) {
            (MirOperand::Register(register), _) => {
                let ty = as_word(word, &self.declared_type(register)?)?;
                let value = self.read(register)?;
                Ok(self.builder.bitcast(value, ty))
            }
            (&MirOperand::Immediate(value), "#i1") => Ok(Constant::int(1, value as u64).into()),
            (&MirOperand::Immediate(value), "#i32") => Ok(Constant::int(32, value as u64).into()),
            _ => Err(misfit()),
        }
    }

    fn floats<const N: usize>(&mut self, operands: &[MirOperand]) -> Step<[Operand; N]> {
        let values = operands.iter().map(|operand| self.argument(operand, "F"));
        values
            .collect::<Step<Vec<_>>>()?
            .try_into()
            .map_err(|_| misfit())
    }

    fn intrinsic(
        &mut self,
        from: &Instruction,
        intrinsic: Intrinsic,
        operands: &[MirOperand],
        types: &[Type],
    ) -> Step<Vec<Operand>> {
        let mut words = intrinsic.signature().split(' ');
        let results: Vec<_> = words
            .next()
            .unwrap_or("")
            .trim_matches(['{', '}'])
            .split(',')
            .collect();
        if results.len() != types.len() || words.clone().count() != operands.len() {
            return Err(misfit());
        }
        let args = operands
            .iter()
            .zip(words)
            .map(|(operand, word)| self.argument(operand, word));
        let mut args = args.collect::<Step<Vec<_>>>()?;
        let types = results
            .iter()
            .zip(types)
            .map(|(word, ty)| as_word(word, ty))
            .collect::<Step<Vec<_>>>()?;
        if let (Intrinsic::Copysign, [_, sign]) = (intrinsic, &mut args[..]) {
            *sign = self.sign_as(sign.clone(), &types[0]);
        }
        let ty = if let [only] = &types[..] {
            only.clone()
        } else {
            Type::structure(types.clone())
        };
        let result = self.builder.call(intrinsic, ty, args);
        let result = self.flagged(from, result, false);
        Ok(match types.len() as u32 {
            1 => vec![result],
            count => (0..count)
                .map(|field| self.builder.extract_value(&result, field))
                .collect(),
        })
    }

    /// A float of type `ty` with the sign of `value`, whose format may be another.
    fn sign_as(&mut self, value: Operand, ty: &Type) -> Operand {
        let (own, wanted) = (self.builder.ty(&value), as_integers(ty));
        if own == *ty {
            return value;
        }
        let bits = self.builder.bitcast(value, as_integers(&own));
        let sign = self.by_constant(BinaryOp::LShr, bits, own.scalar().bits() - 1);
        let sign = self.resize(sign, &wanted);
        let sign = self.by_constant(BinaryOp::Shl, sign, ty.scalar().bits() - 1);
        self.builder.bitcast(sign, ty.clone())
    }

    fn float_operation(
        &mut self,
        from: &Instruction,
        opcode: &str,
        ty: &Type,
    ) -> Step<Option<Operand>> {
        let (name, operands) = (opcode.to_lowercase(), &from.operands[..]);
        let mut may_be_poison = false;
        let result = match (
            opcode,
            operands,
            BinaryOp::from_name(&name),
            CastOp::from_name(&name),
        ) {
            (_, _, Some(op), _) if op.is_float() => {
                let [a, b] = self.floats(operands)?;
                self.builder.binary(op, a, b)
            }
            (
                "FPEXT" | "FPTRUNC" | "FPTOSI" | "FPTOUI" | "SITOFP" | "UITOFP",
                [source],
                _,
                Some(op),
            ) => {
                may_be_poison = opcode.starts_with("FPTO");
                let value =
                    self.argument(source, if opcode.ends_with("TOFP") { "I" } else { "F" })?;
                self.builder.cast(
                    op,
                    value,
                    as_word(if may_be_poison { "I" } else { "F" }, ty)?,
                )
            }
            ("FNEG", ..) => {
                let [a] = self.floats(operands)?;
                self.builder.fneg(a)
            }
            ("FCMP", [MirOperand::FloatPredicate(predicate), rest @ ..], ..) => {
                let [a, b] = self.floats(rest)?;
                let holds = self.builder.fcmp(*predicate, a, b);
                let holds = self.flagged(from, holds, false);
                return Ok(Some(self.resize(holds, &as_integers(ty))));
            }
            ("SELECT", [condition, rest @ ..], ..) if !from.fast_math.is_empty() => {
                let (condition, [a, b]) = (self.argument(condition, "I")?, self.floats(rest)?);
                let condition = self.truth(condition);
                self.builder.select(condition, a, b)
            }
            ("FMAD", ..) => {
                let [a, b, c] = self.floats(operands)?;
                let product = self.builder.binary(BinaryOp::FMul, a, b);
                let product = self.flagged(from, product, false);
                self.builder.binary(BinaryOp::FAdd, product, c)
            }
            ("FMINNUM_IEEE" | "FMAXNUM_IEEE", ..) => {
                let [a, b] = self.floats(operands)?;
                self.ieee_extreme(opcode == "FMINNUM_IEEE", a, b)
            }
            ("INTRINSIC_FPTRUNC_ROUND", [source, MirOperand::Immediate(mode)], ..) => {
                use Rounding::*;
                let rounding = [TowardZero, NearestEven, Up, Down, NearestAway].get(*mode as usize);
                let intrinsic = Intrinsic::FpTruncRound(*rounding.ok_or_else(misfit)?);
                let value = self.argument(source, "F")?;
                self.builder.call(intrinsic, as_floats(ty)?, vec![value])
            }
            (_, [source], ..) if opcode.starts_with("AMDGPU_CVT_F32_UBYTE") => {
                let byte: u8 = opcode["AMDGPU_CVT_F32_UBYTE".len()..]
                    .parse()
                    .map_err(|_| misfit())?;
                let word = self.argument(source, "I")?;
                let shifted = self.by_constant(BinaryOp::LShr, word, 8 * u32::from(byte));
                let byte = self.resize(shifted, &Type::I8);
                self.builder.cast(CastOp::UiToFp, byte, Type::F32)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.flagged(from, result, may_be_poison)))
    }

    /// IEEE 754-2008 minNum or maxNum: a signalling NaN gives a quiet one.
    fn ieee_extreme(&mut self, is_min: bool, a: Operand, b: Operand) -> Operand {
        let (ty, mask) = (
            self.builder.ty(&a),
            Constant::int(32, FpClass::SNAN.bits().into()),
        );
        let [signals_a, signals_b] = [&a, &b].map(|value| {
            let args = vec![value.clone(), mask.clone().into()];
            self.builder
                .call(Intrinsic::IsFpClass, ty.with_scalar(Type::I1), args)
        });
        let signals = self.builder.binary(BinaryOp::Or, signals_a, signals_b);
        let quiet = Constant::splat_bits(&ty, ty.float_kind().map_or(0, |kind| kind.quiet_nan()));
        // Arithmetic on a quiet NaN gives any quiet NaN.
        let nan = self.builder.binary(BinaryOp::FAdd, quiet.clone(), quiet);
        let intrinsic = if is_min {
            Intrinsic::MinimumNum
        } else {
            Intrinsic::MaximumNum
        };
        let number = self.builder.call(intrinsic, ty, vec![a, b]);
        self.builder.select(signals, nan, number)
    }

    fn integer_operation(
        &mut self,
        from: &Instruction,
        opcode: &str,
        ty: &Type,
        sources: &[Operand],
    ) -> Step<Option<Operand>> {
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
                let picked = picked.collect::<Step<Vec<_>>>()?;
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
    fn with_carry(&mut self, opcode: &str, ty: &Type, sources: &[Operand]) -> Step<Vec<Operand>> {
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
    fn truth(&mut self, condition: Operand) -> Operand {
        let ty = self.builder.ty(&condition).with_scalar(Type::I1);
        self.resize(condition, &ty)
    }

    fn by_constant(&mut self, op: BinaryOp, value: Operand, amount: u32) -> Operand {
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
