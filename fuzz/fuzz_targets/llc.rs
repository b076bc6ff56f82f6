//! Validates what the `llc` in `NEGZERO_LLC` makes of a generated function.
#![no_main]

mod counters;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use negzero_campaign::harness::Llc;

fuzz_target!(init: { Llc::from_environment(); }, |bytes: &[u8]| {
    if let Err(failure) = Llc::from_environment().check_with_feedback(bytes, &mut counters::mark) {
        panic!("\n{failure}");
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    Llc::from_environment().mutate(data, size, most, seed)
});
