//! A random float graph must keep its value in normal form, and a goal its models when loosened.
#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| negzero_prove::properties::check(bytes));
