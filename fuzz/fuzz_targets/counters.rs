//! Tells libFuzzer what a tool did that runs in another process.

use std::sync::atomic::{AtomicU8, Ordering};

const COUNT: usize = 1 << 18;

// SAFETY: this is libFuzzer's interface for further coverage. It takes the section as plain bytes,
// which it clears before each input and reads after it.
#[unsafe(link_section = "__libfuzzer_extra_counters")]
#[used]
static COUNTERS: Aligned = Aligned([const { AtomicU8::new(0) }; COUNT]);

/// libFuzzer clears them a word at a time.
#[repr(align(8))]
struct Aligned([AtomicU8; COUNT]);

pub fn mark(feature: u64) {
    COUNTERS.0[feature as usize % COUNT].store(1, Ordering::Relaxed);
}
