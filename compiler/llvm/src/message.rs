//! Normalises a compiler's error message, so that crashes can be deduplicated.

/// Words of a compiler's message that come from the function, and not from the failure.
const INCIDENTAL: [&str; 20] = [
    "sgpr",
    "vgpr",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nofpexcept",
    "nsw",
    "nuw",
    "disjoint",
    "half",
    "bfloat",
    "float",
    "double",
    "void",
    "ptr",
    "addrspace",
];

/// What is said of a crash that left a backtrace and no message.
pub(crate) const CRASHED: &str = "it crashed; ";

/// The end of "Cannot select" (SelectionDAG) and "cannot select" (GlobalISel). The opcode follows.
const NO_PATTERN: &str = "annot select";

/// A compiler's message without the names, numbers and types that vary from case to case.
/// `fmax` is rewritten to `fmin`, so that a crash on either has one signature.
pub fn error_signature(message: &str) -> String {
    // What follows `::` in MIR describes a memory access.
    let message = message.split(" :: ").next().unwrap_or(message);
    let words = message.split(|c: char| c.is_whitespace() || "()<>,:;='\"".contains(c));
    let (mut kept, mut previous) = (Vec::new(), "");
    for word in words.filter(|word| !word.is_empty()) {
        let is_opcode =
            word.starts_with(|c: char| c.is_ascii_uppercase()) || word.starts_with("%llvm.");
        let is_word = word
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "-_.".contains(c));
        if (is_opcode || is_word)
            && word.len() > 1
            && previous != "function"
            && !INCIDENTAL.contains(&word)
        {
            kept.push(word);
        }
        previous = word;
    }
    // The operands of what cannot be selected vary.
    if let Some(at) = kept
        .windows(2)
        .position(|pair| pair.join(" ").ends_with(NO_PATTERN))
    {
        let rest = kept.split_off(at + 2);
        kept.extend(rest.into_iter().find(|word| !word.contains("reg_")));
    }
    kept.join(" ")
        .replace("fmax", "fmin")
        .replace("FMAX", "FMIN")
}

/// Whether two compilers fail in one way. A build without a crash handler leaves only its signal,
/// where another names the pass that it crashed in.
pub fn is_same_error(first: &str, second: &str) -> bool {
    let is_signal = |message: &str| message.contains(" failed: signal: ");
    let is_crash = |message: &str| message.contains(CRASHED);
    error_signature(first) == error_signature(second)
        || is_signal(first) && is_crash(second)
        || is_crash(first) && is_signal(second)
}

/// Whether the message is that of a tool that hung.
pub fn is_hang(message: &str) -> bool {
    message.contains(" timed out: ")
}
