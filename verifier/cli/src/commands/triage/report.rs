//! One bug in words: for the terminal, and as an issue for LLVM's tracker.

use anyhow::{Context, Result};
use negzero_check::{Compiler, Input, Lowering, Record, Settings, Sides};
use negzero_triage::{Assessment, Bug, Symptom, Trace, regression, size, source_lines};

use super::pass;
use super::table::{self, Cell};
use crate::markdown::{code, fenced, prose};
use crate::text;

const SLICE: &str = "This is a slice: what it reads from the rest of the function was made its arguments. \
    Whether the whole function reaches this input, and gets this code, is not checked.";

/// All that is said about one bug.
pub struct Report<'a> {
    pub bug: &'a Bug,
    pub assessment: Assessment,
    /// For `llc`: a lit test.
    pub test: Option<String>,
    /// What its finder has written of it, each as a paragraph of Markdown.
    pub notes: Vec<String>,
    /// Of the reduced function.
    pub record: Record,
    pub sides: Option<Sides>,
    pub trace: Option<Trace>,
    pub table: Vec<Cell>,
}

/// What else a bug is tried with.
pub struct Comparison<'a> {
    pub compilers: &'a [Compiler],
    pub cpus: &'a [String],
    pub settings: &'a Settings,
}

/// More lines of code than this are folded away.
const MOST_LINES_OF_CODE: usize = 30;

impl<'a> Report<'a> {
    /// `input` is the file in which the bug was found.
    pub fn new(
        bug: &'a Bug,
        assessment: Assessment,
        input: &Input,
        comparison: &Comparison,
    ) -> Result<Self> {
        let (setup, failure, settings) = (&bug.setup, &assessment.failure, comparison.settings);
        let alone = setup.retry(failure, settings).ok();
        // Given code, and a bug that needs the rest of its file, are shown as they were found.
        let (check, record) = match alone.filter(|(_, record)| record.verdict.is_wrong()) {
            Some(found) => found,
            None => {
                let checks = setup
                    .compiler
                    .checks(input, Some(&setup.cpu), &setup.flags)?;
                let check = checks
                    .into_iter()
                    .find(|check| check.origin.function == bug.origin.function);
                let check = check.context("the function is no longer in its file")?;
                let record =
                    check.decide_from(failure.replay().map(|replay| &replay.witness), settings);
                (check, record)
            }
        };
        let sides = check.sides().cloned();
        let trace = (sides.as_ref().zip(record.replay.as_ref()))
            .and_then(|(sides, replay)| Trace::new(sides, replay));
        let marked = trace.as_ref().and_then(|it| it.parting.as_deref());
        let test = match &setup.compiler {
            Compiler::Llc(toolchain) => {
                Some(regression::test(bug, &assessment, marked, toolchain)?)
            }
            _ => None,
        };
        Ok(Report {
            table: table::cells(
                comparison.compilers,
                comparison.cpus,
                setup,
                failure,
                settings,
            ),
            notes: Vec::new(),
            bug,
            assessment,
            test,
            record,
            sides,
            trace,
        })
    }

    fn symptom(&self) -> Vec<String> {
        match (&self.record.replay, &self.assessment.failure.symptom) {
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
        lines.push(format!("cause: {}", bug.diagnosis.cause));
        lines.push(format!("severity: {}", self.assessment.severity));
        lines.extend(pass::lines(&self.assessment.attribution));
        let rules = self.assessment.rules.iter();
        lines.extend(rules.map(|it| format!("rule: {} ({})", it.says, it.section)));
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
        let title = prose(&self.assessment.title.replace('`', ""));
        let (compiler, cpu) = (code(&setup.compiler.name()), code(&setup.cpu));
        let what = match bug.reduced.symptom {
            Symptom::Wrong(_) => {
                "compiles this function to code whose result the IR does not allow"
            }
            Symptom::Error(_) => "fails on this function",
        };
        let mut parts = vec![
            format!("# [AMDGPU] {title}"),
            format!(
                "For {cpu}, {compiler} {what}. Severity is {}.",
                prose(&self.assessment.severity.to_string())
            ),
        ];
        parts.extend_from_slice(&self.notes);
        parts.push(fenced(
            "llvm",
            setup.compiler.print(&bug.reduced.function).lines(),
        ));
        let llc = ["llc".to_owned()].into_iter().chain(setup.llc_arguments());
        let llc = text::shell(llc.chain(["reduced.ll", "-o", "-"].map(str::to_owned)));
        let is_llc = matches!(setup.compiler, negzero_check::Compiler::Llc(_));
        parts.extend(llc.ok().filter(|_| is_llc).map(|llc| fenced("sh", [llc])));
        if let Some(Lowering::Code { program, .. }) =
            self.sides.as_ref().map(|sides| &sides.lowering)
        {
            let listing = fenced(
                "asm",
                program.items.iter().map(|item| item.kind.to_string()),
            );
            parts.push(match program.items.len() > MOST_LINES_OF_CODE {
                true => pass::folded("The code", &listing),
                false => listing,
            });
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
        if !self.assessment.rules.is_empty() {
            let rules = self.assessment.rules.iter();
            let rules =
                rules.map(|it| format!("- [{}]({}): {}.", prose(&it.section), it.url, it.says));
            parts.extend(["## The rule".to_owned(), Vec::from_iter(rules).join("\n")]);
            parts.push("## Pass".to_owned());
            parts.extend(pass::markdown(&self.assessment.attribution));
        }
        if !self.table.is_empty() {
            parts.extend([
                "## Versions and targets".to_owned(),
                table::lines(&self.table).join("\n"),
                format!(
                    "With {compiler} it fails on {}.",
                    code(&self.assessment.severity.targets.join(", "))
                ),
            ]);
        }
        if let Some(test) = &self.test {
            parts.extend(["## Test".to_owned(), fenced("llvm", test.lines())]);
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
            "negzero ran the code on its model of the hardware, not on a GPU. To repeat that, save the function as `reduced.ll`:"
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
