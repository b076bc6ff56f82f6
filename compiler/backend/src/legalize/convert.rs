//! Conversions. The hardware has f16 ↔ f32 ↔ f64, and f32 or f64 ↔ 32-bit integers.

use negzero_ir::{
    BinaryOp::{Add, And, FAdd, FMul, Or},
    CastOp, FloatKind, FloatPredicate, IntPredicate, Intrinsic,
};

use super::Legalizer;
use crate::graph::{BF16, F16, F32, F64, FPEXT, FPTRUNC, I32, I64, Id, Op, Ty};
use crate::{Fault, Refusal};

const TWO_TO_32: f64 = 4_294_967_296.0;

impl Legalizer<'_> {
    pub(super) fn extend(&mut self, x: Id, to: Ty) -> Id {
        match (self.ty(x), to) {
            (from, _) if from == to => x,
            (F32, _) => self.graph.op(FPEXT, F64, &[x]),
            (_, F32) => self.extend_sixteen(x),
            _ => {
                let single = self.promote(x);
                self.extend(single, to)
            }
        }
    }

    /// Rounds to a smaller format, once.
    pub(super) fn narrow(&mut self, x: Id, to: Ty) -> Id {
        match (self.ty(x), to) {
            (from, _) if from == to => x,
            (F32, BF16) => self.round_to_bfloat(x),
            (F32, _) | (_, F32) => self.graph.op(FPTRUNC, to, &[x]),
            _ => {
                if to == BF16 {
                    self.require_denormals(FloatKind::Single);
                }
                let short = match self.context.injects(Fault::NarrowRoundsTwice) {
                    true => x,
                    false => self.shorten(x, to),
                };
                let single = self.narrow(short, F32);
                self.narrow(single, to)
            }
        }
    }

    /// Rounds an f64 to odd, with enough bits left that it rounds to the 16-bit format `to` as
    /// before, and so few that f32 holds it exactly wherever that matters.
    fn shorten(&mut self, x: Id, to: Ty) -> Id {
        let (x, sign) = self.graph.strip_sign(x);
        let bits = self.graph.bits_of(x);
        let [low, high] = [0, 32].map(|offset| self.graph.field(bits, offset, 32));
        let one = self.graph.constant(I32, 1);
        let inexact = self.graph.call(Intrinsic::UMin, &[low, one]);
        let mut high = self.graph.binary(Or, high, inexact);
        if to == BF16 {
            // Where bfloat is denormal, so is f32, which then holds fewer than 21 bits.
            high = self.round_to_odd(high, 11);
        }
        let zero = self.graph.constant(I32, 0);
        let bits = self.graph.concat(zero, high);
        let short = self.graph.bitcast(bits, F64);
        self.graph.signed(short, sign)
    }

    /// Clears the low `count` bits of an integer, and sets the next if any of them was set.
    fn round_to_odd(&mut self, x: Id, count: u32) -> Id {
        let mask = (1 << count) - 1;
        let dropped = self.graph.with_int(And, x, mask);
        let carry = self.graph.with_int(Add, dropped, mask);
        let sticky = self.graph.binary(Or, x, carry);
        self.graph.with_int(And, sticky, !mask)
    }

    pub(super) fn int_to_float(&mut self, x: Id, to: Ty, signed: bool) -> Id {
        let op = if signed {
            CastOp::SiToFp
        } else {
            CastOp::UiToFp
        };
        let width = self.ty(x).bits();
        if width <= 32 {
            // An integer that f32 must round is beyond half's range, but not bfloat's.
            let twice = to == BF16 && width > 24 && !self.context.injects(Fault::IntRoundsTwice);
            let x = self.graph.resize(x, I32, signed);
            let float = self
                .graph
                .cast(op, x, if twice || to == F64 { F64 } else { F32 });
            return self.narrow(float, to);
        }
        let x = self.graph.resize(x, I64, signed);
        let [mut low, high] = [0, 32].map(|offset| self.graph.field(x, offset, 32));
        if to != F64 {
            // Make the sum below exact: a large integer's lowest bits only break ties.
            let magnitude = self
                .graph
                .with_int(Add, high, if signed { 1 << 19 } else { 0 });
            let large = self
                .graph
                .compare_int(IntPredicate::Uge, magnitude, 1 << 20);
            let odd = self.round_to_odd(low, 12);
            low = self.graph.select(large, odd, low);
        }
        let high = self.graph.cast(op, high, F64);
        let high = self.graph.with_float(FMul, high, TWO_TO_32);
        let low = self.graph.cast(CastOp::UiToFp, low, F64);
        let sum = self.graph.binary(FAdd, high, low);
        self.narrow(sum, to)
    }

    /// A float in a format that converts to integers. Flushing does no harm: a denormal gives 0.
    fn convertible(&mut self, x: Id) -> Id {
        match self.ty(x) {
            F16 | BF16 => self.extend(x, F32),
            _ => x,
        }
    }

    pub(super) fn float_to_int(&mut self, x: Id, to: Ty, signed: bool) -> Result<Id, Refusal> {
        let op = if signed {
            CastOp::FpToSi
        } else {
            CastOp::FpToUi
        };
        let fits_32 = to.bits() <= 32 || self.ty(x) == F16;
        let x = self.convertible(x);
        if fits_32 {
            let int = self.graph.cast(op, x, I32);
            return Ok(self.graph.resize(int, to, signed));
        }
        // Split into two words, each step exact in f64.
        let x = self.extend(x, F64);
        let whole = self.call(Intrinsic::Trunc, &[x])?;
        let scaled = self.graph.with_float(FMul, whole, 1.0 / TWO_TO_32);
        let high = self.call(Intrinsic::Floor, &[scaled])?;
        let scale = self.graph.float(F64, -TWO_TO_32);
        let low = self.graph.call(Intrinsic::Fma, &[high, scale, whole]);
        let low = self.graph.cast(CastOp::FpToUi, low, I32);
        let high = self.graph.cast(op, high, I32);
        let int = self.graph.concat(low, high);
        Ok(self.graph.resize(int, to, signed))
    }

    /// `fptosi.sat` and `fptoui.sat`. The 32-bit instructions saturate by themselves.
    pub(super) fn saturate(&mut self, x: Id, to: Ty, signed: bool) -> Result<Id, Refusal> {
        use Intrinsic::{FpToSiSat, FpToUiSat, SMax, SMin, UMin};
        let x = self.convertible(x);
        let (least, most) = match signed {
            true => (to.sign_bit().wrapping_neg(), to.sign_bit() - 1),
            false => (0, to.all_ones()),
        };
        if to.bits() <= 32 {
            let op = Op::Call(if signed { FpToSiSat } else { FpToUiSat });
            let mut int = self.graph.op(op, I32, &[x]);
            let bounds: &[_] = match signed {
                _ if to == I32 => &[],
                true => &[(SMax, least), (SMin, most)],
                false => &[(UMin, most)],
            };
            for &(intrinsic, bound) in bounds {
                let bound = self.graph.constant(I32, bound);
                int = self.graph.call(intrinsic, &[int, bound]);
            }
            return Ok(self.graph.resize(int, to, signed));
        }
        let limit = 2f64.powi(to.bits() as i32 - i32::from(signed));
        let mut int = self.float_to_int(x, to, signed)?;
        for (predicate, bound, result) in [
            (
                FloatPredicate::Ole,
                if signed { -limit } else { 0.0 },
                least,
            ),
            (FloatPredicate::Oge, limit, most),
            (FloatPredicate::Uno, 0.0, 0),
        ] {
            let outside = self.graph.compare_float(predicate, x, bound);
            int = self.graph.select_bits(outside, result, int);
        }
        Ok(int)
    }
}
