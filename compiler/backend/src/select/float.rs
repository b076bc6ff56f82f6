//! Float arithmetic, comparisons and conversions.

use negzero_ir::{CastOp, FastMath, FloatPredicate, IntPredicate, Intrinsic};
use negzero_isa::{Feature, Generation};

use super::{Selector, Value};
use crate::Fault;
use crate::graph::{
    BF16, F16, F32, F64, FADD, FDIV, FMUL, FPEXT, FPTRUNC, I1, I16, I32, Id, Node, Op, Ty,
};
use crate::machine::Place;
use crate::machine::opcode::{BFI, Form, HALF_TO_SINGLE, Opcode, SINGLE_TO_HALF};

impl Selector<'_> {
    pub(super) fn float(&mut self, node: Node) -> Option<Value> {
        let ([a, b, _], ty) = (node.arg, node.ty);
        let from = self.graph[a].ty;
        let place = match node.op {
            FPEXT if from == F16 && !self.context.has(Feature::Insts16) => self.single(a, false),
            FPTRUNC if ty == BF16 => {
                let opcode = Opcode::int("v_cvt_pk_bf16_f32", Form::Long).types(I32, [F32; 3]);
                let x = self.low(a);
                self.vector(opcode, &[x, x])
            }
            FDIV => self.divide(a, b),
            Op::Call(Intrinsic::Copysign) => return Some(self.copysign(a, b)),
            _ => {
                let opcode = self.float_opcode(node.op, ty, from)?;
                let mut srcs: Vec<Place> =
                    node.args().iter().map(|&arg| self.operand(arg)).collect();
                match node.op {
                    Op::Clamp => srcs.push(srcs[0]),
                    Op::Call(Intrinsic::Canonicalize) => {
                        srcs.insert(0, Place::Const(ty.float_bits(1.0)?))
                    }
                    // Under true16 the mask is a 16-bit operand.
                    Op::Call(Intrinsic::AmdClass) => {
                        srcs[1] = srcs[1]
                            .constant()
                            .map_or(srcs[1], |mask| Place::Const(mask & 0x3ff));
                    }
                    _ => {}
                }
                self.vector_with(opcode, &srcs, |inst| {
                    inst.clamp = node.op == Op::Clamp;
                    inst.any_zero = node.flags.contains(FastMath::NSZ);
                })
            }
        };
        Some(Value::of(place, ty))
    }

    /// The instruction for an operation whose first operand has the type `from`.
    fn float_opcode(&self, op: Op, ty: Ty, from: Ty) -> Option<Opcode> {
        use Intrinsic::*;
        let context = self.context;
        let renamed = |old, new| {
            if context.has(Feature::IeeeModeBit) {
                old
            } else {
                new
            }
        };
        let unary = |stem| Opcode::float(stem, Form::Short, ty);
        let long = |stem| Opcode::float(stem, Form::Long, ty);
        let reading = |stem, to| Opcode::float(stem, Form::Short, from).types(to, [from; 3]);
        let from_int =
            |single, double| Opcode::convert(if ty == F64 { double } else { single }, ty, I32);
        Some(match op {
            FADD => Opcode::float_pair("v_add", ty),
            FMUL | Op::Call(Canonicalize) => Opcode::float_pair("v_mul", ty),
            Op::Call(MinNum | MinimumNum) => Opcode::float_pair(renamed("v_min", "v_min_num"), ty),
            Op::Call(MaxNum | MaximumNum) | Op::Clamp => {
                Opcode::float_pair(renamed("v_max", "v_max_num"), ty)
            }
            Op::Call(Minimum) => long("v_minimum"),
            Op::Call(Maximum) => long("v_maximum"),
            Op::Call(AmdFmed3) => long(renamed("v_med3", "v_med3_num")),
            Op::Call(Fma) => long("v_fma"),
            Op::Call(AmdFmulLegacy) if context.generation() < Generation::Gfx11 => {
                long("v_mul_legacy")
            }
            Op::Call(AmdFmulLegacy) => long("v_mul_dx9_zero"),
            Op::Call(Ldexp | AmdLdexp) => long("v_ldexp").types(ty, [ty, I32, I32]),
            Op::Call(Floor) => unary("v_floor"),
            Op::Call(Ceil) => unary("v_ceil"),
            Op::Call(Trunc) => unary("v_trunc"),
            Op::Call(Rint) => unary("v_rndne"),
            Op::Call(AmdFract) => unary("v_fract"),
            Op::Call(AmdRcp) => unary("v_rcp"),
            Op::Call(AmdRsq) => unary("v_rsq"),
            Op::Call(AmdSqrt) => unary("v_sqrt"),
            Op::Call(AmdSin) => unary("v_sin"),
            Op::Call(AmdCos) => unary("v_cos"),
            Op::Call(AmdExp2) => unary("v_exp"),
            Op::Call(AmdLog) => unary("v_log"),
            Op::Call(AmdFrexpMant) | Op::Fraction => unary("v_frexp_mant"),
            Op::Exponent => reading("v_frexp_exp_i32", I32),
            Op::Call(IsFpClass | AmdClass) => {
                let mask = if from == F16 && context.has(Feature::RealTrue16) {
                    I16
                } else {
                    I32
                };
                reading("v_cmp_class", I1).types(I1, [from, mask, mask])
            }
            Op::FCmp(FloatPredicate::One) if context.injects(Fault::CompareIgnoresNan) => {
                Opcode::float_compare(FloatPredicate::Une, from)
            }
            Op::FCmp(predicate) => Opcode::float_compare(predicate, from),
            FPEXT if from == F16 => HALF_TO_SINGLE,
            FPEXT => reading("v_cvt_f64", F64),
            FPTRUNC if ty == F16 => SINGLE_TO_HALF,
            FPTRUNC => reading("v_cvt_f32", F32),
            Op::Cast(CastOp::FpToUi) if context.injects(Fault::UnsignedAsSigned) => {
                reading("v_cvt_i32", I32)
            }
            Op::Cast(CastOp::FpToSi) | Op::Call(FpToSiSat) => reading("v_cvt_i32", I32),
            Op::Cast(CastOp::FpToUi) | Op::Call(FpToUiSat) => reading("v_cvt_u32", I32),
            Op::Cast(CastOp::SiToFp) => from_int("v_cvt_f32_i32", "v_cvt_f64_i32"),
            Op::Cast(CastOp::UiToFp) => from_int("v_cvt_f32_u32", "v_cvt_f64_u32"),
            _ => return None,
        })
    }

    fn copysign(&mut self, magnitude: Id, sign: Id) -> Value {
        let magnitude = self.graph.strip_sign(magnitude).0;
        let ([low, high], signs) = (self.words(magnitude), self.words(sign));
        match self.graph[magnitude].ty {
            F64 => Value::Pair(
                low,
                self.vector(BFI, &[Place::Const(0x7fff_ffff), high, signs[1]]),
            ),
            ty => Value::Low(self.vector(BFI, &[Place::Const(ty.sign_bit() - 1), low, signs[0]])),
        }
    }

    /// The correctly rounded quotient: scale, refine a reciprocal, unscale, fix special cases.
    fn divide(&mut self, numerator: Id, denominator: Id) -> Place {
        let (ty, vcc) = (self.graph[numerator].ty, self.context.vcc());
        let long = |stem| Opcode::float(stem, Form::Long, ty);
        // `v_div_scale` tells its operands apart by their bits, so they stay in plain registers.
        let [numerator, denominator] = [numerator, denominator].map(|id| {
            let place = self.operand(id);
            self.in_vector(place, ty.bits() as usize / 32)
        });
        let [below, above] = [denominator, numerator].map(|x| {
            self.vector_with(long("v_div_scale"), &[x, denominator, numerator], |i| {
                i.dsts.push(vcc)
            })
        });
        let fma = |selector: &mut Self, srcs: [Place; 3]| selector.vector(long("v_fma"), &srcs);
        let residual = |selector: &mut Self, x: Place, goal: Place| {
            selector.vector_with(long("v_fma"), &[below, x, goal], |i| {
                i.srcs[0].sign.neg = true
            })
        };
        let mut inverse = self.vector(Opcode::float("v_rcp", Form::Short, ty), &[below]);
        for _ in 0..if ty == F64 { 2 } else { 1 } {
            let error = residual(self, inverse, Place::Const(ty.float_bits(1.0).unwrap_or(0)));
            inverse = fma(self, [error, inverse, inverse]);
        }
        let mut quotient = self.vector(Opcode::float_pair("v_mul", ty), &[above, inverse]);
        if ty == F32 {
            let error = residual(self, quotient, above);
            quotient = fma(self, [error, inverse, quotient]);
        }
        let error = residual(self, quotient, above);
        if ty == F64 && self.context.generation() == Generation::Gfx6 {
            // The flag of `v_div_scale_f64` is broken here. It means that just one side was scaled.
            let unscaled = [(denominator, below), (numerator, above)].map(|(before, after)| {
                let equal = Opcode::int_compare(IntPredicate::Eq, I32);
                self.vector(equal, &[before.word(1), after.word(1)])
            });
            self.on_masks("s_xor", vcc, &unscaled);
        }
        let quotient = self.vector(long("v_div_fmas"), &[error, inverse, quotient, vcc]);
        self.vector(long("v_div_fixup"), &[quotient, denominator, numerator])
    }
}
