//! Columns in memory, and the loops that kernels run over them.

use std::ops::{BitAnd, BitOr, BitXor, Not, Range, Shl, Shr};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::call::KernelCall;
use super::slot::Slot;

/// Every count of lanes is a multiple of this, so that no loop has a remainder.
const BLOCK: usize = 64;

/// The integer in one lane of a column.
pub(super) trait Lane:
    Pod
    + Ord
    + From<bool>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    const ZERO: Self;
    /// The low bits of `word`.
    fn from_word(word: u64) -> Self;
    fn word(self) -> u64;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn signed_less(self, other: Self) -> bool;
}

macro_rules! lane {
    ($($lane:ty),*) => {$(
        impl Lane for $lane {
            const BITS: u32 = <$lane>::BITS;
            const ZERO: Self = 0;
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }
            #[inline(always)]
            fn word(self) -> u64 {
                self.into()
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn signed_less(self, other: Self) -> bool {
                self.cast_signed() < other.cast_signed()
            }
        }
    )*};
}
lane!(u16, u32, u64);

/// The instructions that loops may use.
#[derive(Clone, Copy)]
pub(super) struct Host {
    avx2: bool,
}

/// Defines a method of [`Host`] whose body is compiled twice: with AVX2 and without.
macro_rules! twice {
    ($name:ident<$($lane:ident),*>($($argument:ident: $type:ty),*) -> $result:ty $body:block) => {
        #[inline]
        pub fn $name<$($lane: Lane),*>(self, $($argument: $type),*) -> $result {
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,f16c,lzcnt")]
            fn wide<$($lane: Lane),*>($($argument: $type),*) -> $result $body

            #[inline(never)]
            fn plain<$($lane: Lane),*>($($argument: $type),*) -> $result $body

            if self.has_avx2() {
                #[cfg(target_arch = "x86_64")]
                // SAFETY: `Host::detect` has found every feature that `wide` enables.
                return unsafe { wide($($argument),*) };
            }
            plain($($argument),*)
        }
    };
}

impl Host {
    pub const PORTABLE: Host = Host { avx2: false };

    pub fn detect() -> Host {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c")
            && is_x86_feature_detected!("lzcnt")
        {
            return Host { avx2: true };
        }
        Host::PORTABLE
    }

    /// Whether the processor has AVX2, FMA, F16C and LZCNT, and they may be used.
    pub fn has_avx2(self) -> bool {
        self.avx2
    }

    twice!(map1<A, R>(out: &mut [R], a: &[A], f: impl Fn(A) -> R) -> () {
        let lanes = out.len() / BLOCK * BLOCK;
        let (out, a) = (&mut out[..lanes], &a[..lanes]);
        for lane in 0..lanes {
            out[lane] = f(a[lane]);
        }
    });

    twice!(map2<A, B, R>(out: &mut [R], a: &[A], b: &[B], f: impl Fn(A, B) -> R) -> () {
        let lanes = out.len() / BLOCK * BLOCK;
        let (out, a, b) = (&mut out[..lanes], &a[..lanes], &b[..lanes]);
        for lane in 0..lanes {
            out[lane] = f(a[lane], b[lane]);
        }
    });

    twice!(map3<A, B, R>(out: &mut [R], a: &[A], b: &[B], c: &[B], f: impl Fn(A, B, B) -> R) -> () {
        let lanes = out.len() / BLOCK * BLOCK;
        let (out, a, b, c) = (&mut out[..lanes], &a[..lanes], &b[..lanes], &c[..lanes]);
        for lane in 0..lanes {
            out[lane] = f(a[lane], b[lane], c[lane]);
        }
    });

    twice!(flip<A>(column: &mut [A], bits: A) -> () {
        for lane in column {
            *lane = *lane ^ bits;
        }
    });

    twice!(maximum<A>(column: &[A]) -> A {
        column.iter().copied().fold(A::ZERO, A::max)
    });
}

/// All the columns of one evaluator.
pub(super) struct Arena {
    words: Vec<u64>,
    /// The first word on a cache line's boundary.
    start: usize,
    lanes: usize,
}

/// The words of a column.
#[inline]
fn span(slot: Slot, start: usize, lanes: usize) -> Range<usize> {
    let first = start + slot.place as usize * (lanes / 4);
    first..first + slot.size.units() * (lanes / 4)
}

impl Arena {
    pub fn new(units: usize, lanes: usize) -> Arena {
        assert!(
            lanes > 0 && lanes.is_multiple_of(BLOCK),
            "a batch of {lanes} lanes"
        );
        let words = vec![0u64; units * (lanes / 4) + 8];
        Arena {
            start: words.as_ptr().addr().wrapping_neg() % 64 / 8,
            words,
            lanes,
        }
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn column<T: Lane>(&self, slot: Slot) -> &[T] {
        cast_slice(&self.words[span(slot, self.start, self.lanes)])
    }

    pub fn column_mut<T: Lane>(&mut self, slot: Slot) -> &mut [T] {
        cast_slice_mut(&mut self.words[span(slot, self.start, self.lanes)])
    }

    #[inline]
    pub fn frame<'a>(&'a mut self, host: Host, call: &'a KernelCall) -> Frame<'a> {
        let result = span(call.result, 0, self.lanes);
        let (before, rest) = self.words[self.start..].split_at_mut(result.start);
        let (result, after) = rest.split_at_mut(result.len());
        Frame {
            host,
            call,
            lanes: self.lanes,
            before,
            result,
            after,
        }
    }
}

/// The columns as one call sees them: its result to write, and all others to read.
pub(super) struct Frame<'a> {
    pub host: Host,
    pub call: &'a KernelCall,
    lanes: usize,
    before: &'a [u64],
    result: &'a mut [u64],
    after: &'a [u64],
}

impl<'a> Frame<'a> {
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline]
    pub fn operand<T: Lane>(&self, position: usize) -> &'a [T] {
        cast_slice(self.words(position))
    }

    #[inline]
    fn words(&self, position: usize) -> &'a [u64] {
        let words = span(self.call.operands()[position], 0, self.lanes);
        match words
            .start
            .checked_sub(self.before.len() + self.result.len())
        {
            Some(start) => &self.after[start..start + words.len()],
            None => &self.before[words],
        }
    }

    #[inline]
    pub fn into_result<T: Lane>(self) -> &'a mut [T] {
        cast_slice_mut(self.result)
    }

    pub fn map1<A: Lane, R: Lane>(self, f: impl Fn(A) -> R) {
        let a = self.operand(0);
        self.host.map1(self.into_result(), a, f);
    }

    pub fn map2<A: Lane, B: Lane, R: Lane>(self, f: impl Fn(A, B) -> R) {
        let (a, b) = (self.operand(0), self.operand(1));
        self.host.map2(self.into_result(), a, b, f);
    }

    pub fn map3<A: Lane, B: Lane, R: Lane>(self, f: impl Fn(A, B, B) -> R) {
        let (a, b, c) = (self.operand(0), self.operand(1), self.operand(2));
        self.host.map3(self.into_result(), a, b, c, f);
    }
}
