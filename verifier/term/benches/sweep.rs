//! A sweep of `-(a + b)` against `-a + -b` over all pairs of f16, beside a hand-written loop.
//!
//! Both run on one thread. Both ignore the sign of a zero and the bits of a NaN.

use std::time::Instant;

use negzero_term::sweep::{Outcome, Sweep};
use negzero_term::{FloatOp, Format, Graph, Kind};

fn main() {
    let Some(by_hand) = hand_written::seconds() else {
        println!("skipped: the hand-written loop needs AVX2 and F16C");
        return;
    };
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let swept = one_thread
        .expect("a thread starts")
        .install(|| seconds(sweep));
    println!("hand-written loop, 1 thread: {by_hand:.2} s");
    println!("sweep, 1 thread:             {swept:.2} s");
    println!("ratio:                       {:.1}", swept / by_hand);
}

/// The time that `holds` takes to show that the fold is right.
fn seconds(holds: impl FnOnce() -> bool) -> f64 {
    let start = Instant::now();
    assert!(holds(), "the two sides differ");
    start.elapsed().as_secs_f64()
}

fn sweep() -> bool {
    let (g, format) = (Graph::new(), Format::F16);
    let [a, b] = ["a", "b"].map(|name| g.variable(name, Kind::Input, 16));
    let source = g.fneg(g.nearest(FloatOp::Add, format, &[a, b]));
    let target = g.nearest(FloatOp::Add, format, &[g.fneg(a), g.fneg(b)]);
    let both_nan = g.and(g.is_nan(format, source), g.is_nan(format, target));
    let agree = g.or(g.fequal(format, source, target), both_nan);
    let sweep = Sweep::new(&g, g.not(agree));
    assert_eq!(sweep.bits(), 32);
    sweep.find(None) == Outcome::Never
}

#[cfg(not(target_arch = "x86_64"))]
mod hand_written {
    pub fn seconds() -> Option<f64> {
        None
    }
}

#[cfg(target_arch = "x86_64")]
mod hand_written {
    use std::arch::x86_64::*;

    pub fn seconds() -> Option<f64> {
        let able = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c");
        // SAFETY: the processor has both features.
        able.then(|| super::seconds(|| unsafe { holds() }))
    }

    #[target_feature(enable = "avx2,f16c")]
    fn holds() -> bool {
        let [sign, infinity, step] = [i16::MIN, 0x7c00, 16].map(|bits| _mm256_set1_epi16(bits));
        let negated = |x| _mm256_xor_si256(x, sign);
        let half_sum = |a, b| {
            let sum = _mm256_add_ps(_mm256_cvtph_ps(a), _mm256_cvtph_ps(b));
            _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(sum)
        };
        let sum = |a: __m256i, b: __m256i| {
            let [a_high, b_high] = [a, b].map(|x| _mm256_extracti128_si256::<1>(x));
            let [a_low, b_low] = [a, b].map(|x| _mm256_castsi256_si128(x));
            _mm256_set_m128i(half_sum(a_high, b_high), half_sum(a_low, b_low))
        };
        let mut a = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let mut differences = _mm256_setzero_si256();
        for b in i16::MIN..=i16::MAX {
            let b = _mm256_set1_epi16(b);
            for _ in 0..(1 << 16) / 16 {
                let (source, target) = (negated(sum(a, b)), sum(negated(a), negated(b)));
                let [x, y] = [source, target].map(|x| _mm256_andnot_si256(sign, x));
                let both_nan = _mm256_cmpgt_epi16(_mm256_min_epi16(x, y), infinity);
                let both_zero = _mm256_cmpeq_epi16(_mm256_or_si256(x, y), _mm256_setzero_si256());
                let ignored = _mm256_or_si256(both_nan, both_zero);
                let different = _mm256_andnot_si256(ignored, _mm256_xor_si256(source, target));
                differences = _mm256_or_si256(differences, different);
                a = _mm256_add_epi16(a, step);
            }
        }
        _mm256_testz_si256(differences, differences) == 1
    }
}
