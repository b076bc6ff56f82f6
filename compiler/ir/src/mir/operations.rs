//! Generic MIR as an IR function: intrinsics and float arithmetic.

use super::body::float_of_width;
use super::translate::{OrUnsupported, Translator, as_integers, misfit};
use super::{Instruction, Operand as MirOperand};
use crate::{
    BinaryOp, CastOp, Constant, FastMath, FloatPredicate, FpClass, Intrinsic, Operand, Rounding,
    Type,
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
fn as_floats(ty: &Type) -> OrUnsupported<Type> {
    let kind = ty.float_kind().or(float_of_width(ty.scalar().bits()));
    kind.map(|kind| ty.with_scalar(Type::Float(kind)))
        .ok_or_else(|| format!(" of {} bits", ty.scalar().bits()))
}

/// The type that one word of an intrinsic's signature gives a register.
fn as_word(word: &str, ty: &Type) -> OrUnsupported<Type> {
    match word {
        "F" | "G" | "E" | "half" | "float" | "v2f16" => as_floats(ty),
        _ => Ok(as_integers(ty)),
    }
}

impl Translator<'_> {
    /// The results of an instruction whose definitions have the low-level types `types`.
    pub fn operation(
        &mut self,
        instruction: &Instruction,
        types: &[Type],
    ) -> OrUnsupported<Vec<Operand>> {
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
    pub fn flagged(&mut self, from: &Instruction, value: Operand, may_be_poison: bool) -> Operand {
        let function = &self.builder.function;
        let is_float = function.blocks[self.builder.block.index()]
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
    fn argument(&mut self, operand: &MirOperand, word: &str) -> OrUnsupported<Operand> {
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

    /// Whether a `G_FMAD` of this operand is past the legalizer, as its register bank shows, in a
    /// function that keeps denormals. The legalizer would have split it, so it can only stand for
    /// `v_mad`, which always flushes.
    fn is_legal_only_when_flushing(&self, operand: &MirOperand, ty: &Type) -> bool {
        let (MirOperand::Register(register), Type::Float(kind)) = (operand, ty) else {
            return false;
        };
        let mode = self.builder.function.attrs.denormal_mode(*kind);
        mode == crate::DenormalMode::IEEE && self.bank(register).is_some()
    }

    fn floats<const N: usize>(&mut self, operands: &[MirOperand]) -> OrUnsupported<[Operand; N]> {
        let values = operands.iter().map(|operand| self.argument(operand, "F"));
        values
            .collect::<OrUnsupported<Vec<_>>>()?
            .try_into()
            .map_err(|_| misfit())
    }

    fn intrinsic(
        &mut self,
        from: &Instruction,
        intrinsic: Intrinsic,
        operands: &[MirOperand],
        types: &[Type],
    ) -> OrUnsupported<Vec<Operand>> {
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
        let mut args = args.collect::<OrUnsupported<Vec<_>>>()?;
        let types = results
            .iter()
            .zip(types)
            .map(|(word, ty)| as_word(word, ty))
            .collect::<OrUnsupported<Vec<_>>>()?;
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
    ) -> OrUnsupported<Option<Operand>> {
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
                let ty = self.builder.ty(&a);
                if self.is_legal_only_when_flushing(&operands[0], &ty) {
                    self.builder.call(Intrinsic::AmdFmadFtz, ty, vec![a, b, c])
                } else {
                    let product = self.builder.binary(BinaryOp::FMul, a, b);
                    let product = self.flagged(from, product, false);
                    self.builder.binary(BinaryOp::FAdd, product, c)
                }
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

    /// `G_AMDGPU_CLAMP` and the legacy minimum and maximum, but for how they flush. That is near
    /// enough to blame a pass, and not for a verdict.
    pub fn nearly(&mut self, from: &Instruction) -> OrUnsupported<Operand> {
        use FloatPredicate::{Ogt, Ole, Olt, Ule};
        if let Ok([a, b]) = self.floats(&from.operands) {
            let predicate = if from.opcode.contains("MIN") {
                Olt
            } else {
                Ogt
            };
            let is_first = self.builder.fcmp(predicate, &a, &b);
            return Ok(self.builder.select(is_first, a, b));
        }
        let [value] = self.floats(&from.operands)?;
        let ty = self.builder.ty(&value);
        let kind = ty.float_kind().ok_or_else(misfit)?;
        let [zero, one] = [0.0, 1.0].map(|it| Constant::float(kind, it).splat(&ty));
        let low = if self.builder.function.dx10_clamp() {
            Ule
        } else {
            Ole
        };
        let is_low = self.builder.fcmp(low, &value, zero.clone());
        let is_high = self.builder.fcmp(Ogt, &value, one.clone());
        let canonical = self.builder.call(Intrinsic::Canonicalize, ty, vec![value]);
        let capped = self.builder.select(is_high, one, canonical);
        Ok(self.builder.select(is_low, zero, capped))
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
}
