//! What only some processors have: narrow formats, dot products and matrix products.

use std::ops::RangeInclusive;

use negzero_ir::{
    ArbitraryFormat, CastOp, Constant, FastMath, FloatKind, InstructionKind, Intrinsic, Operand,
    Rounding, Type,
};
use negzero_isa::Target;
use negzero_semantics::Modelled;

use super::draft::Draft;
use super::table::Takes::{Float, Number};
use super::table::What::Start;
use super::table::{Row, plain, rows};
use super::{Compiler, Profile};

/// The first LLVM with `llvm.convert.to.arbitrary.fp` in its backends.
const FIRST_WITH_ARBITRARY: u32 = 23;

pub(super) static ROWS: &[Row] = rows! {
    "start.any-chip" 900 Start(false);
    "start.chip" 100 Start(true);

    "chip.widen" 3000 plain(Number, |draft, x| call_of(draft, Widening, x));
    "chip.narrow" 4000 plain(Float, |draft, x| call_of(draft, Narrowing, x));
    "chip.dot" 3000 plain(Number, |draft, x| call_of(draft, Dot, x));
    "chip.dot-idiom" 600 plain(Float, spelled_out_dot);
    "chip.matrix" 800 plain(Float, |draft, x| call_of(draft, Matrix, x));
    "chip.tanh" 500 plain(Float, |draft, x| call_of(draft, Tanh, x));
    "chip.from-arbitrary" 1500 plain(Number, from_arbitrary);
    "chip.to-arbitrary" 1500 plain(Float, to_arbitrary);
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Group {
    Widening,
    Narrowing,
    Dot,
    Matrix,
    Tanh,
}
use Group::{Dot, Matrix, Narrowing, Tanh, Widening};

/// An intrinsic that stands for one instruction.
#[derive(Debug)]
pub(super) struct Call {
    group: Group,
    /// What follows `llvm.amdgcn.`, with `@` for either of `fp8` and `bf8`.
    name: &'static str,
    /// The result and the arguments. `#N` is an `i32` constant below N, and `#i1` a constant bit.
    signature: &'static str,
    /// The versions of LLVM that take it in this form.
    versions: RangeInclusive<u32>,
    /// The instruction, if the name with `v_` in front is not it.
    mnemonic: Option<&'static str>,
    /// The processors' major version, where the signature depends on it.
    major: Option<u32>,
}

const fn call(group: Group, since: u32, name: &'static str, signature: &'static str) -> Call {
    Call {
        group,
        name,
        signature,
        versions: since..=u32::MAX,
        mnemonic: None,
        major: None,
    }
}

impl Call {
    const fn of(self, mnemonic: &'static str) -> Call {
        Call {
            mnemonic: Some(mnemonic),
            ..self
        }
    }

    const fn on(self, major: u32) -> Call {
        Call {
            major: Some(major),
            ..self
        }
    }

    const fn until(self, last: u32) -> Call {
        Call {
            versions: *self.versions.start()..=last,
            ..self
        }
    }

    pub fn suits(&self, target: &Target, instructions: &[Modelled]) -> bool {
        let named = || format!("v_{}", self.name.replace('.', "_").replace('@', "fp8"));
        let mnemonic = self.mnemonic.map_or_else(named, str::to_owned);
        self.major.is_none_or(|it| it == target.version().0 as u32)
            && instructions.iter().any(|it| it.mnemonic == mnemonic)
    }
}

#[rustfmt::skip]
static CALLS: &[Call] = &[
    call(Widening, 19, "cvt.f32.@", "f32 i32 #4"),
    call(Widening, 19, "cvt.pk.f32.@", "v2f32 i32 #i1"),
    call(Widening, 22, "cvt.f32.fp8.e5m3", "f32 i32 #4").of("v_cvt_f16_fp8"),
    call(Widening, 22, "cvt.f16.@", "f16 i32 #4"),
    call(Widening, 22, "cvt.pk.f16.@", "v2f16 i16"),
    call(Widening, 20, "cvt.scalef32.f32.@", "f32 i32 f32 #4"),
    call(Widening, 20, "cvt.scalef32.f16.@", "v2f16 v2f16 i32 f32 #4 #i1"),
    call(Widening, 20, "cvt.scalef32.pk.f32.@", "v2f32 i32 f32 #i1"),
    call(Widening, 20, "cvt.scalef32.pk.f16.@", "v2f16 i32 f32 #i1"),
    call(Widening, 20, "cvt.scalef32.pk.bf16.@", "v2bf16 i32 f32 #i1"),
    call(Widening, 20, "cvt.scalef32.pk.f32.fp4", "v2f32 i32 f32 #4"),
    call(Widening, 20, "cvt.scalef32.pk.f16.fp4", "v2f16 i32 f32 #4"),
    call(Widening, 20, "cvt.scalef32.pk32.f16.fp6", "v32f16 v6i32 f32"),
    call(Narrowing, 19, "cvt.pk.@.f32", "i32 f32 f32 i32 #i1"),
    call(Narrowing, 19, "cvt.sr.@.f32", "i32 f32 i32 i32 #4"),
    call(Narrowing, 22, "cvt.pk.fp8.f32.e5m3", "i32 f32 f32 i32 #i1").of("v_cvt_f16_fp8"),
    call(Narrowing, 22, "cvt.pk.@.f16", "i16 v2f16"),
    call(Narrowing, 22, "cvt.sr.@.f16", "i32 f16 i32 i32 #4"),
    call(Narrowing, 22, "cvt.sr.pk.bf16.f32", "v2bf16 f32 f32 i32"),
    call(Narrowing, 20, "cvt.scalef32.pk.@.f32", "v2i16 v2i16 f32 f32 f32 #i1"),
    call(Narrowing, 20, "cvt.scalef32.pk.@.f16", "v2i16 v2i16 v2f16 f32 #i1"),
    call(Narrowing, 20, "cvt.scalef32.pk.@.bf16", "v2i16 v2i16 v2bf16 f32 #i1"),
    call(Narrowing, 20, "cvt.scalef32.sr.@.f32", "i32 i32 f32 i32 f32 #4"),
    call(Narrowing, 20, "cvt.scalef32.pk.fp4.f32", "i32 i32 f32 f32 f32 #4"),
    call(Narrowing, 20, "cvt.scalef32.pk32.bf6.f16", "v6i32 v32f16 f32"),
    call(Narrowing, 22, "cvt.scalef32.pk8.@.f32", "v2i32 v8f32 f32"),
    call(Dot, 15, "fdot2", "f32 v2f16 v2f16 f32 #i1").of("v_dot2_f32_f16"),
    call(Dot, 19, "fdot2.f32.bf16", "f32 v2bf16 v2bf16 f32 #i1").of("v_dot2_f32_bf16"),
    call(Dot, 19, "fdot2.f16.f16", "f16 v2f16 v2f16 f16").of("v_dot2_f16_f16"),
    call(Dot, 19, "fdot2.bf16.bf16", "bf16 v2bf16 v2bf16 bf16").of("v_dot2_bf16_bf16"),
    call(Dot, 19, "dot4.f32.@.@", "f32 i32 i32 f32"),
    call(Matrix, 15, "mfma.f32.16x16x4f32", "v4f32 f32 f32 v4f32 #1 #1 #8").of("v_mfma_f32_16x16x4f32"),
    call(Matrix, 15, "mfma.f32.16x16x16f16", "v4f32 v4f16 v4f16 v4f32 #1 #1 #8").of("v_mfma_f32_16x16x16f16"),
    call(Matrix, 15, "mfma.f64.16x16x4f64", "v4f64 f64 f64 v4f64 #1 #1 #1").of("v_mfma_f64_16x16x4f64"),
    call(Matrix, 19, "mfma.f32.16x16x32.@.@", "v4f32 i64 i64 v4f32 #1 #1 #1"),
    call(Matrix, 20, "mfma.f32.16x16x32.bf16", "v4f32 v8bf16 v8bf16 v4f32 #1 #1 #1"),
    call(Matrix, 19, "wmma.f32.16x16x16.f16.v8f32.v16f16", "v8f32 v16f16 v16f16 v8f32").of("v_wmma_f32_16x16x16_f16").on(11),
    call(Matrix, 19, "wmma.f32.16x16x16.f16.v8f32.v8f16", "v8f32 v8f16 v8f16 v8f32").of("v_wmma_f32_16x16x16_f16").on(12),
    call(Matrix, 19, "wmma.f32.16x16x16.@.@.v8f32.v2i32", "v8f32 v2i32 v2i32 v8f32").of("v_wmma_f32_16x16x16_fp8_fp8").on(12),
    call(Matrix, 22, "wmma.f32.16x16x4.f32.v8f32.v2f32", "v8f32 #i1 v2f32 #i1 v2f32 #i16 v8f32 #i1 #i1").of("v_wmma_f32_16x16x4_f32").until(22),
    call(Matrix, 23, "wmma.f32.16x16x32.f16.v8f32.v16f16", "v8f32 v16f16 v16f16 #i16 v8f32 #i1 #i1").of("v_wmma_f32_16x16x32_f16"),
    call(Tanh, 22, "tanh.f32", "f32 f32"),
    call(Tanh, 22, "tanh.f16", "f16 f16"),
    call(Tanh, 22, "tanh.bf16", "bf16 bf16"),
];

/// Those that the compiler takes, of the ones that `suit` its processor.
pub(super) fn calls(profile: Profile, suit: impl Fn(&Call) -> bool) -> Vec<&'static Call> {
    let is_taken = |call: &&Call| {
        let has_version = match profile.compiler {
            // The whole table is held against LLVM 22.
            Compiler::Llvm(u32::MAX) => call.versions.contains(&22),
            Compiler::Llvm(version) => call.versions.contains(&version),
            Compiler::BuiltIn => false,
        };
        has_version && (profile.has_format(FloatKind::BFloat) || !call.signature.contains("bf16"))
    };
    CALLS
        .iter()
        .filter(is_taken)
        .filter(|it| suit(it))
        .collect()
}

