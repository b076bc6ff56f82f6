//! The reader of MIR, and its translations to IR and to assembly.
#![no_main]

use libfuzzer_sys::fuzz_target;
use negzero_campaign::harness;

fuzz_target!(|bytes: &[u8]| harness::read_mir(&String::from_utf8_lossy(bytes)));
