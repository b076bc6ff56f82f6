//! The rounding mode as a part of the IR's state, and the constrained intrinsics that obey it.
//!
//! `set.rounding` and `s.setreg` write MODE. A constrained operation rounds as MODE says, and its
//! metadata only asserts what that is. Any other operation takes the default mode for granted.

use negzero_ir::{Constrained, ConstrainedOp, Intrinsic, Type};
use negzero_term::{FloatOp, Format, Rounding, Term, mask};

use super::interpreter::Interpreter;
use super::meaning::FloatMode;
use super::value::{Lane, limited_power};
use crate::caveat::Caveat;
use crate::hardware::mode::{self, DENORMALS, DIRECTIONS, FP16_OVERFLOW, VGPR_BANKS};
use crate::types::{format_of, rounding_of};
use crate::{Rule, Unsupported};

/// The bits of MODE that `llvm.get.fpmode` gives.
const FLOAT_MODE: u64 = 0x87_f3ff;
/// The denormal, DX10_CLAMP and IEEE bits, which attributes describe.
const DESCRIBED_BITS: u32 = 6;

const MOVED_PAST_CHANGE: &str =
    "where an operation that is not constrained may be moved past a change of the rounding mode";

/// Each number of `llvm.set.rounding`, with its four bits of MODE. From 8, the two fields differ.
fn rounding_numbers() -> impl Iterator<Item = (u64, u64)> {
    let pairs = (0..4).flat_map(|single| {
        (0..4)
            .filter(move |&it| it != single)
            .map(move |others| single | others << 2)
    });
    (0..).zip([0xf, 0, 5, 0xa]).chain((8..).zip(pairs))
}

