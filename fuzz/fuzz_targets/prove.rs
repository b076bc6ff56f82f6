//! Compiles a generated function for each target, and gives the code to the prover.
#![no_main]

use libfuzzer_sys::fuzz_target;
use negzero_campaign::generate::Case;
use negzero_campaign::harness;

fuzz_target!(|case: Case| {
    if let Err(failure) = harness::prove(&case, harness::fault_from_environment()) {
        panic!("\n{failure}");
    }
});
