//! A failure as a `.ll` file.

use negzero_check::Record;

/// `module`, under comments that give the command that fails on it, and how it fails.
pub fn reproducer(command: &str, record: &Record, module: &str) -> String {
    let mut lines = vec![command.to_owned()];
    let reason = record.reason.as_ref().map(|reason| format!(": {reason}"));
    lines.push(format!(
        "{} with {}{}",
        record.verdict,
        record.origin.compiler,
        reason.unwrap_or_default()
    ));
    if let Some(replay) = &record.replay {
        for (argument, bits) in replay.arguments.iter().zip(&replay.witness.args) {
            let numbers: Vec<_> = argument
                .scalars
                .iter()
                .map(|scalar| scalar.number())
                .collect();
            lines.push(format!(
                "  {} = {bits} ({})",
                argument.name,
                numbers.join(", ")
            ));
        }
        let state = replay
            .witness
            .workitem
            .iter()
            .chain(&replay.witness.registers);
        lines.extend(state.map(|(name, bits)| format!("  {name} = {bits}")));
        let memory = replay.witness.memory.iter();
        lines.extend(memory.map(|(address, bits)| format!("  memory at {address} = {bits}")));
        if let Some(difference) = replay.differences.first() {
            lines.push(format!("  {}:", difference.describe()));
            for (side, scalar) in [
                ("expected", difference.expected),
                ("actual  ", difference.actual),
            ] {
                lines.push(format!(
                    "    {side} {:#x} ({})",
                    scalar.bits,
                    scalar.number()
                ));
            }
        }
    }
    // A name or a message may hold a line break.
    let comments = lines.iter().flat_map(|line| line.split(['\n', '\r']));
    comments
        .map(|line| format!("; {line}\n"))
        .collect::<String>()
        + module
}