fn type_named(word: &str) -> Type {
    let digits = |it: char| it.is_ascii_digit();
    if let Some(rest) = word.strip_prefix('v') {
        let scalar = rest.trim_start_matches(digits);
        let lanes = rest[..rest.len() - scalar.len()]
            .parse()
            .expect("a count of lanes");
        return Type::vector(lanes, type_named(scalar));
    }
    match word {
        "f16" => Type::F16,
        "bf16" => Type::BF16,
        "f32" => Type::F32,
        "f64" => Type::F64,
        _ => Type::Int(word[1..].parse().expect("a width")),
    }
}

/// A value of the type `to` that depends on `x`.
fn fitted(draft: &mut Draft, mut x: Operand, to: &Type) -> Option<Operand> {
    let from = draft.ty(&x);
    if from == *to {
        return Some(x);
    } else if from.bits() == to.bits() && from.is_float() != to.is_float() {
        return Some(draft.code.bitcast(x, to.clone()));
    } else if from.scalar() != &from {
        let lane = draft.dice.below(from.lanes() as usize);
        x = draft.code.extract_element(x, lane as u32);
    }
    if from.scalar() != to.scalar() {
        from.is_float().then_some(())?;
        x = draft.reformat(x, to.float_kind()?)?;
    }
    if to.scalar() == to {
        return Some(x);
    }
    let (vector, lane) = (draft.operand(to), draft.dice.below(to.lanes() as usize));
    Some(draft.code.insert_element(vector, x, lane as u32))
}

