//! 16-bit floats that have no instructions of their own: bfloat, and half before gfx8.

use negzero_ir::{
    BinaryOp::{Add, And, FAdd, FMul, LShr, Or, Sub, Xor},
    FastMath, FloatKind, FloatPredicate, FpClass, IntPredicate, Intrinsic,
};
use negzero_isa::Feature;

use super::Legalizer;
use crate::graph::{BF16, F16, F32, F64, FPEXT, FPTRUNC, I1, I16, I32, Id, Node, Op};
use crate::{Fault, Refusal};

impl Legalizer<'_> {
    /// A 16-bit float as the f32 that an arithmetic instruction will read.
    pub(super) fn promote(&mut self, x: Id) -> Id {
        if self.ty(x) == BF16 {
            // A denormal bfloat is a denormal f32.
            self.require_denormals(FloatKind::Single);
        }
        self.extend(x, F32)
    }

    /// Does an operation in f32 and rounds the result. For add, multiply, divide and square root
    /// the second rounding is harmless, since f32 has over twice the precision; the other
    /// operations that come here are exact in f32, or approximate anyway.
    pub(super) fn in_f32(&mut self, node: Node) -> Result<Id, Refusal> {
        let mut wide = node.with_flags(node.flags & FastMath::NSZ);
        wide.ty = F32;
        for arg in wide.args_mut() {
            if self.ty(*arg) == node.ty {
                *arg = self.promote(*arg);
            }
        }
        let result = self.node(wide)?;
        Ok(self.narrow(result, node.ty))
    }

    /// A 16-bit float as f32. Sign changes end up outside, where they can become modifiers.
    pub(super) fn extend_sixteen(&mut self, x: Id) -> Id {
        if self.context.is_native(self.ty(x)) && self.graph.constant_of(x).is_none() {
            return self.graph.op(FPEXT, F32, &[x]);
        }
        let (base, sign) = self.graph.strip_sign(x);
        let Node { op, ty, arg, .. } = self.graph[base];
        let skips_rounding = self.context.injects(Fault::HalfExcessPrecision);
        let wide = match op {
            _ if ty == BF16 => {
                let (zero, bits) = (self.graph.constant(I16, 0), self.graph.bits_of(base));
                let wide = self.graph.concat(zero, bits);
                self.graph.bitcast(wide, F32)
            }
            // Whether MODE flushes a denormal is left to the instruction.
            Op::Const(bits)
                if self.context.is_native(ty)
                    && !self.context.keeps_denormals(ty)
                    && (1..0x400).contains(&(bits & 0x7fff)) =>
            {
                self.graph.op(FPEXT, F32, &[base])
            }
            Op::Const(bits) => self.graph.constant(F32, crate::constants::widen_half(bits)),
            FPTRUNC if skips_rounding || self.is_half(arg[0], 3) => arg[0],
            _ => self.graph.op(FPEXT, F32, &[base]),
        };
        self.graph.signed(wide, sign)
    }

    /// Whether an f32 is seen, within a few steps, to hold the value of a half.
    fn is_half(&self, x: Id, depth: u32) -> bool {
        use Intrinsic::*;
        let node = self.graph[self.graph.strip_sign(x).0];
        match node.op {
            FPEXT => self.ty(node.arg[0]) == F16,
            Op::Const(bits) => F16
                .float_bits(f32::from_bits(bits as u32).into())
                .is_some_and(|half| crate::constants::widen_half(half) == bits),
            Op::Call(MinNum | MaxNum | Floor | Ceil | Trunc | Rint | Canonicalize) => {
                depth > 0 && node.args().iter().all(|&arg| self.is_half(arg, depth - 1))
            }
            _ => false,
        }
    }

    /// Rounds an f32 to the nearest bfloat, ties to even.
    pub(super) fn round_to_bfloat(&mut self, x: Id) -> Id {
        let (graph, context) = (&mut *self.graph, self.context);
        if context.has(Feature::Bf16Conversion) {
            self.require_denormals(FloatKind::Single);
            return self.graph.op(FPTRUNC, BF16, &[x]);
        }
        let bits = graph.bits_of(x);
        let kept = graph.with_int(LShr, bits, 16);
        let mut odd = graph.with_int(And, kept, 1);
        if context.injects(Fault::BfloatRoundsHalfUp) {
            odd = graph.constant(I32, 1);
        }
        let biased = graph.binary(Add, odd, bits);
        let mut rounded = graph.with_int(Add, biased, 0x7fff);
        if context.injects(Fault::BfloatTruncates) {
            rounded = bits;
        }
        // Rounding a NaN's payload could make it infinity or zero.
        if !context.injects(Fault::BfloatNanToInfinity) {
            let is_nan = graph.fcmp(FloatPredicate::Uno, x, x);
            let quiet = graph.with_int(Or, bits, 0x40_0000);
            rounded = graph.select(is_nan, quiet, rounded);
        }
        let high = graph.field(rounded, 16, 16);
        graph.bitcast(high, BF16)
    }

    /// A fused multiply-add through f64, in which the product is exact. An f32 sum would be
    /// rounded twice.
    pub(super) fn wide_fma(&mut self, node: Node) -> Id {
        let via = match self.context.injects(Fault::FmaRoundsTwice) {
            true => F32,
            false => F64,
        };
        let [a, b, c] = node.arg.map(|x| self.extend(x, via));
        let graph = &mut *self.graph;
        if node.ty == F16 || via == F32 {
            // Half's range is so small that a sum which is inexact in f64 is far from any tie.
            let fma = Node::new(Op::Call(Intrinsic::Fma), via, &[a, b, c]);
            let sum = graph.add(fma.with_flags(node.flags & FastMath::NSZ));
            return self.narrow(sum, node.ty);
        }
        // A bfloat product can be a tie that an addend, too small to show in the sum, must break.
        let product = graph.binary(FMul, a, b);
        let sum = graph.binary(FAdd, product, c);
        let unchanged = graph.fcmp(FloatPredicate::Oeq, sum, product);
        let nonzero = graph.compare_float(FloatPredicate::One, c, 0.0);
        let lost = graph.binary(And, unchanged, nonzero);
        let [product_bits, addend_bits] = [product, c].map(|x| graph.bits_of(x));
        let signs = graph.binary(Xor, product_bits, addend_bits);
        let signs = graph.field(signs, 32, 32);
        let opposed = graph.compare_int(IntPredicate::Slt, signs, 0);
        let nudge = 2f64.powi(-20);
        let factor = graph.select_floats(opposed, F64, 1.0 - nudge, 1.0 + nudge);
        let nudged = graph.binary(FMul, product, factor);
        let result = graph.select(lost, nudged, sum);
        self.narrow(result, BF16)
    }

    /// Whether a float is in any of the classes of `mask`.
    pub(super) fn class(&mut self, x: Id, mask: u64) -> Id {
        let x = match self.ty(x) {
            BF16 => self.extend_sixteen(x),
            F16 if !self.context.has(Feature::Insts16) => return self.class_of_half(x, mask),
            _ => x,
        };
        let mask = self
            .graph
            .constant(I32, mask & u64::from(FpClass::all().bits()));
        self.graph
            .op(Op::Call(Intrinsic::IsFpClass), I1, &[x, mask])
    }

    /// Extending a half would normalise it and quiet it, so its bits are compared.
    fn class_of_half(&mut self, x: Id, mask: u64) -> Id {
        const RANGES: [(FpClass, u64, u64); 12] = [
            (FpClass::PZERO, 0x0000, 0x0000),
            (FpClass::PSUB, 0x0001, 0x03ff),
            (FpClass::PNORM, 0x0400, 0x7bff),
            (FpClass::PINF, 0x7c00, 0x7c00),
            (FpClass::SNAN, 0x7c01, 0x7dff),
            (FpClass::QNAN, 0x7e00, 0x7fff),
            (FpClass::NZERO, 0x8000, 0x8000),
            (FpClass::NSUB, 0x8001, 0x83ff),
            (FpClass::NNORM, 0x8400, 0xfbff),
            (FpClass::NINF, 0xfc00, 0xfc00),
            (FpClass::SNAN, 0xfc01, 0xfdff),
            (FpClass::QNAN, 0xfe00, 0xffff),
        ];
        let graph = &mut *self.graph;
        let bits = graph.bits_of(x);
        let bits = graph.resize(bits, I32, false);
        let wanted = |range: &(FpClass, u64, u64)| mask & u64::from(range.0.bits()) != 0;
        let mut result = None;
        for run in RANGES.split(|range| !wanted(range)) {
            if let Some((first, last)) = run.first().zip(run.last()) {
                let offset = graph.with_int(Sub, bits, first.1);
                let inside = graph.compare_int(IntPredicate::Ule, offset, last.2 - first.1);
                result = Some(result.map_or(inside, |before| graph.binary(Or, before, inside)));
            }
        }
        result.unwrap_or_else(|| graph.constant(I1, 0))
    }
}
