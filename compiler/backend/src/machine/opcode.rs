//! Vector instructions: their operand types and encodings.

use negzero_ir::{FloatPredicate, IntPredicate};
use negzero_isa::{Feature, Target};

use super::{Code, Inst, Place};
use crate::graph::{F16, F32, F64, I1, I16, I32, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// VOP1, VOP2 or VOPC: it has a 32-bit encoding besides VOP3, and SDWA where that exists.
    Short,
    /// VOP3 only.
    Long,
    Packed,
    Mix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Opcode {
    /// The mnemonic is the stem and then the suffix.
    pub stem: &'static str,
    pub suffix: &'static str,
    /// The stem that gives the same result with the first two sources exchanged.
    pub exchanged: Option<&'static str>,
    pub form: Form,
    /// `i1` stands for a lane mask.
    pub dst: Ty,
    pub src: [Ty; 3],
}

pub(crate) const MOV: Opcode = Opcode::int("v_mov_b32", Form::Short);
pub(crate) const AND: Opcode = Opcode::int("v_and_b32", Form::Short).commutative();
pub(crate) const OR: Opcode = Opcode::int("v_or_b32", Form::Short).commutative();
pub(crate) const XOR: Opcode = Opcode::int("v_xor_b32", Form::Short).commutative();
/// The shifts take the amount first.
pub(crate) const SHL: Opcode = Opcode::int("v_lshlrev_b32", Form::Short);
pub(crate) const LSHR: Opcode = Opcode::int("v_lshrrev_b32", Form::Short);
pub(crate) const ASHR: Opcode = Opcode::int("v_ashrrev_i32", Form::Short);
/// The bits of the second source where the first has ones, and of the third elsewhere.
pub(crate) const BFI: Opcode = Opcode::int("v_bfi_b32", Form::Long);
/// It moves bits, but its modifiers act on bit 31 as if they were floats.
pub(crate) const CNDMASK: Opcode =
    Opcode::int("v_cndmask_b32", Form::Short).types(I32, [F32, F32, I1]);
pub(crate) const CNDMASK_16: Opcode =
    Opcode::int("v_cndmask_b16", Form::Long).types(I16, [I16, I16, I1]);
pub(crate) const HALF_TO_SINGLE: Opcode = Opcode::convert("v_cvt_f32_f16", F32, F16);
pub(crate) const SINGLE_TO_HALF: Opcode = Opcode::convert("v_cvt_f16_f32", F16, F32);

fn float_suffix(ty: Ty) -> &'static str {
    match ty {
        F16 => "_f16",
        F64 => "_f64",
        _ => "_f32",
    }
}

impl Opcode {
    /// An instruction on 32-bit integers.
    pub const fn int(mnemonic: &'static str, form: Form) -> Self {
        Opcode {
            stem: mnemonic,
            suffix: "",
            exchanged: None,
            form,
            dst: I32,
            src: [I32; 3],
        }
    }

    pub const fn convert(mnemonic: &'static str, to: Ty, from: Ty) -> Self {
        Self::int(mnemonic, Form::Short).types(to, [from; 3])
    }

    /// An instruction whose result and sources all have one float type.
    pub fn float(stem: &'static str, form: Form, ty: Ty) -> Self {
        Opcode {
            suffix: float_suffix(ty),
            ..Self::int(stem, form).types(ty, [ty; 3])
        }
    }

    /// A commutative float instruction with two sources.
    pub fn float_pair(stem: &'static str, ty: Ty) -> Self {
        let form = if ty == F64 { Form::Long } else { Form::Short };
        Self::float(stem, form, ty).commutative()
    }

    pub const fn types(self, dst: Ty, src: [Ty; 3]) -> Self {
        Opcode { dst, src, ..self }
    }

    pub const fn commutative(self) -> Self {
        self.exchanging(self.stem)
    }

    pub const fn exchanging(self, stem: &'static str) -> Self {
        Opcode {
            exchanged: Some(stem),
            ..self
        }
    }