fn call_of(draft: &mut Draft, group: Group, x: Operand) -> Option<Operand> {
    let calls = draft
        .dice
        .chip_calls()
        .iter()
        .filter(|it| it.group == group);
    let call = draft.dice.pick_any(calls)?;
    let words = Vec::from_iter(call.signature.split(' '));
    let own = draft
        .dice
        .pick_any((1..words.len()).filter(|&at| !words[at].starts_with('#')))?;
    let mut operands = Vec::new();
    for (at, word) in words.iter().enumerate().skip(1) {
        operands.push(match word.strip_prefix('#') {
            Some("i1") => Constant::int(1, draft.dice.percent(35).into()).into(),
            Some("i16") => Constant::int(16, draft.dice.below(4) as u64).into(),
            Some(bound) => Constant::int(32, draft.dice.below(bound.parse().ok()?) as u64).into(),
            None if at == own => fitted(draft, x.clone(), &type_named(word))?,
            None => draft.operand(&type_named(word)),
        });
    }
    if group == Tanh {
        return Some(
            draft
                .code
                .call(Intrinsic::AmdTanh, type_named(words[0]), operands),
        );
    }
    let mut what = format!("call to @llvm.amdgcn.{}", call.name);
    while let Some(at) = what.rfind(".@") {
        what.replace_range(at + 1..at + 2, draft.dice.pick(&["fp8", "bf8"]));
    }
    Some(draft.code.push(
        type_named(words[0]),
        InstructionKind::Opaque { what, operands },
    ))
}

