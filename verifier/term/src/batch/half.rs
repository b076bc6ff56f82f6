//! Conversions between columns of f16 and f32.

use ::half::f16;

use super::frame::Frame;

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

#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

    use bytemuck::cast;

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
