//! The index as Markdown: one row for each bug, the worst first.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result};
use negzero_triage::{Assessment, Level, Status};

use super::{Reproducer, WORST};
use crate::markdown::{code, prose};
use crate::text::count;

/// How many bugs get a report.
pub const MOST_WORST: usize = 10;

/// One bug: a reproducer, or twins with the worst first.
pub(super) struct Row<'a>(Vec<&'a Reproducer>);

/// The greater, the sooner a maintainer should see it.
fn weight(reproducer: &Reproducer) -> Option<(Status, Level, i32, usize)> {
    let severity = &reproducer.assessment()?.severity;
    Some((
        severity.status,
        severity.level,
        severity.points,
        severity.targets.len(),
    ))
}

fn are_twins(a: &Reproducer, b: &Reproducer) -> bool {
    let is_alike = || match (&a.found, &b.found) {
        (Some((a, _)), Some((b, _))) => {
            let [ours, theirs] = [a, b].map(|it| &it.diagnosis.cause);
            a.setup.flags.selector() != b.setup.flags.selector()
                && a.setup.compiler.name() == b.setup.compiler.name()
                && ours.kind.is_some()
                && (ours.kind, &ours.operations) == (theirs.kind, &theirs.operations)
        }
        _ => false,
    };
    let is_described = !a.header.note.is_empty() && !b.header.note.is_empty();
    a.header.twin == b.name() || b.header.twin == a.name() || !is_described && is_alike()
}

pub(super) fn rows(reproducers: &[Reproducer]) -> Vec<Row<'_>> {
    let mut sorted = Vec::from_iter(reproducers);
    sorted.sort_by_key(|it| (Reverse(weight(it)), !it.header.twin.is_empty()));
    let mut rows: Vec<Row> = Vec::new();
    for reproducer in sorted {
        match rows
            .iter_mut()
            .find(|row| row.0.iter().any(|it| are_twins(it, reproducer)))
        {
            Some(row) => row.0.push(reproducer),
            None => rows.push(Row(vec![reproducer])),
        }
    }
    rows
}

/// The first live rows that are in no doubt.
pub(super) fn worst<'r, 'a>(rows: &'r [Row<'a>]) -> Vec<&'r Row<'a>> {
    let is_ready =
        |row: &&Row| row.status() == Some(Status::Live) && row.first().header.doubt.is_empty();
    rows.iter().filter(is_ready).take(MOST_WORST).collect()
}

pub(super) fn report_name(rank: usize) -> String {
    format!("{rank:02}.md")
}

/// A link to an address, with any remark that follows it.
fn upstream(text: &str) -> String {
    let (address, remark) = text.split_once(' ').unwrap_or((text, ""));
    let is_plain = address
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || ":/.-_".contains(c));
    match address
        .rsplit_once('/')
        .filter(|_| is_plain && address.starts_with("https://"))
    {
        Some((_, number)) => format!("[{}]({address}) {}", prose(number), prose(remark))
            .trim_end()
            .to_owned(),
        None => prose(text),
    }
}

/// The paragraphs that a row adds to a report. `shown` is the report's own assessment.
pub(super) fn notes(row: &Row, shown: &Assessment) -> Vec<String> {
    let reproducer = row.first();
    let header = &reproducer.header;
    let mut notes = Vec::from_iter((!header.note.is_empty()).then(|| row.description()));
    notes.extend(
        (!header.upstream.is_empty()).then(|| format!("See also {}.", upstream(&header.upstream))),
    );
    if let Some((bug, own)) = &reproducer.found
        && let (Some(step), Some(pass), None) = (
            &own.attribution.step,
            own.attribution.confirmed_pass(),
            &shown.attribution.step,
        )
    {
        let [compiler, pass, argument] =
            [&bug.setup.compiler.name(), pass, &step.argument].map(code);
        notes.push(format!(
            "In {compiler} it is {step} of {pass}, and {argument} avoids it."
        ));
    }
    notes
}

