//! Kernels that need only integer instructions.

use super::frame::{Frame, Lane};
use super::kernel::{Field, IntegerKernel};
use super::slot::with_lane;
use crate::{Format, mask};

impl IntegerKernel {
    pub fn cost(self) -> u64 {
        use IntegerKernel::*;
        match self {
            LeadingZeros(_) => 8,
            Shl(_) | LShr(_) | AShr(_) | FloatLess(_) | FloatEqual(_) | WithNan(_) => 3,
            _ => 1,
        }
    }
}

pub(super) fn run(kernel: IntegerKernel, frame: Frame) {
    use IntegerKernel::*;
    let (first, result) = (frame.call.operands()[0].size, frame.call.result.size);
    match kernel {
        Move(field, flip) => with_lane!(first, A => with_lane!(result, R => {
            let (moved, flip) = (mover::<A, R>(field), R::from_word(flip));
            frame.map1(move |a| moved(a) ^ flip);
        })),
        Merge(field) => with_lane!(first, A => with_lane!(result, R => {
            let moved = mover::<A, R>(field);
            frame.map2(move |a, rest: R| moved(a) ^ rest);
        })),
        SignExtend { from, to } => with_lane!(result, T => {
            let (sign, kept) = (T::from_word(1 << (from - 1)), T::from_word(mask(to)));
            frame.map1(move |a: T| (a ^ sign).minus(sign) & kept);
        }),
        And => with_lane!(first, T => frame.map2(|a: T, b: T| a & b)),
        Or => with_lane!(first, T => frame.map2(|a: T, b: T| a | b)),
        Xor => with_lane!(first, T => frame.map2(|a: T, b: T| a ^ b)),
        Add(width) => with_lane!(first, T => wrapping(frame, width, T::plus)),
        Sub(width) => with_lane!(first, T => wrapping(frame, width, T::minus)),
        Mul(width) => with_lane!(first, T => wrapping(frame, width, T::times)),
        Carry(width) => with_lane!(first, T => {
            let ones = T::from_word(mask(width));
            test(frame, move |a: T, b| b > a ^ ones);
        }),
        Shl(width) => with_lane!(first, T => {
            wrapping(frame, width, |a, by| shifted::<T>(by, |by| a << by));
        }),
        LShr(width) => with_lane!(first, T => {
            wrapping(frame, width, |a, by| shifted::<T>(by, |by| a >> by));
        }),
        AShr(width) => with_lane!(first, T => {
            let (sign, ones) = (T::from_word(1 << (width - 1)), T::from_word(mask(width)));
            frame.map2(move |a: T, by| {
                let fill = if a & sign == 0 { 0 } else { ones };
                shifted::<T>(by, |by| (a ^ fill) >> by) ^ fill
            });
        }),
        LeadingZeros(width) => with_lane!(first, T => {
            frame.map1(move |a: T| T::from_word(a.leading_zeros().wrapping_sub(T::BITS - width).into()));
        }),
        Eq => with_lane!(first, T => test(frame, |a: T, b| a == b)),
        Ult => with_lane!(first, T => test(frame, |a: T, b| a < b)),
        Slt(width) => with_lane!(first, T => {
            let sign = T::from_word(1 << (width - 1));
            test(frame, move |a: T, b| a ^ sign < b ^ sign);
        }),
        Ite => with_lane!(result, T => {
            frame.map3(|condition: u16, a: T, b: T| if condition == 0 { b } else { a });
        }),
        Within { lowest, highest } => with_lane!(first, T => {
            let (lowest, span) = (T::from_word(lowest), T::from_word(highest - lowest));
            frame.map1(move |a: T| u16::from(magnitude(a).minus(lowest) <= span));
        }),
        FloatLess(format) => with_lane!(first, T => {
            let infinity = T::from_word(format.infinity());
            test(frame, move |a: T, b| {
                !is_nan(a, infinity) & !is_nan(b, infinity) & rank(a).signed_less(rank(b))
            });
        }),
        FloatEqual(format) => with_lane!(first, T => {
            let infinity = T::from_word(format.infinity());
            test(frame, move |a: T, b| !is_nan(a, infinity) & (a == b) | (magnitude(a | b) == 0));
        }),
        WithNan(format) => with_lane!(first, T => with_nan::<T>(frame, format)),
    }
}

#[inline(always)]
fn mover<A: Lane, R: Lane>(field: Field) -> impl Fn(A) -> R {
    let (right, left) = (u32::from(field.right), u32::from(field.left));
    let kept = R::from_word(field.mask);
    move |a| R::from_word((a >> (right % A::BITS)).word()) << (left % R::BITS) & kept
}

fn wrapping<T: Lane>(frame: Frame, width: u32, operation: impl Fn(T, T) -> T) {
    let kept = T::from_word(mask(width));
    frame.map2(move |a, b| operation(a, b) & kept);
}

fn test<T: Lane>(frame: Frame, holds: impl Fn(T, T) -> bool) {
    frame.map2(move |a, b| u16::from(holds(a, b)));
}

/// What `shift` gives, or zero for an amount that empties the lane.
#[inline(always)]
fn shifted<T: Lane>(by: T, shift: impl Fn(u32) -> T) -> T {
    if by < T::from_word(T::BITS.into()) {
        shift(by.word() as u32)
    } else {
        T::ZERO
    }
}

#[inline(always)]
fn magnitude<T: Lane>(float: T) -> T {
    float & !T::ZERO >> 1
}

#[inline(always)]
fn is_nan<T: Lane>(float: T, infinity: T) -> bool {
    infinity.signed_less(magnitude(float))
}

/// A signed integer that is ordered as the float is.
#[inline(always)]
fn rank<T: Lane>(float: T) -> T {
    if float.signed_less(T::ZERO) {
        T::ZERO.minus(magnitude(float))
    } else {
        float
    }
}

fn with_nan<T: Lane>(frame: Frame, format: Format) {
    let [infinity, nan, fraction] = [
        format.infinity(),
        format.nan(),
        mask(format.fraction_bits()),
    ]
    .map(T::from_word);
    frame.map2(move |value: T, payload: T| {
        let empty = payload & fraction == T::ZERO;
        let made = payload | if empty { nan } else { infinity };
        if is_nan(value, infinity) { made } else { value }
    });
}
