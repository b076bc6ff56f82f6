//! The files of the result folder, and what is printed for each bug.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use negzero_campaign::store::{self, Entry, Evidence, Finding, Writer};
use negzero_check::Compiler;
use negzero_triage::{Assessment, regression, size};
use serde_json::{Value, json};

use super::answer::Answered;
use super::report::Report;
use super::{Progress, Triage};
use crate::options::Format;
use crate::{markdown, text};

/// What is written for each bug.
const FILES: [&str; 5] = [
    "reduced.ll",
    "report.md",
    "interesting.sh",
    "lit/regression.ll",
    "lit/lit.cfg.py",
];

/// Where a bug's file goes: the first bug's at the top of the folder.
fn place(number: usize, name: &str) -> String {
    if number == 1 {
        name.to_owned()
    } else {
        format!("{number}/{name}")
    }
}

impl Triage {
    /// An earlier run's files must not pass for this one's. The input may be one of them, and stays.
    pub(super) fn remove_earlier_bugs(&self) -> Result<()> {
        let earlier = store::read(&self.out)
            .ok()
            .filter(|it| it.run.command == "triage");
        let input = self.file.canonicalize().ok();
        for number in 1..=earlier.map_or(0, |it| it.entries.len()) {
            let paths = FILES.map(|name| self.out.join(place(number, name)));
            for path in paths
                .iter()
                .filter(|it| it.exists() && it.canonicalize().ok() != input)
            {
                fs::remove_file(path)
                    .with_context(|| format!("cannot replace {}", path.display()))?;
            }
        }
        Ok(())
    }

    /// Writes a bug's files, and prints it.
    pub(super) fn publish(
        &self,
        folder: &Writer,
        number: usize,
        mut report: Report,
        listed: Option<String>,
        answer: Option<&Answered>,
    ) -> Result<()> {
        let bug = report.bug;
        let path = |name: &str| place(number, name);
        let origin = &mut report.record.origin;
        (origin.file, origin.line) = (path("reduced.ll"), None);
        report.record.known.clone_from(&listed);
        let reproducer = bug
            .setup
            .reproducer("reduced.ll", &report.record, &bug.reduced.function);
        let mut files = vec![("reduced.ll", reproducer), ("report.md", report.markdown())];
        if let (Compiler::Llc(toolchain), Some(test)) = (&bug.setup.compiler, &report.test) {
            files.extend([
                ("lit/regression.ll", test.clone()),
                ("lit/lit.cfg.py", regression::config(toolchain)?),
            ]);
        }
        if !matches!(bug.setup.compiler, Compiler::Assembly { .. }) {
            let script = regression::interestingness(bug, &std::env::current_exe()?)?;
            files.push(("interesting.sh", script));
        }
        for (name, text) in &files {
            folder.put(&path(name), text)?;
            if name.ends_with(".sh") {
                fs::set_permissions(self.out.join(path(name)), Permissions::from_mode(0o755))?;
            }
        }
        let mut entry = Entry {
            evidence: Some(Evidence::new(report.sides.as_ref(), &report.record)),
            record: report.record.clone(),
            finding: Some(Finding {
                cause: bug.diagnosis.cause.to_string(),
                reproducer: bug.setup.compiler.print(&bug.reduced.function),
                command: bug.setup.command(&path("reduced.ll")),
                case: None,
            }),
        };
        folder.append(&entry)?;
        entry.evidence = None;

        let output = match self.format {
            Format::Text => {
                let mut lines = report.text();
                lines.extend(listed.map(|name| format!("known: {name}")));
                let written = self.out.join(path("report.md"));
                lines.extend([
                    String::new(),
                    format!("wrote {} and the files beside it", written.display()),
                ]);
                format!(
                    "\n{}",
                    text::block(
                        &format!("bug {number}: {}", report.assessment.title),
                        &lines
                    )
                )
            }
            Format::Json => {
                let more = json!({
                    "source": bug.origin,
                    "slice": bug.is_slice,
                    "instructions": size(&bug.reduced.function),
                                        "parts_at": report.trace.and_then(|trace| trace.parting),
                    "table": report.table,
                    "known": listed,
                });
                joined(
                    [json!(entry), more, assessment_json(&report.assessment)]
                        .into_iter()
                        .chain(answer.map(Answered::json)),
                )
                .to_string()
            }
        };
        Ok(writeln!(io::stdout(), "{output}")?)
    }

    /// With no bug there is still an answer to give to whoever reported one.
    pub(super) fn publish_nothing(&self, folder: &Writer, progress: &Progress) -> Result<()> {
        let said = markdown::fenced("text", progress.paragraphs.iter().flat_map(|it| it.lines()));
        let file = markdown::code(&self.file.to_string_lossy());
        folder.put(
            "report.md",
            &format!("# Nothing to reduce in {file}\n\n{said}\n"),
        )?;
        for answered in progress
            .answers
            .iter()
            .filter(|_| self.format == Format::Json)
        {
            let object = joined([
                json!({"schema": 1}),
                json!(answered.origin),
                answered.json(),
            ]);
            writeln!(io::stdout(), "{object}")?;
        }
        Ok(())
    }
}

/// The fields of a bug's JSON that come from its assessment.
pub fn assessment_json(assessment: &Assessment) -> Value {
    let attribution = &assessment.attribution;
    json!({
        "title": assessment.title,
        "passes": attribution.blame.passes(),
        "confirmed": attribution.confirmed_pass().is_some(),
        "without_pass": attribution.omission,
        "step": attribution.step,
        "rules": assessment.rules,
        "severity": assessment.severity,
    })
}

/// One object with the fields of all of these.
fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let fields = objects
        .into_iter()
        .filter_map(|value| value.as_object().cloned());
    Value::Object(fields.flatten().collect())
}
