//! The readers of RUN lines and CHECK lines.
#![no_main]

use libfuzzer_sys::fuzz_target;
use negzero_campaign::harness;

fuzz_target!(|bytes: &[u8]| harness::read_checks(&String::from_utf8_lossy(bytes)));