/// Two steps of a sum of products of halves, which LLVM may make one instruction.
fn spelled_out_dot(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let pair = Type::vector(2, Type::F16);
    let factors = [draft.variable(&pair), draft.operand(&pair)];
    let mut sum = fitted(draft, x, &Type::F32)?;
    for lane in 0..2 {
        let [a, b] = factors
            .clone()
            .map(|it| draft.code.extract_element(it, lane));
        let [a, b] = [
            draft.reformat(a, FloatKind::Single)?,
            draft.reformat(b, FloatKind::Single)?,
        ];
        sum = draft.apply(Intrinsic::Fma, [&a, &b, &sum]);
        draft.code.set_fast_math(FastMath::CONTRACT);
    }
    Some(sum)
}

/// One of the formats that LLVM converts, with its width.
fn arbitrary_format(draft: &mut Draft) -> Option<(ArbitraryFormat, Type)> {
    use ArbitraryFormat::*;
    let profile = draft.dice.profile;
    let is_lowered = profile.since(FIRST_WITH_ARBITRARY) && !profile.global_isel;
    (is_lowered && profile != Profile::EVERYTHING).then_some(())?;
    let format = draft
        .dice
        .pick(&[E4M3FN, E4M3FN, E5M2, E5M2, E2M3FN, E3M2FN, E2M1FN]);
    Some((format, Type::Int(format.bits())))
}

fn from_arbitrary(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (format, code) = arbitrary_format(draft)?;
    let own = draft.ty(&x);
    let bits = draft
        .code
        .bitcast(x, own.with_scalar(Type::Int(own.scalar().bits())));
    (own.scalar().bits() > code.bits()).then_some(())?;
    let code = draft.code.cast(CastOp::Trunc, bits, own.with_scalar(code));
    let to = own.with_scalar(Type::Float(draft.format()));
    Some(
        draft
            .code
            .call(Intrinsic::FromArbitrary(format), to, vec![code]),
    )
}

fn to_arbitrary(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (format, code) = arbitrary_format(draft)?;
    let rounding = match draft.dice.percent(30) {
        true => draft.dice.pick(Rounding::ALL),
        false => Rounding::NearestEven,
    };
    let (own, saturates) = (
        draft.ty(&x),
        Constant::int(1, draft.dice.percent(50).into()),
    );
    let intrinsic = Intrinsic::ToArbitrary(format, rounding);
    let code = draft
        .code
        .call(intrinsic, own.with_scalar(code), vec![x, saturates.into()]);
    Some(
        draft
            .code
            .cast(CastOp::ZExt, code, own.with_scalar(Type::I32)),
    )
}
