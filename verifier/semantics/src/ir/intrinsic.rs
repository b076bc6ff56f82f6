//! The target-independent intrinsics.
//!
//! A call is dispatched from here. Most intrinsics work on each scalar by itself, and reuse the
//! operations that instructions have. One that has no meaning here is refused.

use negzero_ir::{BinaryOp, FastMath, Intrinsic, Operand, Type, ValueAttrs};
use negzero_term::{Elementary, FloatOp, Format, Rounding};

use super::float::Nans;
use super::integer;
use super::interpreter::Interpreter;
use super::value::{Lane, Origin, limited_power};
use crate::address::AddressSpace;
use crate::event::{EventKind, Orders, Phase};
use crate::hardware::{self, Extreme};
use crate::types::{format_of, rounding_of};
use crate::{Rule, Unsupported};

/// The last LLVM in which `llvm.amdgcn.ldexp.f16` is the bare instruction, which reads 16 bits.
const LAST_SHORT_LDEXP: u32 = 16;

impl Interpreter<'_> {
    pub(super) fn call(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Operand],
        attrs: &[ValueAttrs],
        ty: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        self.check_input_is_wanted(intrinsic);
        let pointer = match intrinsic {
            Intrinsic::ImplicitArgPtr => Some(self.kernel.implicit_pointer),
            Intrinsic::DispatchPtr => Some(self.kernel.dispatch_pointer),
            _ => None,
        };
        match pointer {
            Some(Some(pointer)) => {
                // The dispatch pointer is `nonnull` by its definition.
                if intrinsic == Intrinsic::DispatchPtr && !self.meaning.freedoms.is_target {
                    self.undefined_if(self.g.equals(pointer, 0));
                }
                return Ok(vec![Lane::defined(self.g, pointer)]);
            }
            Some(None) => {
                let name = intrinsic.name();
                return self.unsupported(format!(
                    "`{name}` outside an HSA kernel whose descriptor provides it"
                ));
            }
            None => {}
        }
        let mut values = Vec::new();
        for (arg, attrs) in args.iter().zip(attrs) {
            let sees_bits = matches!(intrinsic, Intrinsic::IsFpClass | Intrinsic::AmdClass);
            let lanes = if sees_bits {
                self.escaping(arg)?
            } else {
                self.read(arg)?
            };
            values.push(self.constrain(lanes, &self.function.operand_type(arg), attrs));
        }
        if let Some(lanes) = self.barrier_or_space(intrinsic, &values)? {
            return Ok(lanes);
        }
        if let Some(lanes) = self.mode_call(intrinsic, &values, ty)? {
            return Ok(lanes);
        }
        // The format of the first float operand, or else of the result.
        let format = args
            .iter()
            .find_map(|arg| format_of(&self.function.operand_type(arg)))
            .or(format_of(ty));
        let whole = match intrinsic.involves_lanes() {
            true => self.across_lanes(intrinsic, args, &values, ty),
            false => self.whole_call(intrinsic, format, &values, ty),
        };
        let lanes = match (whole, format) {
            (Some(lanes), _) => Some(lanes),
            (None, _) if intrinsic.involves_lanes() => None,
            (None, Some(format)) => (self.across(&values, |this, x| {
                this.float_intrinsic(intrinsic, format, x, ty)
                    .or_else(|| this.amdgcn_float(intrinsic, format, x, ty))
            }))
            .into_iter()
            .collect(),
            (None, None) => (self.across(&values, |this, x| {
                integer::intrinsic(this.g, intrinsic, x)
                    .or_else(|| this.amdgcn_integer(intrinsic, x))
            }))
            .into_iter()
            .collect(),
        };
        lanes.map_or_else(
            || self.unsupported(format!("`{}` giving `{ty}`", intrinsic.name())),
            Ok,
        )
    }

    /// The barriers, and the tests of a flat pointer's space.
    fn barrier_or_space(
        &mut self,
        intrinsic: Intrinsic,
        values: &[Vec<Lane>],
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let g = self.g;
        let phases: &[Phase] = match intrinsic {
            Intrinsic::IsShared => {
                return Ok(Some(vec![self.is_in(AddressSpace::Local, values[0][0])?]));
            }
            Intrinsic::IsPrivate => {
                return Ok(Some(vec![self.is_in(AddressSpace::Private, values[0][0])?]));
            }
            Intrinsic::WaveBarrier if self.surroundings.synchronizes || self.wave.is_guided() => {
                self.meet(EventKind::WaveBarrier, Orders::default(), self.guard);
                &[]
            }
            // These steer the schedule, and no value depends on that.
            Intrinsic::SchedBarrier
            | Intrinsic::SchedGroupBarrier
            | Intrinsic::IglpOpt
            | Intrinsic::SetPriority
            | Intrinsic::Sleep
            | Intrinsic::WaitCount => return Ok(Some(Vec::new())),
            Intrinsic::AsyncMark | Intrinsic::WaitAsyncMark | Intrinsic::WaitAsyncCount => {
                let count = values.first().and_then(|it| g.value(it[0].bits));
                return self
                    .mark_or_wait(intrinsic, count.unwrap_or(0))
                    .map(|()| Some(Vec::new()));
            }
            Intrinsic::Barrier => &[Phase::Signal, Phase::Wait],
            Intrinsic::BarrierSignal => &[Phase::Signal],
            Intrinsic::BarrierWait => &[Phase::Wait],
            _ => return Ok(None),
        };
        // The barrier of the work-group has the number -1.
        if values
            .iter()
            .any(|it| g.value(g.not(it[0].bits)) != Some(0))
        {
            return self.unsupported("a named barrier");
        }
        for &phase in phases {
            self.meet(EventKind::Barrier(phase), Orders::default(), self.guard);
        }
        Ok(Some(Vec::new()))
    }

    /// The intrinsics whose result does not have one scalar for each scalar of the operands.
    fn whole_call(
        &mut self,
        intrinsic: Intrinsic,
        format: Option<Format>,
        values: &[Vec<Lane>],
        ty: &Type,
    ) -> Option<Vec<Lane>> {
        let g = self.g;
        let mut reduce = |step: &dyn Fn(&mut Self, Format, Lane, Lane) -> Lane| {
            let (format, lanes) = (format?, values.concat());
            let mut total = lanes[1..]
                .iter()
                .fold(lanes[0], |total, &next| step(self, format, total, next));
            if self.flags.contains(FastMath::REASSOC) {
                total.bits = self.unlisted(format, total.bits);
            }
            Some(vec![total])
        };
        match intrinsic {
            Intrinsic::ReduceFAdd => {
                reduce(&|this, format, a, b| this.float_binary(BinaryOp::FAdd, format, a, b))
            }
            Intrinsic::ReduceFMul => {
                reduce(&|this, format, a, b| this.float_binary(BinaryOp::FMul, format, a, b))
            }
            Intrinsic::ReduceFMin => reduce(&|this, format, a, b| {
                this.extremum(format, Extreme::Min, Nans::QuietLoses, a, b)
            }),
            Intrinsic::ReduceFMax => reduce(&|this, format, a, b| {
                this.extremum(format, Extreme::Max, Nans::QuietLoses, a, b)
            }),
            Intrinsic::ReduceFMinimum => {
                reduce(&|this, format, a, b| this.extremum(format, Extreme::Min, Nans::Win, a, b))
            }
            Intrinsic::ReduceFMaximum => {
                reduce(&|this, format, a, b| this.extremum(format, Extreme::Max, Nans::Win, a, b))
            }
            Intrinsic::Assume => {
                let holds = self.definite(values[0][0], "an assumption");
                self.undefined_if(g.or(holds.poison, g.not(holds.bits)));
                Some(Vec::new())
            }
            Intrinsic::Frexp => {
                let (format, width) = (format?, ty.member(1)?.scalar().bits());
                let parts = self.across(values, |this, x| this.frexp(format, width, x[0]));
                let (mantissas, exponents): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
                Some([mantissas, exponents].concat())
            }
            _ => self.amdgcn_whole(intrinsic, format, values),
        }
    }

    /// The mantissa and the exponent, which agree on whether the operand is flushed.
    fn frexp(&mut self, format: Format, width: u32, lane: Lane) -> (Lane, Lane) {
        let (g, mut operand) = (self.g, lane.bits);
        let mantissa = self.arithmetic((format, format), &[lane], |_, x| {
            operand = x[0];
            hardware::frexp_mant(g, format, operand)
        });
        // The exponent of an infinity or a NaN is unspecified.
        let special = g.or(
            g.is_nan(format, lane.bits),
            g.is_infinite(format, lane.bits),
        );
        let any = self.meaning.freedoms.bits(g, Rule::Undef, width);
        let exponent = g.sext(hardware::frexp_exp(g, format, operand), width);
        let poison = g.or(lane.poison, self.excluded(format, lane.bits));
        (mantissa, Lane::new(g.ite(special, any, exponent), poison))
    }

    /// `ldexp`, with an exponent of any width.
    fn scaled(&mut self, intrinsic: Intrinsic, format: Format, value: Lane, power: Lane) -> Lane {
        let g = self.g;
        let mut bits = limited_power(g, power.bits);
        if (intrinsic, format) == (Intrinsic::AmdLdexp, Format::F16) {
            let short = g.sext(g.extract(bits, 0, 16), 32);
            bits = match self.dialect.llvm {
                Some(..=LAST_SHORT_LDEXP) => short,
                Some(_) => bits,
                None => (self.meaning.freedoms).either(g, Rule::Version, bits, short),
            };
        }
        let kept = [g.or(g.bool(intrinsic == Intrinsic::AmdLdexp), g.equals(bits, 0))];
        let scaled = self.arithmetic_or_identity((format, format), &[value], &kept, |_, x| {
            g.nearest(FloatOp::Scale, format, &[x[0], bits])
        });
        match g.value(bits) {
            Some(0) => scaled.repeating(value),
            _ => scaled,
        }
        .poisoned_if(g, power.poison)
    }

    pub(super) fn float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        format: Format,
        x: &[Lane],
        ty: &Type,
    ) -> Option<Lane> {
        let (g, width) = (self.g, ty.scalar().bits());
        let mut integral = |rounding| self.rounded(FloatOp::Integral, format, rounding, x);
        Some(match intrinsic {
            Intrinsic::Floor => integral(Rounding::Down),
            Intrinsic::Ceil => integral(Rounding::Up),
            Intrinsic::Trunc => integral(Rounding::TowardZero),
            Intrinsic::Round => integral(Rounding::NearestAway),
            Intrinsic::Rint | Intrinsic::NearbyInt | Intrinsic::RoundEven => {
                integral(Rounding::NearestEven)
            }
            Intrinsic::LRound | Intrinsic::LlRound | Intrinsic::LRint | Intrinsic::LlRint => {
                let away = matches!(intrinsic, Intrinsic::LRound | Intrinsic::LlRound);
                let whole = integral(if away {
                    Rounding::NearestAway
                } else {
                    Rounding::NearestEven
                });
                // Out of range, the result is some value, not poison.
                let exact = self.to_integer(format, true, width, Lane::defined(g, whole.bits));
                let any = self.meaning.freedoms.bits(g, Rule::Undef, width);
                Lane::new(g.ite(exact.poison, any, exact.bits), whole.poison)
            }
            Intrinsic::Fabs => self.copysign(format, x[0], None),
            Intrinsic::Copysign => self.copysign(format, x[0], Some(x[1])),
            Intrinsic::Canonicalize => self.canonicalize(format, x[0]),
            Intrinsic::ArithmeticFence => self.moved(
                ty,
                Lane {
                    origin: Origin::Plain,
                    ..x[0]
                },
            ),
            Intrinsic::Fma => self.fma(format, x),
            Intrinsic::FMulAdd => self.fmuladd(format, x),
            Intrinsic::Sqrt => self.square_root(format, x[0]),
            Intrinsic::MinNum => self.extremum(format, Extreme::Min, Nans::QuietLoses, x[0], x[1]),
            Intrinsic::MaxNum => self.extremum(format, Extreme::Max, Nans::QuietLoses, x[0], x[1]),
            Intrinsic::Minimum => self.extremum(format, Extreme::Min, Nans::Win, x[0], x[1]),
            Intrinsic::Maximum => self.extremum(format, Extreme::Max, Nans::Win, x[0], x[1]),
            Intrinsic::MinimumNum => self.extremum(format, Extreme::Min, Nans::Lose, x[0], x[1]),
            Intrinsic::MaximumNum => self.extremum(format, Extreme::Max, Nans::Lose, x[0], x[1]),
            Intrinsic::Ldexp | Intrinsic::AmdLdexp => self.scaled(intrinsic, format, x[0], x[1]),
            Intrinsic::IsFpClass | Intrinsic::AmdClass => {
                let member = g.in_classes(format, x[0].bits, g.zext(x[1].bits, 10));
                Lane::new(
                    member,
                    g.any([x[0].poison, x[1].poison, self.excluded(format, x[0].bits)]),
                )
            }
            Intrinsic::Sin => self.trigonometric(Elementary::Sin, format, x[0]),
            Intrinsic::Cos => self.trigonometric(Elementary::Cos, format, x[0]),
            Intrinsic::Exp => self.exponential(Elementary::Exp, format, x[0]),
            Intrinsic::Exp2 => self.exponential(Elementary::Exp2, format, x[0]),
            Intrinsic::Exp10 => self.exponential(Elementary::Exp10, format, x[0]),
            Intrinsic::Log => self.exponential(Elementary::Log, format, x[0]),
            Intrinsic::Log2 => self.exponential(Elementary::Log2, format, x[0]),
            Intrinsic::Log10 => self.exponential(Elementary::Log10, format, x[0]),
            Intrinsic::Pow => self.power(format, x),
            Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => Lane::new(
                g.to_int(format, intrinsic == Intrinsic::FpToSiSat, width, x[0].bits),
                g.or(x[0].poison, self.excluded(format, x[0].bits)),
            ),
            Intrinsic::ConvertToFp16 => {
                let half = self.convert(format, Format::F16, x[0]);
                Lane::new(half.bits, half.poison)
            }
            Intrinsic::ConvertFromFp16 => {
                self.convert(Format::F16, format, Lane::new(x[0].bits, x[0].poison))
            }
            Intrinsic::FpTruncRound(direction) => {
                self.narrowed(format, format_of(ty)?, rounding_of(direction), x[0])
            }
            Intrinsic::Constrained(constrained) => self.constrained(constrained, format, x, ty)?,
            Intrinsic::FromArbitrary(narrow) => self.widened_from(narrow, format, x[0]),
            Intrinsic::ToArbitrary(narrow, direction) => {
                self.narrowed_to(narrow, rounding_of(direction), format, x)?
            }
            _ => return None,
        })
    }
}
