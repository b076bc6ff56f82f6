//! Validates what the `opt` in `NEGZERO_OPT` makes of a generated function.
#![no_main]

use libfuzzer_sys::fuzz_target;
use negzero_campaign::harness::Opt;

fuzz_target!(init: { Opt::from_environment(); }, |bytes: &[u8]| {
    if let Err(failure) = Opt::from_environment().check(bytes) {
        panic!("\n{failure}");
    }
});
