//! Values, counterexamples and command lines as text, for reports and generated tests.

use negzero_prove::{Bits, Replay, Scalar};

/// A value as bits and as numbers: `0x3c004000 (2.0, 1.0)`.
pub fn value_text(scalars: &[Scalar]) -> String {
    let bits = Bits::join(scalars.iter().map(|scalar| (scalar.width, scalar.bits)));
    // An integer this large is nearly always an address, which decimal does not explain.
    let is_address = |scalar: &Scalar| {
        scalar.format.is_none() && !scalar.poison && (scalar.bits as i64).unsigned_abs() >> 32 != 0
    };
    if scalars.iter().all(is_address) {
        return bits.to_string();
    }
    let numbers: Vec<_> = scalars.iter().map(|scalar| scalar.number()).collect();
    format!("{bits} ({})", numbers.join(", "))
}

/// Escapes control characters, so that a name from a user's file cannot control the terminal.
pub fn printable(text: &str) -> String {
    let escape = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(escape).collect()
}

/// Words as a command line for a shell.
pub fn shell(words: impl IntoIterator<Item = String>) -> Result<String, shlex::QuoteError> {
    let words: Vec<_> = words.into_iter().collect();
    // `shlex` would quote the `=` of every option.
    let is_plain = |word: &str| {
        word.starts_with('-')
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-=+,._".contains(c))
    };
    let quoted = words.iter().map(|word| {
        if is_plain(word) {
            Ok(word.into())
        } else {
            shlex::try_quote(word)
        }
    });
    Ok(quoted.collect::<Result<Vec<_>, _>>()?.join(" "))
}

/// A number with its noun, such as `1 check` or `2 checks`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The input of a replay, and what differs on it.
pub fn replay(replay: &Replay) -> Vec<String> {
    let witness = &replay.witness;
    let arguments = replay
        .arguments
        .iter()
        .map(|argument| format!("{} = {}", argument.name, value_text(&argument.scalars)));
    let state = witness
        .workitem
        .iter()
        .chain(&witness.registers)
        .map(|(name, bits)| format!("{name} = {bits}"));
    let memory = witness
        .memory
        .iter()
        .map(|(address, bits)| format!("memory at {address} = {bits}"));
    let mut lines: Vec<_> = arguments.chain(state).chain(memory).collect();
    // Only the first is known to be forbidden.
    if let Some((first, others)) = replay.differences.split_first() {
        lines.push(format!("{}:", first.describe()));
        lines.push(format!("  expected {}", value_text(&[first.expected])));
        lines.push(format!("  actual   {}", value_text(&[first.actual])));
        if !others.is_empty() {
            lines.push(format!(
                "and {}, which the IR may allow",
                count(others.len(), "more difference")
            ));
        }
    }
    lines
}