impl Interpreter<'_> {
    fn write_mode(&mut self, low: u32, value: Term) -> Result<(), Unsupported> {
        let (g, mode) = (self.g, &mut self.meaning.mode);
        if !self.wave.is_uniform(self.guard) {
            return self.unsupported("a change of MODE that only some lanes reach");
        }
        mode.bits = mode::select(g, self.guard, g.insert(mode.bits, low, value), mode.bits);
        mode.written |= (mask(g.width(value)) << low) as u32;
        mode.line = self.line;
        if low < 4 {
            let is_directed = g.and(self.guard, g.not(g.equals(g.zext(mode.bits, 4), 0)));
            mode.was_directed = g.or(mode.was_directed, is_directed);
            if mode.is_relied_on {
                self.meaning.caveats.push(Caveat::blocks_counterexample(
                    is_directed,
                    MOVED_PAST_CHANGE,
                ));
            }
        }
        Ok(())
    }

    /// The lowest bit and the width that an operand of `s.setreg` or `s.getreg` names.
    fn mode_field(&self, code: Lane) -> Result<(u32, u32), Unsupported> {
        let code = self.g.value(code.bits).unwrap_or(0) as u32;
        let (low, width) = (code >> 6 & 31, (code >> 11 & 31) + 1);
        let width = width.min(32 - low);
        let is_gfx1250 = matches!(self.dialect.version, Some((12, 5, _)));
        if code & 63 != 1
            || is_gfx1250 && (mask(width) << low) & !(mask(VGPR_BANKS) | 1 << FP16_OVERFLOW) != 0
        {
            return self.unsupported("this hardware register");
        }
        Ok((low, width))
    }

    /// The result of an intrinsic that reads or writes MODE.
    pub(super) fn mode_call(
        &mut self,
        intrinsic: Intrinsic,
        values: &[Vec<Lane>],
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let (g, bits) = (self.g, self.meaning.mode.bits);
        let read = |value| Ok(Some(vec![Lane::defined(g, g.zext(value, ty.bits()))]));
        let looked_up = |key, width, table: &mut dyn Iterator<Item = (u64, u64)>| {
            table.fold(g.constant(width, 0), |rest, (from, to)| {
                g.ite(g.equals(key, from), g.constant(width, to), rest)
            })
        };
        match intrinsic {
            Intrinsic::SetRounding => {
                let number = self.first(values[0][0]);
                let is_known = g.any(rounding_numbers().map(|it| g.equals(number.bits, it.0)));
                self.undefined_if(g.or(number.poison, g.not(is_known)));
                self.write_mode(0, looked_up(number.bits, 4, &mut rounding_numbers()))?;
            }
            Intrinsic::SetReg => {
                let ((low, width), value) =
                    (self.mode_field(values[0][0])?, self.first(values[1][0]));
                self.undefined_if(value.poison);
                self.write_mode(low, g.zext(value.bits, width))?;
            }
            Intrinsic::GetRounding => {
                return read(looked_up(
                    g.zext(bits, 4),
                    32,
                    &mut rounding_numbers().map(|(a, b)| (b, a)),
                ));
            }
            Intrinsic::GetFpMode if self.dialect.version.is_some_and(|it| it < (12, 5, 0)) => {
                return read(g.and(bits, g.constant(32, FLOAT_MODE)));
            }
            Intrinsic::GetReg => {
                return self
                    .mode_field(values[0][0])
                    .and_then(|(low, width)| read(g.extract(bits, low, width)));
            }
            _ => return Ok(None),
        }
        Ok(Some(Vec::new()))
    }

    /// Notes what an operation takes for granted: the mode that the attributes describe, and unless
    /// it is constrained, rounding to nearest.
    pub(super) fn rely_on_mode(&mut self) {
        let (g, FloatMode { entry, bits, .. }) = (self.g, self.meaning.mode);
        let is_directed = g.not(g.equals(g.zext(bits, 4), 0));
        if !self.is_constrained && g.value(is_directed) != Some(0) {
            self.undefined_if(is_directed);
            (self.meaning.assumptions)
                .insert("an operation that is not constrained runs while MODE rounds to nearest");
        }
        let was_directed = g.or(
            self.meaning.mode.was_directed,
            g.not(g.equals(g.zext(entry, 4), 0)),
        );
        if !self.is_constrained
            && !std::mem::replace(&mut self.meaning.mode.is_relied_on, true)
            && g.value(was_directed) != Some(0)
        {
            self.meaning.caveats.push(Caveat::blocks_counterexample(
                was_directed,
                MOVED_PAST_CHANGE,
            ));
        }
        let [before, now] = [entry, bits].map(|it| g.extract(it, DENORMALS, DESCRIBED_BITS));
        if before != now {
            let (differs, place) = (
                g.and(self.guard, g.ne(before, now)),
                "where the IR has set MODE against its own attributes",
            );
            self.meaning.caveats.push(Caveat::blocks_proof(
                differs,
                format!("nothing is defined {place}"),
            ));
            self.meaning
                .caveats
                .push(Caveat::blocks_counterexample(differs, place));
        }
    }

    /// FP16_OVFL
    pub(super) fn saturates(&self) -> Term {
        self.g.bit(self.meaning.mode.bits, FP16_OVERFLOW)
    }

    /// `number`, as the hardware gives it under FP16_OVFL. The LangRef does not say that it must.
    pub(super) fn saturated(
        &mut self,
        (from, to): (Format, Format),
        operands: &[Term],
        number: Term,
    ) -> Term {
        let g = self.g;
        let floats = Vec::from_iter(operands.iter().map(|&it| (from, it)));
        let saturated = mode::saturated(g, self.saturates(), (to, number), &floats);
        if saturated != number {
            let overflows = g.all([self.guard, self.saturates(), g.is_infinite(to, number)]);
            (self.meaning.caveats).push(Caveat::blocks_counterexample(
                overflows,
                "where the IR has set FP16_OVFL",
            ));
        }
        saturated
    }

    /// One scalar of a constrained intrinsic. `from` is the format of its first float, or of its result.
    pub(super) fn constrained(
        &mut self,
        constrained: Constrained,
        from: Format,
        x: &[Lane],
        ty: &Type,
    ) -> Option<Lane> {
        let (g, to) = (self.g, format_of(ty).unwrap_or(from));
        let mut field = mode::rounding_fields(g, self.meaning.mode.bits)[mode::field_of(to)];
        if let Some(asserted) = constrained.rounding {
            let number = DIRECTIONS
                .iter()
                .position(|&it| it == rounding_of(asserted))? as u64;
            self.undefined_if(g.not(g.equals(field, number)));
            field = g.constant(2, number);
        }
        self.meaning
            .assumptions
            .insert("floating-point exceptions are not compared");
        if g.value(self.meaning.mode.entry).is_none() && self.function.is_strict() {
            (self.meaning.assumptions)
                .insert("on entry, both of MODE's rounding fields hold one direction");
        }
        self.is_constrained = true;
        let lane = self.rounded_by(constrained.op, field, (from, to), x, ty);
        self.is_constrained = false;
        // IEEE mode quiets every result, and the LangRef demands that here.
        lane.map(|lane| match format_of(ty) {
            Some(format) if self.function.ieee_mode() => Lane {
                bits: g.quieted(format, lane.bits),
                signalling: Some(g.bool(false)),
                ..lane
            },
            _ => lane,
        })
    }

    fn rounded_by(
        &mut self,
        op: ConstrainedOp,
        field: Term,
        (from, to): (Format, Format),
        x: &[Lane],
        ty: &Type,
    ) -> Option<Lane> {
        use ConstrainedOp::*;
        let g = self.g;
        let directed = |op, operands: &[Term]| {
            mode::by_rounding(g, field, |rounding| g.float(op, to, rounding, operands))
        };
        let mut rounded =
            |op, operands: &[Lane]| self.arithmetic((from, to), operands, |_, x| directed(op, x));
        Some(match op {
            FAdd => rounded(FloatOp::Add, x),
            FSub => rounded(FloatOp::Add, &[x[0], x[1].negated(g, to)]),
            FMul => rounded(FloatOp::Mul, x),
            FDiv => rounded(FloatOp::Div, x),
            Fma => rounded(FloatOp::Fma, x),
            Rint | NearbyInt => rounded(FloatOp::Integral, x),
            FMulAdd => self.arithmetic((to, to), x, |this, x| {
                let product = this
                    .denormals
                    .around(to, &[], |_| directed(FloatOp::Mul, &x[..2]));
                (this.meaning.freedoms).either(
                    g,
                    Rule::Contraction,
                    directed(FloatOp::Add, &[product, x[2]]),
                    directed(FloatOp::Fma, x),
                )
            }),
            Sqrt => self.arithmetic((to, to), x, |this, x| {
                this.formulas()
                    .square_root(to, x[0], directed(FloatOp::Sqrt, x))
            }),
            FpTrunc => self.arithmetic_or_identity((from, to), x, &[g.bool(true)], |_, x| {
                directed(FloatOp::Convert { from }, x)
            }),
            Ldexp => {
                let power = limited_power(g, x[1].bits);
                self.arithmetic((to, to), &x[..1], |_, x| {
                    directed(FloatOp::Scale, &[x[0], power])
                })
                .poisoned_if(g, x[1].poison)
            }
            SiToFp | UiToFp => {
                let (signed, width) = (op == SiToFp, g.width(x[0].bits).next_multiple_of(32));
                let wide = if signed {
                    g.sext(x[0].bits, width)
                } else {
                    g.zext(x[0].bits, width)
                };
                self.flagged(
                    to,
                    Lane::new(directed(FloatOp::FromInt { signed }, &[wide]), x[0].poison),
                )
            }
            FpExt => self.convert(from, to, x[0]),
            FpToSi | FpToUi => self.to_integer(from, op == FpToSi, ty.scalar().bits(), x[0]),
            Floor => self.rounded(FloatOp::Integral, to, Rounding::Down, x),
            Ceil => self.rounded(FloatOp::Integral, to, Rounding::Up, x),
            Trunc => self.rounded(FloatOp::Integral, to, Rounding::TowardZero, x),
            Round => self.rounded(FloatOp::Integral, to, Rounding::NearestAway, x),
            RoundEven => self.rounded(FloatOp::Integral, to, Rounding::NearestEven, x),
            Exp2 => self.float_intrinsic(Intrinsic::Exp2, to, x, ty)?,
            Log2 => self.float_intrinsic(Intrinsic::Log2, to, x, ty)?,
            _ => return None,
        })
    }
}
