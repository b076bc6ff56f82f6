//! The reader of assembly, held against the printer.
#![no_main]

use libfuzzer_sys::fuzz_target;
use negzero_campaign::harness;

fuzz_target!(|bytes: &[u8]| harness::read_assembly(&String::from_utf8_lossy(bytes)));
