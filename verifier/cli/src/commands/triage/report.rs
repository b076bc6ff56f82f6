//! One bug in words: for the terminal, and as an issue for LLVM's tracker.

use negzero_check::{Lowering, Record, Sides};
use negzero_triage::{Blame, Bug, Symptom, Trace, size, source_lines};

use super::table::{self, Cell};
use crate::markdown::{code, fenced};
use crate::text;

const SLICE: &str = "This is a slice: what it reads from the rest of the function was made its arguments. \
    Whether the whole function reaches this input, and gets this code, is not checked.";

/// All that is said about one bug.
pub struct Report<'a> {
    pub bug: &'a Bug,
    /// Of the reduced function.
    pub record: Record,
    pub sides: Option<Sides>,
    pub trace: Option<Trace>,
    pub table: Vec<Cell>,
}

impl Report<'_> {
    fn symptom(&self) -> Vec<String> {
        match (&self.record.replay, &self.bug.reduced.symptom) {
            (Some(replay), _) => text::replay(replay),
            (None, Symptom::Wrong(replay)) => text::replay(replay),
            (None, Symptom::Error(message)) => vec![message.clone()],
        }
    }

    fn reduction(&self) -> String {
        const MOST_LINES: usize = 12;
        let function = &self.bug.reduced.function;
        let (before, after) = (self.bug.original_size, size(function));
        let sizes = match after < before {
            true => format!("reduced from {before} instructions to {after}"),
            false => text::count(after, "instruction"),
        };
        let lines: Vec<_> = source_lines(function).iter().map(u32::to_string).collect();
        match lines.len() {
            1 => format!("{sizes}, from line {}", lines[0]),
            2..=MOST_LINES => format!("{sizes}, from lines {}", lines.join(", ")),
            _ => sizes,
        }
    }

    pub fn text(&self) -> Vec<String> {
        let bug = self.bug;
        let mut lines = vec![format!(
            "in {}, with {}",
            text::origin(&bug.origin),
            bug.setup.compiler.name()
        )];
        lines.extend(bug.is_slice.then(|| SLICE.to_owned()));
        lines.push(self.reduction());
        lines.push(format!("pass: {}", bug.diagnosis.blame));
        lines.push(String::new());
        lines.extend(self.symptom());
        if let Some(trace) = &self.trace {
            lines.push(String::new());
            lines.extend(trace.lines().into_iter().chain([trace.verdict.clone()]));
        }
        if !self.table.is_empty() {
            lines.push(String::new());
            lines.extend(table::lines(&self.table));
        }
        lines
    }

    pub fn markdown(&self) -> String {
        let (bug, setup) = (self.bug, &self.bug.setup);
        let title = text::printable(&bug.diagnosis.cause.to_string())
            .replace(['<', '>', '`', '[', ']'], "");
        let (compiler, cpu) = (code(&setup.compiler.name()), code(&setup.cpu));
        let what = match bug.reduced.symptom {
            Symptom::Wrong(_) => {
                "compiles this function to code whose result the IR does not allow"
            }
            Symptom::Error(_) => "fails on this function",
        };
        let mut parts = vec![
            format!("# [AMDGPU] {title}"),
            format!("For {cpu}, {compiler} {what}."),
            fenced(
                "llvm",
                bug.setup.compiler.print(&bug.reduced.function).lines(),
            ),
        ];
        let llc = ["llc".to_owned()].into_iter().chain(setup.llc_arguments());
        let llc = text::shell(llc.chain(["reduced.ll", "-o", "-"].map(str::to_owned)));
        let is_llc = matches!(setup.compiler, negzero_check::Compiler::Llc(_));
        parts.extend(llc.ok().filter(|_| is_llc).map(|llc| fenced("sh", [llc])));
        if let Some(Lowering::Code { program, .. }) =
            self.sides.as_ref().map(|sides| &sides.lowering)
        {
            parts.push(fenced(
                "asm",
                program.items.iter().map(|item| item.kind.to_string()),
            ));
        }
        parts.extend([
            "## What goes wrong".to_owned(),
            fenced("text", self.symptom()),
        ]);
        if let Some(trace) = &self.trace {
            parts.push(fenced(
                "text",
                trace
                    .lines()
                    .iter()
                    .map(String::as_str)
                    .chain(["", &trace.verdict]),
            ));
        }
        parts.push("## Pass".to_owned());
        parts.extend(blame(&bug.diagnosis.blame));
        if !self.table.is_empty() {
            parts.extend([
                "## Versions and targets".to_owned(),
                table::lines(&self.table).join("\n"),
            ]);
        }
        parts.push("## How it was found".to_owned());
        let (function, file) = (
            code(&format!("@{}", bug.origin.function)),
            code(&bug.origin.file),
        );
        parts.push(format!(
            "It comes from {function} in {file}: {}.",
            self.reduction()
        ));
        parts.extend(bug.is_slice.then(|| SLICE.to_owned()));
        parts.push(
            "negzero ran the code on its model of the hardware, not on a GPU. To repeat that:"
                .to_owned(),
        );
        parts.push(fenced("sh", [setup.command("reduced.ll")]));
        if !self.record.assumptions.is_empty() {
            parts.extend([
                "It assumed:".to_owned(),
                fenced("text", &self.record.assumptions),
            ]);
        }
        parts.join("\n\n") + "\n"
    }
}

fn blame(blame: &Blame) -> Vec<String> {
    let Blame::Passes {
        names,
        before,
        after,
    } = blame
    else {
        return vec![format!("The pass is {}.", code(&blame.to_string()))];
    };
    let names: Vec<_> = names.iter().map(|name| code(name)).collect();
    let mut parts = vec![match &names[..] {
        [name] => format!("{name} is the first pass whose output is wrong on this input."),
        _ => format!(
            "It is one of these passes, between which nothing could be checked: {}.",
            names.join(", ")
        ),
    }];
    for (dump, state) in [(before, "Still right"), (after, "Wrong")] {
        if let Some(dump) = dump {
            parts.extend([
                format!("{state} after {}:", code(&dump.pass)),
                fenced("text", dump.text.lines()),
            ]);
        }
    }
    parts
}
