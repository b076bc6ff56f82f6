//! The output of each pass of `llc` or `opt`, from one run with `-print-after-all`.

use negzero_llvm::{Tool, ToolError, Toolchain};

/// A pass that changed the function, and what it left.
pub(super) struct Printed {
    pub pass: String,
    pub is_machine: bool,
    /// A whole module, or the blocks of a machine function.
    pub text: String,
}

const HEADING: &str = "*** IR Dump After ";

/// The passes that change a module of one function, in order.
pub(super) fn changes(
    toolchain: &Toolchain,
    tool: Tool,
    mut arguments: Vec<String>,
    module: &str,
) -> Result<Vec<Printed>, ToolError> {
    arguments.extend(["-print-after-all", "-print-module-scope", "-o", "-"].map(str::to_owned));
    arguments.extend((tool == Tool::Opt).then(|| "-disable-output".to_owned()));
    Ok(read(&toolchain.messages(
        tool,
        &arguments,
        module.as_bytes(),
    )?))
}

fn read(messages: &str) -> Vec<Printed> {
    let heading = |line: &str| {
        line.trim_start_matches(['#', ';', ' '])
            .strip_prefix(HEADING)
            .map(pass_name)
    };
    let lines: Vec<&str> = messages.lines().collect();
    let mut changes: Vec<Printed> = Vec::new();
    for dump in lines.chunk_by(|_, next| !next.contains(HEADING)) {
        let Some(pass) = heading(dump[0]) else {
            continue;
        };
        let is_machine = dump
            .iter()
            .any(|line| line.starts_with("# Machine code for"));
        let text = if is_machine {
            blocks(dump)
        } else {
            dump[1..].join("\n")
        };
        // Module passes still print the IR after selection, when it no longer matters.
        let is_stale = |last: &Printed| last.text == text || last.is_machine && !is_machine;
        if !changes.last().is_some_and(is_stale) {
            changes.push(Printed {
                pass,
                is_machine,
                text,
            });
        }
    }
    changes
}

/// `amdgpu-isel` from `AMDGPU DAG->DAG Pattern Instruction Selection (amdgpu-isel) ***:`, and
/// `GVNPass` from `GVNPass on f ***`, which is how the new pass manager puts it.
fn pass_name(heading: &str) -> String {
    let title = heading.split(" ***").next().unwrap_or(heading);
    if let Some((pass, _)) = title.split_once(" on ")
        && !pass.contains(' ')
    {
        return pass.to_owned();
    }
    let argument = title
        .strip_suffix(')')
        .and_then(|title| title.rsplit_once('('));
    argument.map_or(title, |(_, argument)| argument).to_owned()
}

/// The blocks of a machine function, without the slot indexes that some passes print.
fn blocks(dump: &[&str]) -> String {
    let lines = dump.iter().map(|line| match line.split_once('\t') {
        Some((slot, rest))
            if slot
                .trim_end_matches('B')
                .chars()
                .all(|c| c.is_ascii_digit()) =>
        {
            rest
        }
        _ => line,
    });
    let lines = lines.skip_while(|line| !line.starts_with("bb."));
    let lines = lines.take_while(|line| !line.starts_with("# End machine code"));
    lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}
