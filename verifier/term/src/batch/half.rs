//! Conversions between columns of f16 and f32, and arithmetic that goes there and back in one pass.

use ::half::f16;

use super::frame::Frame;
use crate::Format;

const NAN: u16 = Format::F16.nan() as u16;

pub(super) fn widen(frame: Frame) {
    #[cfg(target_arch = "x86_64")]
    if frame.host.has_avx2() {
        let halves = frame.operand(0);
        // SAFETY: `has_avx2` holds only where the processor has F16C, and so AVX.
        return unsafe { f16c::widen(frame.into_result(), halves) };
    }
    frame.map1(|bits: u16| f16::from_bits(bits).to_f32_const().to_bits());
}

/// Rounds to nearest even. The canonical NaN stays canonical.
pub(super) fn narrow(frame: Frame) {
    #[cfg(target_arch = "x86_64")]
    if frame.host.has_avx2() {
        let singles = frame.operand(0);
        // SAFETY: `has_avx2` holds only where the processor has F16C, and so AVX.
        return unsafe { f16c::narrow(frame.into_result(), singles) };
    }
    frame.map1(|bits: u32| f16::from_f32_const(f32::from_bits(bits)).to_bits());
}

/// Applies an operation in f32 to two columns of f16, and rounds to nearest even.
pub(super) fn combine(frame: Frame, operation: impl Fn(f32, f32) -> f32) {
    #[cfg(target_arch = "x86_64")]
    if frame.host.has_avx2() {
        let (a, b) = (frame.operand(0), frame.operand(1));
        // SAFETY: `has_avx2` holds only where the processor has AVX2 and F16C.
        return unsafe { f16c::combine(frame.into_result(), a, b, operation) };
    }
    let widened = |bits: u16| f16::from_bits(bits).to_f32_const();
    frame.map2(|a, b| {
        let half = f16::from_f32_const(operation(widened(a), widened(b)));
        if half.is_nan() { NAN } else { half.to_bits() }
    });
}

#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    #[target_feature(enable = "avx2,f16c")]
    pub fn combine(out: &mut [u16], a: &[u16], b: &[u16], operation: impl Fn(f32, f32) -> f32) {
        let eight = |a: [u16; 8], b: [u16; 8]| {
            let a: [f32; 8] = cast(_mm256_cvtph_ps(cast(a)));
            let b: [f32; 8] = cast(_mm256_cvtph_ps(cast(b)));
            let singles: [f32; 8] = std::array::from_fn(|at| operation(a[at], b[at]));
            _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(singles))
        };
        let nan = _mm256_set1_epi16(super::NAN as i16);
        let operands = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0);
        for (out, (&a, &b)) in out.as_chunks_mut::<16>().0.iter_mut().zip(operands) {
            let (a, b): ([[u16; 8]; 2], [[u16; 8]; 2]) = (cast(a), cast(b));
            let halves = _mm256_set_m128i(eight(a[1], b[1]), eight(a[0], b[0]));
            // Each NaN is quiet by now, and so no less than the canonical one as a signed magnitude.
            let magnitudes = _mm256_and_si256(halves, _mm256_set1_epi16(i16::MAX));
            let is_number = _mm256_cmpgt_epi16(nan, magnitudes);
            *out = cast(_mm256_blendv_epi8(nan, halves, is_number));
        }
    }

    #[target_feature(enable = "f16c")]
    pub fn widen(out: &mut [u32], halves: &[u16]) {
        let groups = halves.as_chunks::<8>().0;
        for (out, &group) in out.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
            *out = cast(_mm256_cvtph_ps(cast(group)));
        }
    }

    #[target_feature(enable = "f16c")]
    pub fn narrow(out: &mut [u16], singles: &[u32]) {
        let groups = singles.as_chunks::<8>().0;
        for (out, &group) in out.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
            *out = cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(group)));
        }
    }
}
