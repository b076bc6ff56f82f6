//! What a patch did to the text of a test, whether or not that text can be checked.

use negzero_ir::salvage_module;
use negzero_llvm::recorded::{Checks, Recording};
use negzero_llvm::{RunKind, run_lines};
use rustc_hash::FxHashMap;
use similar::{DiffTag, TextDiff};

use crate::check::Failure;
use crate::{Check, Edit, Input, Origin};

/// The most lines of one body's diff that are kept.
const MOST_DIFF_LINES: usize = 60;

/// A test before a patch and after it.
#[derive(Debug, Default)]
pub struct Patch<'a> {
    file: &'a str,
    before: Version<'a>,
    after: Version<'a>,
}

#[derive(Debug, Default)]
struct Version<'a> {
    checks: Checks<'a>,
    /// The prefixes of each RUN line, and what they record.
    runs: FxHashMap<u32, (Vec<String>, Recording<'a>)>,
    /// The lines of each function's IR, without comments.
    functions: FxHashMap<String, Vec<&'a str>>,
}

impl<'a> Version<'a> {
    fn read(text: &'a str, is_recorded: bool) -> Self {
        let checks = Checks::read(if is_recorded { text } else { "" });
        let runs = run_lines(text)
            .into_iter()
            .filter_map(|run| match run.kind {
                RunKind::Compiles(pipeline) => {
                    let recording = checks.under(&pipeline.prefixes);
                    Some((run.line, (pipeline.prefixes, recording)))
                }
                RunKind::Skipped(_) => None,
            });
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let definitions = salvage_module(text).unwrap_or_default().functions;
        let functions = definitions.into_iter().map(|definition| {
            let own = definition
                .lines
                .filter_map(|line| lines.get(line as usize - 1));
            let code = own.filter(|line| !line.is_empty() && !line.starts_with(';'));
            (definition.name, code.copied().collect())
        });
        Version {
            runs: runs.collect(),
            functions: functions.collect(),
            checks,
        }
    }

    fn patterns(&self, origin: &Origin) -> Vec<(u32, &'a str)> {
        let run = origin.run_line.and_then(|line| self.runs.get(&line));
        run.map_or(Vec::new(), |(_, recording)| {
            recording.patterns(&origin.function)
        })
    }
}

impl<'a> Patch<'a> {
    /// `before` is absent for a new test. Unless the code `is_recorded`, CHECK lines do not count.
    pub fn new(before: Option<&'a Input>, after: &'a Input, is_recorded: bool) -> Self {
        Patch {
            file: &after.name,
            before: Version::read(before.map_or("", |it| &it.text), is_recorded),
            after: Version::read(&after.text, is_recorded),
        }
    }

    /// How the recorded code of a check differs from that of its counterpart, if it does.
    pub(crate) fn edit(&self, before: Option<&Origin>, after: &Origin) -> Option<Edit> {
        let old = before.map(|origin| self.before.patterns(origin));
        edit(
            &old.unwrap_or_default(),
            &self.after.patterns(after),
            after.line,
        )
    }

    pub(crate) fn edits_ir_of(&self, function: &str) -> bool {
        self.before.functions.get(function) != self.after.functions.get(function)
    }

    /// An unsupported check for each edited body that none of the `checks` reads.
    pub fn unread_bodies(&self, checks: &[Check]) -> Vec<(Check, Edit)> {
        let mut read: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for Check { origin, .. } in checks {
            let run = origin.run_line.and_then(|line| self.after.runs.get(&line));
            let prefixes = run.into_iter().flat_map(|run| &run.0).map(String::as_str);
            read.entry(&origin.function).or_default().extend(prefixes);
        }
        let mut bodies = Vec::new();
        for prefix in self.after.checks.prefixes() {
            let [old, new] =
                [&self.before, &self.after].map(|it| it.checks.under(&[prefix.to_owned()]));
            for name in new.functions() {
                let function = name.strip_prefix(".L").unwrap_or(name);
                if read.get(function).is_some_and(|it| it.contains(&prefix)) {
                    continue;
                }
                let Some(edit) = edit(&old.patterns(name), &new.patterns(name), None) else {
                    continue;
                };
                let reason = format!("no RUN line that can be checked gives this body of {prefix}");
                let check = Check {
                    origin: Origin {
                        file: self.file.to_owned(),
                        function: function.to_owned(),
                        compiler: "recorded".to_owned(),
                        ..Origin::default()
                    },
                    sides: Err(Failure::unsupported(edit.line, reason)),
                    baseline: None,
                    launch: None,
                    cache: None,
                    is_kernel: false,
                };
                bodies.push((check, edit));
            }
        }
        bodies.sort_by_key(|(_, edit)| edit.line);
        bodies
    }
}

/// The difference between two lists of numbered patterns. `fallback` is the line to name if no
/// pattern is left.
fn edit(old: &[(u32, &str)], new: &[(u32, &str)], fallback: Option<u32>) -> Option<Edit> {
    let [before, after] = [old, new].map(|side| Vec::from_iter(side.iter().map(|it| it.1)));
    let diff = TextDiff::from_slices(&before, &after);
    let first = diff.ops().iter().find(|op| op.tag() != DiffTag::Equal)?;
    let line = new.get(first.new_range().start).or(new.last());
    let groups = diff.grouped_ops(2);
    let changes = groups.iter().flatten().flat_map(|op| diff.iter_changes(op));
    let mut lines: Vec<_> = changes
        .map(|it| format!("{}{}", it.tag(), it.value()))
        .collect();
    if lines.len() > MOST_DIFF_LINES {
        let omitted = lines.split_off(MOST_DIFF_LINES).len();
        lines.push(format!("and {omitted} more lines"));
    }
    Some(Edit {
        line: line.map(|it| it.0).or(fallback).unwrap_or(1),
        diff: lines,
    })
}
