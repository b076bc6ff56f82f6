//! Validates what the `llc` in `NEGZERO_LLC` makes of a generated function.
#![no_main]

use libfuzzer_sys::fuzz_target;
use negzero_campaign::harness::Llc;

fuzz_target!(init: { Llc::from_environment(); }, |bytes: &[u8]| {
    if let Err(failure) = Llc::from_environment().check(bytes) {
        panic!("\n{failure}");
    }
});
