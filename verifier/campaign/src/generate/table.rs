//! The table of what can be generated for any compiler.

use negzero_ir::BinaryOp::*;
use negzero_ir::Intrinsic::*;
use negzero_ir::{BinaryOp, CallingConv, FloatKind, FunctionAttrs, Intrinsic, Operand};

use super::draft::Draft;
use super::{chip, constants, flow, idioms, opt, steps, strict, wave};

/// Appends instructions that use a value, and gives their result; `None` if its type does
/// not suit.
pub(super) type Build = fn(&mut Draft, Operand) -> Option<Operand>;

/// What an operation can start from, as a scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Float,
    /// An integer of more than one bit.
    Int,
    Bool,
    /// A float or an integer of more than one bit.
    Number,
}

/// What a row appends to a function: one instruction, or an idiom of several.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Binary(BinaryOp),
    Call(Intrinsic),
    Plain(Build),
    /// Mutated after it is built.
    Idiom(Build),
}

/// Rows of one variant are drawn against each other.
pub(super) enum What {
    Mutant(bool),
    /// Whether a case is of the family that has this row.
    Start(bool),
    Convention(CallingConv),
    Format(FloatKind),
    Lanes(u32),
    /// The number of operations.
    Size(u32),
    /// Function attributes.
    Attributes(&'static [(&'static str, &'static str)]),
    Flags(FlagStyle),
    Constant(constants::Recipe),
    Operation(Takes, Operation),
}

/// How a function's instructions get fast-math flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FlagStyle {
    None,
    /// Drawn afresh for each instruction.
    Mixed,
    /// One set on nearly all, as folds that span several instructions need.
    Uniform,
}

pub(super) struct Row {
    pub name: &'static str,
    pub weight: u32,
    pub what: What,
}

macro_rules! rows {
    ($($name:literal $weight:literal $what:expr;)*) => {
        &[$(Row { name: $name, weight: $weight, what: $what }),*]
    };
}
pub(super) use rows;

/// A kind of case. Each has rows of its own, which shift no choice of a case of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Plain,
    Opt,
    Wave,
    Strict,
    Chip,
}

impl Family {
    pub const ALL: [Family; 5] = [
        Family::Plain,
        Family::Opt,
        Family::Wave,
        Family::Strict,
        Family::Chip,
    ];

    /// Whether a fuzzer's raw bytes can draw the row at this position, among the plain rows and then
    /// the family's. Stored bytes would mean other functions if they saw new rows, so those go at
    /// the end of their table, and these counts never change.
    pub fn is_known_to_bytes(self, position: usize) -> bool {
        const PLAIN: usize = 204;
        let own = match self {
            Family::Plain => 0,
            Family::Opt => 14,
            Family::Wave => 17,
            Family::Strict => 11,
            Family::Chip => 10,
        };
        position < PLAIN || (ROWS.len()..ROWS.len() + own).contains(&position)
    }

    /// The rows that are drawn from besides those for any compiler.
    pub fn rows(self) -> &'static [Row] {
        match self {
            Family::Plain => &[],
            Family::Opt => opt::ROWS,
            Family::Wave => wave::ROWS,
            Family::Strict => strict::ROWS,
            Family::Chip => chip::ROWS,
        }
    }
}

/// The rows that a compiler's cases draw on.
pub(super) fn rows_for_llc() -> impl Iterator<Item = &'static Row> + Clone {
    [ROWS, wave::ROWS, strict::ROWS, chip::ROWS]
        .into_iter()
        .flatten()
}

pub(super) fn all_rows() -> impl Iterator<Item = &'static Row> + Clone {
    rows_for_llc().chain(opt::ROWS)
}

const fn binary(takes: Takes, op: BinaryOp) -> What {
    What::Operation(takes, Operation::Binary(op))
}

pub(super) const fn call(takes: Takes, intrinsic: Intrinsic) -> What {
    What::Operation(takes, Operation::Call(intrinsic))
}

pub(super) const fn plain(takes: Takes, build: Build) -> What {
    What::Operation(takes, Operation::Plain(build))
}

const fn idiom(takes: Takes, build: Build) -> What {
    What::Operation(takes, Operation::Idiom(build))
}

use Takes::{Bool, Float, Int, Number};
use What::{Attributes, Constant, Convention, Flags, Format, Lanes, Mutant, Size};

const FLUSH: &str = "preserve-sign,preserve-sign";

