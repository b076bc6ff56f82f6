//! Compiles a function with the built-in compiler, and gives the code to the prover.
#![no_main]

mod schedule;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use negzero_campaign::harness::{self, Bytes};

fuzz_target!(init: { schedule::use_plain_schedule(); }, |input: Bytes<'_>| {
    if let Err(failure) = harness::prove_input(input, harness::fault_from_environment()) {
        panic!("\n{failure}");
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    harness::mutate(data, size, most, seed)
});