impl<'a> Row<'a> {
    pub(super) fn first(&self) -> &'a Reproducer {
        self.0[0]
    }

    fn status(&self) -> Option<Status> {
        Some(self.first().assessment()?.severity.status)
    }

    fn links(&self, out: &Path) -> Result<String> {
        let link = |reproducer: &&Reproducer| {
            let path = pathdiff::diff_paths(reproducer.path.canonicalize()?, out.canonicalize()?);
            let path = path.context("a path cannot be made relative")?;
            let status = reproducer
                .assessment()
                .map(|it| it.severity.status)
                .filter(|it| Some(*it) != self.status());
            let status = status.map(|it| format!(" ({it})")).unwrap_or_default();
            let address =
                percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), IN_A_PATH);
            Ok(format!(
                "[{}]({address}){status}",
                prose(&reproducer.name().replace('`', "'"))
            ))
        };
        Ok(self
            .0
            .iter()
            .map(link)
            .collect::<Result<Vec<_>>>()?
            .join(", "))
    }

    /// What goes wrong. A note that names a twin is no description by itself.
    fn description(&self) -> String {
        let main = self
            .0
            .iter()
            .find(|it| !it.header.note.contains(&format!("`{}`", it.header.twin)))
            .unwrap_or(&self.0[0]);
        let title = main.assessment().map_or("", |it| &it.title);
        let note = if main.header.note.is_empty() {
            title
        } else {
            &main.header.note
        };
        match main.header.doubt.as_str() {
            "" => prose(note),
            doubt => format!("{} **In doubt:** {}", prose(note), prose(doubt)),
        }
    }

    fn cells(&self, out: &Path) -> Result<String> {
        let pass = |assessment: &Assessment| {
            let attribution = &assessment.attribution;
            let step = attribution
                .step
                .as_ref()
                .map(|it| format!(", {it}"))
                .unwrap_or_default();
            match (
                attribution.confirmed_pass(),
                attribution.blame.passes().len(),
            ) {
                (_, 0) => None,
                (Some(pass), _) => Some(prose(&format!("`{pass}`{step}"))),
                (None, _) => Some(prose(&format!("perhaps {}", attribution.blame))),
            }
        };
        let passes = Vec::from_iter(self.0.iter().filter_map(|it| pass(it.assessment()?)));
        let severity = self.first().assessment().map(|it| &it.severity);
        let severity =
            severity.map(|it| format!("**{}**: {}", it.level, prose(&it.reasons.join(", "))));
        let threads = self
            .0
            .iter()
            .map(|it| upstream(&it.header.upstream))
            .find(|it| !it.is_empty());
        let cells = [
            self.links(out)?,
            self.description(),
            severity.unwrap_or_default(),
            passes.join("; "),
            threads.unwrap_or_default(),
        ];
        Ok(format!("| {} |", cells.join(" | ")))
    }
}

/// What stands as it is in the address of a file.
const IN_A_PATH: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// The counts, in two sentences.
pub(super) fn summary(rows: &[Row], newest: &str) -> [String; 2] {
    let with = |status| rows.iter().filter(|it| it.status() == Some(status)).count();
    let reproducers = || rows.iter().flat_map(|it| &it.0);
    let assessments = reproducers().filter_map(|it| it.assessment());
    let wrong = Vec::from_iter(
        assessments
            .filter(|it| it.failure.replay().is_some())
            .map(|it| &it.attribution),
    );
    let confirmed = wrong
        .iter()
        .filter(|it| it.confirmed_pass().is_some())
        .count();
    let stepped = wrong.iter().filter(|it| it.step.is_some()).count();
    [
        format!(
            "{} in {}: {} live in {newest}, and {} fixed.",
            count(rows.len(), "bug"),
            count(reproducers().count(), "reproducer"),
            with(Status::Live),
            with(Status::Fixed)
        ),
        format!(
            "Of {} with wrong code, {confirmed} are blamed on one confirmed pass, and {stepped} on a step or a rule within it.",
            wrong.len()
        ),
    ]
}

/// `titles` are those of the worst rows' reports.
pub(super) fn markdown(rows: &[Row], titles: &[&str], newest: &str, out: &Path) -> Result<String> {
    let mut parts = vec![
        "# Index of bugs".to_owned(),
        prose(&summary(rows, newest).join(" ")),
        "`negzero index` wrote this page from the reproducers, and from what each compiler makes of them. \
         Twins in SelectionDAG and GlobalISel share a row. Severities and passes are those in the compiler \
         that a bug was found with.".to_owned(),
    ];
    let mut list = Vec::new();
    for (rank, (row, title)) in (1..).zip(worst(rows).into_iter().zip(titles)) {
        let (title, report) = (prose(&title.replace('`', "")), report_name(rank));
        list.push(format!(
            "{rank}. **[{title}]({WORST}/{report})** {} ({})",
            row.description(),
            row.links(out)?
        ));
    }
    if !list.is_empty() {
        parts.extend([
            format!("## The worst in {}, ready to file", prose(newest)),
            list.join("\n"),
        ]);
    }
    for section in rows.chunk_by(|a, b| a.status() == b.status()) {
        let heading = match section[0].status() {
            Some(Status::Live) => "Live".to_owned(),
            Some(Status::Fixed) => format!("Fixed in {newest}"),
            Some(Status::FailsOtherwise) => format!("Failing in another way in {newest}"),
            Some(Status::NotSeen) => format!("Not seen in {newest}, but not proved right"),
            Some(Status::NotChecked) => format!("Not checked with {newest}"),
            None => "Not shown by any of the compilers".to_owned(),
        };
        let mut table = vec![
            "| Reproducer | What goes wrong | Severity | Pass | Upstream |\n|---|---|---|---|---|"
                .to_owned(),
        ];
        for row in section {
            table.push(row.cells(out)?);
        }
        parts.extend([format!("## {}", prose(&heading)), table.join("\n")]);
    }
    Ok(parts.join("\n\n") + "\n")
}
