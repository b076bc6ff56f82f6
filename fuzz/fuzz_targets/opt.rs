//! Validates what the `opt` in `NEGZERO_OPT` makes of a generated function.
#![no_main]

mod counters;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use negzero_campaign::harness::Opt;

fuzz_target!(init: { Opt::from_environment(); }, |bytes: &[u8]| {
    if let Err(failure) = Opt::from_environment().check_with_feedback(bytes, &mut counters::mark) {
        panic!("\n{failure}");
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    Opt::from_environment().mutate(data, size, most, seed)
});
