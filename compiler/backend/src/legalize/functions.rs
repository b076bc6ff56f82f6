//! Library-like operations that take more than one instruction.

use negzero_ir::{
    BinaryOp::{Add, And, FAdd, FMul, Or, Sub},
    Denormal, FastMath, FloatKind,
    FloatPredicate::{Oge, Ogt, Ole, Olt, Uno},
    FpClass,
    Intrinsic::{self, *},
};
use negzero_isa::{Feature, Generation};

use super::{Legalizer, unsupported};
use crate::graph::{BF16, F16, F32, F64, FDIV, FPEXT, I32, Id, Node, Op};
use crate::{Fault, Refusal};

const ZERO: FpClass = FpClass::PZERO.union(FpClass::NZERO);

impl Legalizer<'_> {
    fn is_in(&mut self, x: Id, classes: FpClass) -> Id {
        self.class(x, classes.bits().into())
    }

    fn kind(&self, x: Id) -> FloatKind {
        self.ty(x).float().unwrap_or(FloatKind::Single)
    }

    /// `result`, or a quiet NaN if `a` or `b` is a NaN.
    fn unless_nan(&mut self, a: Id, b: Id, result: Id) -> Id {
        let (unordered, nan) = (self.graph.fcmp(Uno, a, b), self.kind(a).quiet_nan());
        self.graph.select_bits(unordered, nan, result)
    }

    /// `c ? x * scale : x`, with one multiplication.
    fn scale_if(&mut self, condition: Id, x: Id, power: i32) -> Id {
        let zero = self.graph.constant(I32, 0);
        let power = self.graph.select_bits(condition, power as u64, zero);
        self.graph.call(Ldexp, &[x, power])
    }

    pub(super) fn canonicalize(&mut self, x: Id) -> Result<Id, Refusal> {
        let (ty, context) = (self.ty(x), self.context);
        let mode = context.denormal_mode(self.kind(x));
        let wide = if context.is_native(ty) {
            x
        } else {
            self.promote(x)
        };
        let mut result = self.graph.call(Canonicalize, &[wide]);
        if !context.quiets_nans() {
            result = self.unless_nan(wide, wide, result);
        }
        result = self.narrow(result, ty);
        let asks = |treatment| mode.input == treatment || mode.output == treatment;
        let mode_decides = context.is_native(ty) && !self.graph.keeps_denormals;
        if context.keeps_denormals(ty) || mode_decides && !asks(Denormal::PositiveZero) {
            return Ok(result);
        }
        if asks(Denormal::Dynamic) {
            return Err(unsupported("llvm.canonicalize with dynamic flushing", ty));
        }
        // The input is flushed first, and then there is no denormal for the output mode to see.
        let treatment = if mode.input == Denormal::Ieee {
            mode.output
        } else {
            mode.input
        };
        Ok(self.zero_if_denormal(x, treatment, result))
    }

    /// `minimum`, `minimumnum` and their opposites. After this pass, `minimumnum` stands for a
    /// bare `v_min`, and is left only where the two cannot differ.
    pub(super) fn ordered_min_max(&mut self, intrinsic: Intrinsic, node: Node) -> Id {
        let (context, [a, b, _]) = (self.context, node.arg);
        let is_min = matches!(intrinsic, Minimum | MinimumNum);
        let propagates = matches!(intrinsic, Minimum | Maximum);
        if propagates && context.has(Feature::MinimumMaximum) {
            return self.graph.add(node);
        }
        let has_nans = !node.flags.contains(FastMath::NNAN);
        // In IEEE mode a signalling NaN beats a number, so it is quieted first.
        let signals = context.quiets_nans() && context.has(Feature::IeeeModeBit);
        let args = [a, b].map(|x| match has_nans && !propagates && signals {
            true => self.graph.call(Canonicalize, &[x]),
            false => x,
        });
        let mut result = self
            .graph
            .call(if is_min { MinimumNum } else { MaximumNum }, &args);
        // That the instructions put -0 below +0 is documented only from gfx9.
        if context.generation() < Generation::Gfx9 && !node.flags.contains(FastMath::NSZ) {
            let [a_bits, b_bits] = args.map(|x| self.graph.bits_of(x));
            let [either, tie] = [Or, if is_min { Or } else { And }].map(|op| {
                let bits = self.graph.binary(op, a_bits, b_bits);
                self.graph.bitcast(bits, node.ty)
            });
            let both_zero = self.is_in(either, ZERO);
            result = self.graph.select(both_zero, tie, result);
        }
        if propagates && has_nans && !context.injects(Fault::MinimumDropsNan) {
            result = self.unless_nan(a, b, result);
        }
        result
    }

    /// Rounds half away from zero.
    pub(super) fn round(&mut self, x: Id) -> Result<Id, Refusal> {
        let (whole, ty) = (self.call(Trunc, &[x])?, self.ty(x));
        let graph = &mut *self.graph;
        let fraction = graph.subtract(x, whole);
        let fraction = graph.abs(fraction);
        let up = graph.compare_float(Oge, fraction, 0.5);
        let step = graph.select_floats(up, ty, 1.0, 0.0);
        // The sign goes on a zero step too, since -0 + +0 is +0.
        let mut signed = graph.call(Copysign, &[step, x]);
        if self.context.injects(Fault::RoundLosesNegZero) {
            signed = graph.select(up, signed, step);
        }
        Ok(graph.binary(FAdd, whole, signed))
    }

    /// f64 rounding on gfx6: adding 2^52 pushes the fraction out.
    pub(super) fn round_by_adding(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        const ALL_WHOLE: f64 = 4_503_599_627_370_496.0;
        let graph = &mut *self.graph;
        let magnitude = graph.abs(x);
        let pushed = graph.with_float(FAdd, magnitude, ALL_WHOLE);
        let mut whole = graph.with_float(FAdd, pushed, -ALL_WHOLE);
        if intrinsic != Rint {
            let exact = if intrinsic == Trunc { magnitude } else { x };
            let nearest = graph.call(Copysign, &[whole, exact]);
            let (passed, back) = if intrinsic == Ceil {
                (Olt, 1.0)
            } else {
                (Ogt, -1.0)
            };
            let passed = graph.fcmp(passed, nearest, exact);
            let step = graph.select_floats(passed, F64, back, 0.0);
            whole = graph.binary(FAdd, nearest, step);
        }
        let whole = graph.call(Copysign, &[whole, x]);
        let has_fraction = graph.compare_float(Olt, magnitude, ALL_WHOLE);
        graph.select(has_fraction, whole, x)
    }

    /// The instructions take revolutions, and before gfx9 only a few hundred of them.
    pub(super) fn sine(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let factor = match self.context.injects(Fault::SineWrongFactor) {
            true => std::f64::consts::FRAC_1_PI,
            false => 1.0 / std::f64::consts::TAU,
        };
        let mut turns = self.graph.with_float(FMul, x, factor);
        if self.context.has(Feature::TrigReducedRange)
            && !self.context.injects(Fault::SineWithoutFract)
        {
            turns = self.graph.call(AmdFract, &[turns]);
        }
        self.graph
            .call(if intrinsic == Sin { AmdSin } else { AmdCos }, &[turns])
    }

    /// The f32 instructions flush, so a denormal operand or result is scaled.
    pub(super) fn exp2_or_log2(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let instruction = if intrinsic == Exp2 { AmdExp2 } else { AmdLog };
        if self.ty(x) == F16 {
            return self.graph.call(instruction, &[x]);
        }
        if intrinsic == Exp2 {
            let tiny = self.graph.compare_float(Olt, x, -126.0);
            let offset = self.graph.select_floats(tiny, F32, 64.0, 0.0);
            let raised = self.graph.binary(FAdd, x, offset);
            let power = self.graph.call(instruction, &[raised]);
            return self.scale_if(tiny, power, -64);
        }
        let tiny = self.graph.compare_float(Olt, x, f32::MIN_POSITIVE.into());
        let scaled = self.scale_if(tiny, x, 32);
        let logarithm = self.graph.call(instruction, &[scaled]);
        let offset = self.graph.select_floats(tiny, F32, 32.0, 0.0);
        self.graph.subtract(logarithm, offset)
    }

    /// `exp` or `log` of a 16-bit float, through base 2 in f32, whose error hardly shows.
    pub(super) fn other_base(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};
        let wide = self.promote(x);
        let result = if matches!(intrinsic, Exp | Exp10) {
            let factor = if intrinsic == Exp { LOG2_E } else { LOG2_10 };
            let power = self.graph.with_float(FMul, wide, factor);
            self.exp2_or_log2(Exp2, power)
        } else {
            let logarithm = self.exp2_or_log2(Log2, wide);
            let factor = if intrinsic == Log { LN_2 } else { LOG10_2 };
            self.graph.with_float(FMul, logarithm, factor)
        };
        self.narrow(result, self.ty(x))
    }

    /// Whether an f32 came from a half, and so is far from the ends of f32's range.
    fn is_extended_half(&self, x: Id) -> bool {
        let node = self.graph[self.graph.strip_sign(x).0];
        node.op == FPEXT && self.ty(node.arg[0]) == F16
    }

    /// f32 and f64 division are left for selection, which has the condition register they need.
    pub(super) fn divide(&mut self, node: Node) -> Result<Id, Refusal> {
        let [a, b, _] = node.arg;
        if node.ty == F16 && self.context.is_native(F16) && self.graph.is_float(a, 1.0) {
            return Ok(self.graph.call(AmdRcp, &[b]));
        }
        if matches!(node.ty, F16 | BF16) {
            return self.in_f32(node);
        }
        // The residuals of the refinement steps may be denormal.
        let moderate = |x| self.is_extended_half(x) || self.graph.is_float(x, 1.0);
        if !(moderate(a) && moderate(b)) {
            self.require_denormals(self.kind(a));
        }
        Ok(self.graph.op(FDIV, node.ty, &[a, b]))
    }

    /// A correctly rounded square root from the approximate instructions.
    pub(super) fn square_root(&mut self, x: Id) -> Id {
        let (threshold, power) = match self.ty(x) {
            F16 => return self.graph.call(AmdSqrt, &[x]),
            F32 => (-96, 32),
            _ => (-767, 256),
        };
        self.require_denormals(self.kind(x));
        let tiny = self.graph.compare_float(Olt, x, 2f64.powi(threshold));
        let scaled = self.scale_if(tiny, x, power);
        let root = match self.ty(x) {
            F32 => self.root_from_neighbours(scaled),
            _ => self.root_by_iteration(scaled),
        };
        let root = self.scale_if(tiny, root, -power / 2);
        let own_root = self.is_in(scaled, ZERO | FpClass::PINF);
        self.graph.select(own_root, scaled, root)
    }

    /// `c - a * b`, rounded once.
    fn residual(&mut self, a: Id, b: Id, c: Id) -> Id {
        let negated = self.graph.neg(a);
        self.graph.call(Fma, &[negated, b, c])
    }

    /// The estimate is within an ulp, so the root is it or a neighbour.
    fn root_from_neighbours(&mut self, x: Id) -> Id {
        let estimate = self.graph.call(AmdSqrt, &[x]);
        let bits = self.graph.bits_of(estimate);
        let mut root = estimate;
        for (step, is_better) in [(Sub, Ole), (Add, Ogt)] {
            let neighbour = self.graph.with_int(step, bits, 1);
            let neighbour = self.graph.bitcast(neighbour, F32);
            let residual = self.residual(neighbour, estimate, x);
            let better = self.graph.compare_float(is_better, residual, 0.0);
            root = self.graph.select(better, neighbour, root);
        }
        root
    }

    /// One Goldschmidt step and two Newton steps.
    fn root_by_iteration(&mut self, x: Id) -> Id {
        let inverse = self.graph.call(AmdRsq, &[x]);
        let root = self.graph.binary(FMul, x, inverse);
        let half = self.graph.float(F64, 0.5);
        let half_inverse = self.graph.binary(FMul, inverse, half);
        let error = self.residual(half_inverse, root, half);
        let [mut root, half_inverse] =
            [root, half_inverse].map(|value| self.graph.call(Fma, &[value, error, value]));
        for _ in 0..2 {
            let residual = self.residual(root, root, x);
            root = self.graph.call(Fma, &[residual, half_inverse, root]);
        }
        root
    }

    /// One result of `frexp`.
    pub(super) fn frexp(&mut self, node: Node) -> Id {
        let x = node.arg[0];
        let x = if self.ty(x).bits() == 16 {
            self.promote(x)
        } else {
            x
        };
        if node.op == Op::Exponent {
            let exponent = self.graph.op(Op::Exponent, I32, &[x]);
            return self.graph.resize(exponent, node.ty, true);
        }
        let mut fraction = self.graph.op(Op::Fraction, self.ty(x), &[x]);
        if self.context.has(Feature::FractBug) {
            // gfx6 gets infinity wrong here too.
            let magnitude = self.graph.abs(x);
            let finite = self.graph.compare_float(Olt, magnitude, f64::INFINITY);
            fraction = self.graph.select(finite, fraction, x);
        }
        self.narrow(fraction, node.ty)
    }
}