    pub fn float_compare(predicate: FloatPredicate, ty: Ty) -> Self {
        // In the order of the predicates, whose bits are equal, greater, less and unordered.
        const STEMS: [&str; 16] = [
            "v_cmp_f",
            "v_cmp_eq",
            "v_cmp_gt",
            "v_cmp_ge",
            "v_cmp_lt",
            "v_cmp_le",
            "v_cmp_lg",
            "v_cmp_o",
            "v_cmp_u",
            "v_cmp_nlg",
            "v_cmp_nle",
            "v_cmp_nlt",
            "v_cmp_nge",
            "v_cmp_ngt",
            "v_cmp_neq",
            "v_cmp_tru",
        ];
        let code = predicate as usize;
        let mirrored = code & 9 | (code & 2) << 1 | (code & 4) >> 1;
        let opcode = Self::float(STEMS[code], Form::Short, ty).types(I1, [ty; 3]);
        opcode.exchanging(STEMS[mirrored])
    }

    /// A comparison of 32- or 64-bit integers.
    pub fn int_compare(predicate: IntPredicate, ty: Ty) -> Self {
        use IntPredicate::*;
        let (stem, mirrored) = match predicate {
            Eq => ("v_cmp_eq", "v_cmp_eq"),
            Ne => ("v_cmp_ne", "v_cmp_ne"),
            Ugt | Sgt => ("v_cmp_gt", "v_cmp_lt"),
            Uge | Sge => ("v_cmp_ge", "v_cmp_le"),
            Ult | Slt => ("v_cmp_lt", "v_cmp_gt"),
            Ule | Sle => ("v_cmp_le", "v_cmp_ge"),
        };
        let suffixes = match predicate {
            Sgt | Sge | Slt | Sle => ["_i32", "_i64"],
            _ => ["_u32", "_u64"],
        };
        Opcode {
            suffix: suffixes[usize::from(ty != I32)],
            ..Self::int(stem, Form::Short)
                .types(I1, [ty; 3])
                .exchanging(mirrored)
        }
    }

    /// The type of a source. A fourth one is the implicit `vcc`.
    pub fn source_type(&self, index: usize) -> Ty {
        self.src.get(index).copied().unwrap_or(I1)
    }

    /// Whether a source may carry `neg`, and `abs` unless the instruction is packed.
    pub fn takes_sign(&self, index: usize) -> bool {
        self.source_type(index).float().is_some() || *self == CNDMASK_16 && index < 2
    }

    /// Whether the instruction can read and write the high halves of registers.
    pub fn reaches_halves(&self, target: &Target) -> bool {
        let compares = self.dst == I1 && !target.has(Feature::SdwaScalar);
        let sdwa = self.form == Form::Short && target.has(Feature::Sdwa) && !compares;
        sdwa || target.has(Feature::RealTrue16) && matches!(self.form, Form::Short | Form::Long)
    }
}

impl Inst {
    pub fn needs_sdwa(&self, target: &Target) -> bool {
        let halves = self.merge.is_some() || self.srcs.iter().any(|src| src.high);
        let short = self
            .opcode()
            .is_some_and(|opcode| opcode.form == Form::Short);
        halves && short && target.has(Feature::Sdwa)
    }

    /// Whether the 32-bit encoding can hold this instruction.
    pub fn fits_32_bits(&self, code: &Code, target: &Target) -> bool {
        let Some(opcode) = self.opcode().filter(|opcode| opcode.form == Form::Short) else {
            return false;
        };
        let plain =
            !self.clamp && self.omod.is_none() && self.srcs.iter().all(|s| s.sign.is_plain());
        let mask_results = &self.dsts[usize::from(opcode.dst != I1)..];
        let mask_source = self.srcs.get(2).map(|src| src.place);
        let masks_in_vcc = mask_results
            .iter()
            .copied()
            .chain(mask_source)
            .all(Place::is_vcc);
        let second_is_vector = self.srcs.get(1).is_none_or(|src| code.is_vector(src.place));
        plain && masks_in_vcc && second_is_vector && !self.needs_sdwa(target)
    }
}
