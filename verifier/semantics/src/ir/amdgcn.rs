//! The `llvm.amdgcn` intrinsics: what their instructions compute, with the IR's freedoms.
//!
//! The number comes from the same `hardware` function that the instruction's row calls. Around it
//! go the IR's rules for poison, NaNs and flushing, and the folds that LLVM is known to apply.

use negzero_ir::{Intrinsic, Type};
use negzero_isa::Generation;
use negzero_term::{FloatOp, Format, Rounding, Term};

use super::interpreter::Interpreter;
use super::value::{Lane, Origin, any_poison};
use crate::denormal::Flow;
use crate::hardware::approximate::{self, Function, instruction_bound};
use crate::hardware::{self, Attribute, MedianRules};
use crate::{Bound, Rule, inputs};

const NEAREST: Rounding = Rounding::NearestEven;

impl Interpreter<'_> {
    /// The intrinsics whose result does not have one scalar for each scalar of the operands.
    pub(super) fn amdgcn_whole(
        &mut self,
        intrinsic: Intrinsic,
        format: Option<Format>,
        values: &[Vec<Lane>],
    ) -> Option<Vec<Lane>> {
        let (g, x) = (self.g, values.concat());
        let id = |bits| Some(vec![Lane::defined(g, g.zext(bits, 32))]);
        match intrinsic {
            Intrinsic::WorkitemIdX => id(inputs::workitem(g, 0)),
            Intrinsic::WorkitemIdY => id(inputs::workitem(g, 1)),
            Intrinsic::WorkitemIdZ => id(inputs::workitem(g, 2)),
            Intrinsic::WorkgroupIdX => id(inputs::workgroup(g, 0)),
            Intrinsic::WorkgroupIdY => id(inputs::workgroup(g, 1)),
            Intrinsic::WorkgroupIdZ => id(inputs::workgroup(g, 2)),
            Intrinsic::WaveId
                if self
                    .dialect
                    .generation
                    .is_none_or(|it| it >= Generation::Gfx12) =>
            {
                id(inputs::wave_id(g))
            }
            Intrinsic::AmdCvtPkrtz => Some(
                x.iter()
                    .map(|&lane| {
                        let half =
                            self.narrowed(Format::F32, Format::F16, Rounding::TowardZero, lane);
                        self.quiet_in_target(Format::F16, half)
                    })
                    .collect(),
            ),
            Intrinsic::AmdDivScale => {
                let (format, mut flag) =
                    (format.filter(|format| format.width() >= 32)?, g.bool(false));
                let scaled = self.as_instruction((format, format), &x[..2], |_, numbers| {
                    let (numerator, denominator) = (numbers[0], numbers[1]);
                    let chosen = g.ite(x[2].bits, numerator, denominator);
                    let (scaled, raised) =
                        hardware::div_scale(g, format, chosen, denominator, numerator);
                    flag = raised;
                    scaled
                });
                Some(vec![scaled, Lane::new(flag, scaled.poison)])
            }
            _ => self.interpolation(intrinsic, &x).map(|lane| vec![lane]),
        }
    }

    /// Arithmetic that stands for an instruction. Whether that flushes is the hardware's affair.
    fn as_instruction(
        &mut self,
        formats: (Format, Format),
        operands: &[Lane],
        compute: impl FnOnce(&mut Self, &[Term]) -> Term,
    ) -> Lane {
        let kept = vec![self.g.bool(true); operands.len()];
        let lane = self.arithmetic_or_identity(formats, operands, &kept, compute);
        self.quiet_in_target(formats.1, lane)
    }

    /// A pass that brings an intrinsic in may rely on its instruction, which quiets in IEEE mode.
    fn quiet_in_target(&self, format: Format, lane: Lane) -> Lane {
        if !self.meaning.freedoms.is_target || !self.function.ieee_mode() {
            return lane;
        }
        Lane {
            bits: self.g.quieted(format, lane.bits),
            signalling: Some(self.g.bool(false)),
            ..lane
        }
    }

    fn interpolation(&mut self, intrinsic: Intrinsic, x: &[Lane]) -> Option<Lane> {
        let g = self.g;
        let small = |at: usize| u8::try_from(g.value(x.get(at)?.bits)?).ok();
        let attribute = |at: usize| {
            Some(Attribute {
                channel: small(at)?,
                index: small(at + 1)?,
                m0: x.last()?.bits,
            })
        };
        let (format, bits) = match intrinsic {
            Intrinsic::AmdInterpMov => {
                return Some(Lane::new(
                    attribute(1)?.parameter(g, small(0)?),
                    any_poison(g, x),
                ));
            }
            Intrinsic::AmdInterpP1 => (Format::F32, attribute(1)?.p1(g, x[0].bits)),
            Intrinsic::AmdInterpP2 => (Format::F32, attribute(2)?.p2(g, x[0].bits, x[1].bits)),
            Intrinsic::AmdInterpP1F16 => (
                Format::F32,
                attribute(1)?.p1_f16(g, small(3)? == 1, x[0].bits),
            ),
            Intrinsic::AmdInterpP2F16 => (
                Format::F16,
                attribute(2)?.p2_f16(g, small(4)? == 1, x[0].bits, x[1].bits),
            ),
            _ => return None,
        };
        let bits = self.any_nan(format, bits, g.bool(true));
        Some(self.flagged(format, Lane::new(bits, any_poison(g, x))))
    }

    pub(super) fn amdgcn_integer(&self, intrinsic: Intrinsic, x: &[Lane]) -> Option<Lane> {
        let g = self.g;
        let &[a, b, c] = x else { return None };
        let bits = match intrinsic {
            _ if g.width(a.bits) != 32 => return None,
            Intrinsic::AmdPerm => hardware::perm(g, a.bits, b.bits, c.bits),
            Intrinsic::AmdUbfe => hardware::bfe(g, false, a.bits, b.bits, c.bits),
            Intrinsic::AmdSbfe => hardware::bfe(g, true, a.bits, b.bits, c.bits),
            _ => return None,
        };
        Some(Lane::new(bits, any_poison(g, x)))
    }

    pub(super) fn amdgcn_float(
        &mut self,
        intrinsic: Intrinsic,
        format: Format,
        x: &[Lane],
        ty: &Type,
    ) -> Option<Lane> {
        let (g, same) = (self.g, (format, format));
        Some(match intrinsic {
            Intrinsic::AmdTanh if format != Format::F64 => {
                let lane = self.as_instruction(same, x, |_, x| approximate::tanh(g, format, x[0]));
                let bound = Bound {
                    domain: "all inputs".to_owned(),
                    bound: format!("v_tanh_{}: no documented bound", format.name()),
                };
                self.meaning.approximations.push((lane.bits, bound));
                lane
            }
            Intrinsic::AmdFract if format != Format::BF16 => {
                let lane = self.as_instruction(same, x, |this, x| {
                    hardware::fract(g, format, NEAREST, this.dialect.faulty_fract, x[0])
                });
                // A pass that brings the intrinsic in may rely on the instruction, which passes a NaN on.
                let passed = g.ite(
                    g.is_nan(format, x[0].bits),
                    g.quieted(format, x[0].bits),
                    lane.bits,
                );
                if self.meaning.freedoms.is_target {
                    Lane {
                        bits: g.with_nan(format, lane.bits, passed),
                        ..lane
                    }
                } else {
                    lane
                }
            }
            Intrinsic::AmdRcp => self.approximate(Function::Rcp, format, x[0]),
            Intrinsic::AmdRsq => self.approximate(Function::Rsq, format, x[0]),
            Intrinsic::AmdSqrt => self.approximate(Function::Sqrt, format, x[0]),
            Intrinsic::AmdSin => self.approximate(Function::Sin, format, x[0]),
            Intrinsic::AmdCos => self.approximate(Function::Cos, format, x[0]),
            Intrinsic::AmdExp2 => self.approximate(Function::Exp2, format, x[0]),
            Intrinsic::AmdLog => self.approximate(Function::Log2, format, x[0]),
            _ if format == Format::BF16 => return None,
            Intrinsic::AmdRcpLegacy | Intrinsic::AmdRsqLegacy | Intrinsic::AmdRsqClamp => {
                let function = if intrinsic == Intrinsic::AmdRcpLegacy {
                    Function::Rcp
                } else {
                    Function::Rsq
                };
                let limit = if intrinsic == Intrinsic::AmdRsqClamp {
                    format.infinity() - 1
                } else {
                    0
                };
                let lane = self.approximate(function, format, x[0]);
                let limited = g.with_sign(g.constant(format.width(), limit), g.sign(lane.bits));
                let bits = g.ite(g.is_infinite(format, lane.bits), limited, lane.bits);
                // Where the clamp is emulated with min and max, a NaN comes out as a number.
                let loose = g.and(g.bool(limit != 0), g.is_nan(format, bits));
                Lane {
                    bits: g.ite(loose, self.unlisted(format, bits), bits),
                    ..lane
                }
            }
            Intrinsic::AmdFmed3 => self.median(format, x),
            Intrinsic::AmdFrexpMant => {
                self.as_instruction(same, x, |_, x| hardware::frexp_mant(g, format, x[0]))
            }
            Intrinsic::AmdFrexpExp => {
                let operand = self.flushed(format, Flow::In, x[0].bits, g.bool(true));
                let exponent = g.sext(hardware::frexp_exp(g, format, operand), ty.scalar().bits());
                Lane::new(
                    exponent,
                    g.or(x[0].poison, self.excluded(format, x[0].bits)),
                )
            }
            Intrinsic::AmdFmulLegacy => {
                self.as_instruction(same, x, |_, x| hardware::mul_legacy(g, NEAREST, x[0], x[1]))
            }
            Intrinsic::AmdFmaLegacy => self.as_instruction(same, x, |_, x| {
                let flushed = |value| g.flushed(format, value, g.bool(true));
                let [a, b, c] = [x[0], x[1], x[2]].map(flushed);
                let zero = g.or(g.is_zero(format, a), g.is_zero(format, b));
                let [a, b] = [a, b].map(|factor| g.ite(zero, g.number(format, 0.0), factor));
                flushed(g.nearest(FloatOp::Fma, format, &[a, b, c]))
            }),
            Intrinsic::AmdFmadFtz => self.as_instruction(same, x, |_, x| {
                let flushed = |value| g.flushed(format, value, g.bool(true));
                let product =
                    flushed(g.nearest(FloatOp::Mul, format, &[flushed(x[0]), flushed(x[1])]));
                flushed(g.nearest(FloatOp::Add, format, &[product, flushed(x[2])]))
            }),
            Intrinsic::AmdDivFmas if format.width() >= 32 => {
                let unflushed = [x[0].bits, x[1].bits, x[2].bits];
                let result = self.as_instruction(same, &x[..3], |_, _| {
                    hardware::div_fmas(g, format, NEAREST, unflushed, x[3].bits)
                });
                result.poisoned_if(g, x[3].poison)
            }
            Intrinsic::AmdDivFixup => self.as_instruction(same, x, |_, x| {
                hardware::div_fixup(g, format, NEAREST, [x[0], x[1], x[2]])
            }),
            _ => return None,
        })
    }

    fn approximate(&mut self, function: Function, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        let result = self.as_instruction((format, format), &[lane], |this, x| {
            let operand = this.free_zero(format, x[0]);
            let number =
                hardware::approximation(g, function, format, this.dialect.limited_angles, operand);
            if g.value(lane.bits).is_some() {
                // LLVM folds a constant operand exactly.
                let exact = g.convert(
                    Format::F64,
                    format,
                    function.ideal(g, g.convert(format, Format::F64, operand)),
                );
                return this.meaning.freedoms.formula(
                    g,
                    instruction_bound(function, format),
                    number,
                    exact,
                );
            }
            // LLVM makes one `rsq` of the reciprocal of a root, and moves signs through both.
            let merges = function == Function::Rcp && matches!(lane.origin, Origin::Root { .. });
            if merges {
                this.unlisted(format, number)
            } else {
                number
            }
        });
        self.meaning
            .approximations
            .push((result.bits, instruction_bound(function, format)));
        let root = Origin::Root {
            radicand: lane.bits,
            negated: g.bool(false),
        };
        if function == Function::Sqrt {
            Lane {
                origin: root,
                ..result
            }
        } else {
            result
        }
    }

    /// The median; with a NaN, the minimum of the three.
    fn median(&mut self, format: Format, x: &[Lane]) -> Lane {
        let g = self.g;
        self.as_instruction((format, format), x, |this, numbers| {
            let operands = [numbers[0], numbers[1], numbers[2]];
            let rules = MedianRules {
                signalling_wins: false,
                zeros_unconfirmed: this.dialect.unconfirmed_median,
            };
            let mut quiet = hardware::med3(g, format, rules, operands);
            if this.dialect.has_ieee_bit && !this.function.ieee_mode() {
                quiet = hardware::med3_outside_ieee_mode(g, format, operands, quiet);
            }
            // Each step of the minimum may turn a signalling NaN into a quiet one instead.
            let [early, late] = [
                g.or(x[0].may_signal(g, format), x[1].may_signal(g, format)),
                x[2].may_signal(g, format),
            ];
            let freedoms = &mut this.meaning.freedoms;
            let number = freedoms.either(
                g,
                Rule::SignallingNan,
                quiet,
                g.ite(early, operands[2], quiet),
            );
            freedoms.either(
                g,
                Rule::SignallingNan,
                number,
                g.ite(late, operands[2], number),
            )
        })
    }
}
