//! Conversions between columns of f16 and f32.

use super::frame::Frame;

/// The ratio of an f16 to the f32 that has the same fields: 2^112.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL: u32 = REBIAS + (1 << 23);
/// The f32 whose last place is that of a denormal f16.
const DENORMAL_ANCHOR: f32 = 0.5;

pub(super) fn widen(frame: Frame) {
    #[cfg(target_arch = "x86_64")]
    if frame.host.has_avx2() {
        let halves = frame.operand(0);
        // SAFETY: `has_avx2` holds only where the processor has F16C, and so AVX.
        return unsafe { f16c::widen(frame.into_result(), halves) };
    }
    frame.map1(|half: u16| {
        let (sign, magnitude) = (u32::from(half & 0x8000), u32::from(half & 0x7fff));
        let anchored = f32::from_bits(DENORMAL_ANCHOR.to_bits() | magnitude);
        sign << 16
            | match magnitude {
                ..0x400 => (anchored - DENORMAL_ANCHOR).to_bits(),
                0x400..0x7c00 => (magnitude << 13) + REBIAS,
                _ => magnitude << 13 | f32::INFINITY.to_bits(),
            }
    });
}

/// Rounds to nearest even. The canonical NaN stays canonical.
pub(super) fn narrow(frame: Frame) {
    #[cfg(target_arch = "x86_64")]
    if frame.host.has_avx2() {
        let singles = frame.operand(0);
        // SAFETY: `has_avx2` holds only where the processor has F16C, and so AVX.
        return unsafe { f16c::narrow(frame.into_result(), singles) };
    }
    frame.map1(|single: u32| {
        let magnitude = single & 0x7fff_ffff;
        let anchored = f32::from_bits(magnitude) + DENORMAL_ANCHOR;
        let rounded = match magnitude {
            ..SMALLEST_NORMAL => anchored.to_bits() & 0x7ff,
            0x7f80_0001.. => 0x7e00,
            _ => ((magnitude - REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13).min(0x7c00),
        };
        (single >> 16 & 0x8000 | rounded) as u16
    });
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