pub(super) static ROWS: &[Row] = rows! {
    "start.fresh" 100 Mutant(false);
    "start.mutant" 100 Mutant(true);

    "convention.default" 700 Convention(CallingConv::Default);
    "convention.kernel" 140 Convention(CallingConv::Kernel);
    "convention.fast" 10 Convention(CallingConv::Fast);
    "convention.gfx" 30 Convention(CallingConv::Gfx);
    "convention.ps" 60 Convention(CallingConv::Ps);
    "convention.cs" 60 Convention(CallingConv::Cs);
    "convention.vs" 4 Convention(CallingConv::Vs);
    "convention.gs" 4 Convention(CallingConv::Gs);
    "convention.hs" 4 Convention(CallingConv::Hs);
    "convention.ls" 4 Convention(CallingConv::Ls);
    "convention.es" 4 Convention(CallingConv::Es);

    "type.float" 360 Format(FloatKind::Single);
    "type.half" 320 Format(FloatKind::Half);
    "type.bfloat" 140 Format(FloatKind::BFloat);
    "type.double" 180 Format(FloatKind::Double);

    "lanes.1" 700 Lanes(1);
    "lanes.2" 240 Lanes(2);
    "lanes.3" 25 Lanes(3);
    "lanes.4" 35 Lanes(4);
    "lanes.8" 3 Lanes(8);

    "steps.1" 260 Size(1);
    "steps.2" 340 Size(2);
    "steps.3" 240 Size(3);
    "steps.4" 120 Size(4);
    "steps.6" 40 Size(6);

    "attributes.none" 660 Attributes(&[]);
    "attributes.flush-f32" 90 Attributes(&[(FunctionAttrs::DENORMAL_F32, FLUSH)]);
    "attributes.flush-all" 60 Attributes(&[(FunctionAttrs::DENORMAL, FLUSH)]);
    "attributes.flush-outputs" 10 Attributes(&[(FunctionAttrs::DENORMAL, "preserve-sign,ieee")]);
    "attributes.flush-inputs" 10 Attributes(&[(FunctionAttrs::DENORMAL, "ieee,preserve-sign")]);
    "attributes.dynamic" 10 Attributes(&[(FunctionAttrs::DENORMAL, "dynamic,dynamic")]);
    "attributes.dynamic-f32" 5 Attributes(&[(FunctionAttrs::DENORMAL_F32, "dynamic,dynamic")]);
    "attributes.nsz" 50 Attributes(&[(FunctionAttrs::NO_SIGNED_ZEROS, "true")]);
    "attributes.nnan" 25 Attributes(&[(FunctionAttrs::NO_NANS, "true")]);
    "attributes.ninf" 10 Attributes(&[(FunctionAttrs::NO_INFS, "true")]);
    "attributes.unsafe" 10 Attributes(&[(FunctionAttrs::UNSAFE, "true")]);
    "attributes.approximate" 5 Attributes(&[(FunctionAttrs::APPROX_FUNC, "true")]);
    "attributes.no-ieee" 25 Attributes(&[(FunctionAttrs::IEEE, "false")]);
    "attributes.no-dx10-clamp" 25 Attributes(&[(FunctionAttrs::DX10_CLAMP, "false")]);
    "attributes.omod" 25 Attributes(&[(FunctionAttrs::IEEE, "false"), (FunctionAttrs::DENORMAL, FLUSH)]);

    "flags.none" 500 Flags(FlagStyle::None);
    "flags.mixed" 350 Flags(FlagStyle::Mixed);
    "flags.uniform" 150 Flags(FlagStyle::Uniform);

    "constant.inline" 280 Constant(constants::inline);
    "constant.zero" 190 Constant(|_, _| 0);
    "constant.inverse-two-pi" 50 Constant(|_, kind| constants::inverse_two_pi(kind));
    "constant.nearly-inline" 60 Constant(constants::nearly_inline);
    "constant.infinity" 60 Constant(|_, kind| kind.infinity());
    "constant.nan" 50 Constant(constants::nan);
    "constant.extreme" 80 Constant(constants::extreme);
    "constant.power-of-two" 80 Constant(constants::power_of_two);
    "constant.boundary" 90 Constant(constants::boundary);
    "constant.random" 60 Constant(|dice, _| dice.bits());

    "op.fneg" 420 plain(Float, |draft, x| Some(draft.code.fneg(x)));
    "op.fabs" 240 call(Float, Fabs);
    "op.fneg-fabs" 120 plain(Float, |draft, x| Some(draft.negative_magnitude(x)));
    "op.copysign" 140 plain(Float, steps::copysign);
    "op.fadd" 260 binary(Float, FAdd);
    "op.fsub" 260 binary(Float, FSub);
    "op.fmul" 280 binary(Float, FMul);
    "op.fdiv" 40 binary(Float, FDiv);
    "op.frem" 8 binary(Float, FRem);
    "op.fma" 160 call(Float, Fma);
    "op.fmuladd" 90 call(Float, FMulAdd);
    "op.canonicalize" 130 call(Float, Canonicalize);
    "op.arithmetic-fence" 10 call(Float, ArithmeticFence);
    "op.minnum" 90 call(Float, MinNum);
    "op.maxnum" 90 call(Float, MaxNum);
    "op.minimum" 45 call(Float, Minimum);
    "op.maximum" 45 call(Float, Maximum);
    "op.minimumnum" 45 call(Float, MinimumNum);
    "op.maximumnum" 45 call(Float, MaximumNum);
    "op.floor" 40 call(Float, Floor);
    "op.ceil" 40 call(Float, Ceil);
    "op.trunc" 40 call(Float, Trunc);
    "op.rint" 30 call(Float, Rint);
    "op.nearbyint" 15 call(Float, NearbyInt);
    "op.round" 50 call(Float, Round);
    "op.roundeven" 20 call(Float, RoundEven);
    "op.ldexp" 60 call(Float, Ldexp);
    "op.frexp" 45 call(Float, Frexp);
    "op.sqrt" 25 call(Float, Sqrt);
    "op.sin" 30 call(Float, Sin);
    "op.cos" 20 call(Float, Cos);
    "op.exp" 8 call(Float, Exp);
    "op.exp2" 12 call(Float, Exp2);
    "op.exp10" 8 call(Float, Exp10);
    "op.log" 8 call(Float, Log);
    "op.log2" 12 call(Float, Log2);
    "op.log10" 8 call(Float, Log10);
    "op.pow" 6 call(Float, Pow);
    "op.is-fpclass" 70 call(Float, IsFpClass);
    "op.fptosi-sat" 35 call(Float, FpToSiSat);
    "op.fptoui-sat" 35 call(Float, FpToUiSat);
    "op.lround" 10 call(Float, LRound);
    "op.lrint" 10 call(Float, LRint);
    "op.llround" 4 call(Float, LlRound);
    "op.llrint" 4 call(Float, LlRint);
    "op.convert-to-fp16" 2 call(Float, ConvertToFp16);
    "op.reduce-fadd" 15 call(Float, ReduceFAdd);
    "op.reduce-fmul" 10 call(Float, ReduceFMul);
    "op.reduce-fmin" 10 call(Float, ReduceFMin);
    "op.reduce-fmax" 10 call(Float, ReduceFMax);
    "op.reduce-fminimum" 8 call(Float, ReduceFMinimum);
    "op.reduce-fmaximum" 8 call(Float, ReduceFMaximum);
    "op.amdgcn-fract" 30 call(Float, AmdFract);
    "op.amdgcn-rcp" 35 call(Float, AmdRcp);
    "op.amdgcn-rsq" 15 call(Float, AmdRsq);
    "op.amdgcn-sqrt" 10 call(Float, AmdSqrt);
    "op.amdgcn-sin" 25 call(Float, AmdSin);
    "op.amdgcn-cos" 15 call(Float, AmdCos);
    "op.amdgcn-exp2" 8 call(Float, AmdExp2);
    "op.amdgcn-log" 8 call(Float, AmdLog);
    "op.amdgcn-fmed3" 70 call(Float, AmdFmed3);
    "op.amdgcn-class" 25 call(Float, AmdClass);
    "op.amdgcn-frexp-mant" 15 call(Float, AmdFrexpMant);
    "op.amdgcn-frexp-exp" 10 call(Float, AmdFrexpExp);
    "op.amdgcn-cvt-pkrtz" 30 call(Float, AmdCvtPkrtz);
    "op.amdgcn-fmul-legacy" 50 call(Float, AmdFmulLegacy);
    "op.amdgcn-fma-legacy" 20 call(Float, AmdFmaLegacy);
    "op.amdgcn-fmad-ftz" 20 call(Float, AmdFmadFtz);
    "op.amdgcn-rsq-clamp" 8 call(Float, AmdRsqClamp);
    "op.amdgcn-ldexp" 15 call(Float, AmdLdexp);
    "op.amdgcn-div-scale" 6 call(Float, AmdDivScale);
    "op.amdgcn-div-fmas" 6 call(Float, AmdDivFmas);
    "op.amdgcn-div-fixup" 8 call(Float, AmdDivFixup);
    "op.fcmp" 140 plain(Float, |draft, x| Some(draft.compare(x)));
    "op.fpext-fptrunc" 420 plain(Float, steps::change_format);
    "op.fptrunc-round" 15 plain(Float, steps::directed_truncation);
    "op.fptoi" 200 plain(Float, steps::to_integer);
    "op.branch" 30 plain(Float, flow::branch);
    "op.switch" 8 plain(Float, flow::switch);
    "op.assume" 15 plain(Float, flow::assume);

    "op.select" 260 plain(Number, steps::select);
    "op.bitcast" 260 plain(Number, steps::bitcast);
    "op.extractelement" 170 plain(Number, steps::extract);
    "op.insertelement" 150 plain(Number, steps::insert);
    "op.shufflevector" 170 plain(Number, steps::shuffle);
    "op.freeze" 25 plain(Number, |draft, x| Some(draft.code.freeze(x)));
    "op.through-stack" 15 plain(Number, flow::through_stack);
    "op.amdgcn-readfirstlane" 15 call(Number, ReadFirstLane);

    "op.itofp" 900 plain(Int, steps::to_float);
    "op.resize" 350 plain(Int, steps::resize);
    "op.icmp" 120 plain(Int, |draft, x| Some(draft.compare(x)));
    "op.and" 170 binary(Int, And);
    "op.or" 130 binary(Int, Or);
    "op.xor" 170 binary(Int, Xor);
    "op.shl" 110 binary(Int, Shl);
    "op.lshr" 150 binary(Int, LShr);
    "op.ashr" 90 binary(Int, AShr);
    "op.add" 50 binary(Int, Add);
    "op.sub" 40 binary(Int, Sub);
    "op.mul" 25 binary(Int, Mul);
    "op.udiv" 4 binary(Int, UDiv);
    "op.sdiv" 4 binary(Int, SDiv);
    "op.urem" 3 binary(Int, URem);
    "op.srem" 3 binary(Int, SRem);
    "op.smin" 20 call(Int, SMin);
    "op.smax" 20 call(Int, SMax);
    "op.umin" 20 call(Int, UMin);
    "op.umax" 10 call(Int, UMax);
    "op.abs" 15 call(Int, Abs);
    "op.ctlz" 6 call(Int, Ctlz);
    "op.cttz" 4 call(Int, Cttz);
    "op.ctpop" 4 call(Int, Ctpop);
    "op.bswap" 10 call(Int, Bswap);
    "op.bitreverse" 4 call(Int, BitReverse);
    "op.fshl" 10 call(Int, Fshl);
    "op.fshr" 10 call(Int, Fshr);
    "op.sadd-sat" 4 call(Int, SAddSat);
    "op.uadd-sat" 4 call(Int, UAddSat);
    "op.ssub-sat" 4 call(Int, SSubSat);
    "op.usub-sat" 4 call(Int, USubSat);
    "op.amdgcn-perm" 12 call(Int, AmdPerm);
    "op.amdgcn-ubfe" 10 call(Int, AmdUbfe);
    "op.amdgcn-sbfe" 10 call(Int, AmdSbfe);
    "op.convert-from-fp16" 20 plain(Int, steps::from_half_bits);

    "op.select-on" 600 plain(Bool, steps::select_on);
    "op.bool-to-float" 100 plain(Bool, steps::to_float);
    "op.bool-extend" 60 plain(Bool, steps::resize);
    "op.bool-and" 90 binary(Bool, And);
    "op.bool-or" 90 binary(Bool, Or);
    "op.bool-xor" 50 binary(Bool, Xor);

    "idiom.fract" 150 idiom(Float, idioms::fract);
    "idiom.clamp" 170 idiom(Float, idioms::clamp);
    "idiom.median" 70 idiom(Float, idioms::median);
    "idiom.three-way-extreme" 50 idiom(Float, idioms::three_way_extreme);
    "idiom.compare-and-select" 280 idiom(Float, idioms::compare_and_select);
    "idiom.select-of-signs" 200 idiom(Float, idioms::select_of_signs);
    "idiom.negated-operation" 320 idiom(Float, idioms::negated_operation);
    "idiom.rounding" 110 idiom(Float, idioms::rounding);
    "idiom.through-wider" 240 idiom(Float, idioms::through_wider);
    "idiom.through-narrower" 50 idiom(Float, idioms::through_narrower);
    "idiom.scale" 150 idiom(Float, idioms::scale);
    "idiom.reciprocal" 40 idiom(Float, idioms::reciprocal);
    "idiom.multiply-add" 150 idiom(Float, idioms::multiply_add);
    "idiom.identity" 150 idiom(Float, idioms::identity);
    "idiom.class-test" 110 idiom(Float, idioms::class_test);
    "idiom.sign-bits" 170 idiom(Float, idioms::sign_bits);
    "idiom.part-of-bits" 170 idiom(Number, idioms::part_of_bits);
    "idiom.pack" 130 idiom(Float, idioms::pack);
    "idiom.byte-to-float" 200 idiom(Int, idioms::byte_to_float);
};
