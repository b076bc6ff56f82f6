//! Result folders as a page, as JUnit XML and as Markdown.

mod files;
mod findings;
mod overview;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use minijinja::{Environment, context};

use crate::{markdown, text};
pub use findings::Mark;
use overview::CheckRow;
pub use overview::Overview;

pub const PAGE: &str = "index.html";
const JUNIT: &str = "junit.xml";
const SUMMARY: &str = "summary.md";

/// A template's name ends as its output's does, which tells minijinja what to escape.
const TEMPLATES: [(&str, &str); 3] = [
    (PAGE, include_str!("templates/index.html")),
    (JUNIT, include_str!("templates/junit.xml")),
    (SUMMARY, include_str!("templates/summary.md")),
];

const STYLE: &str = include_str!("templates/page.css");
const SCRIPT: &str = concat!(
    include_str!("templates/elements.js"),
    include_str!("templates/address.js"),
    include_str!("templates/counterexample.js"),
    include_str!("templates/finding.js"),
    include_str!("templates/plot.js"),
    include_str!("templates/page.js"),
);

/// The checks of one file, as JUnit counts them.
#[derive(Default, serde::Serialize)]
struct Suite<'a> {
    checks: Vec<&'a CheckRow>,
    failures: usize,
    skipped: usize,
}

fn suites(overview: &Overview) -> BTreeMap<&str, Suite<'_>> {
    let mut suites = BTreeMap::<_, Suite>::new();
    for check in &overview.checks {
        let suite = suites.entry(check.file.as_str()).or_default();
        suite.checks.push(check);
        suite.failures += usize::from(check.fails);
        suite.skipped += usize::from(!check.fails && !check.verdict.is_right());
    }
    suites
}

/// XML has no way to write most control characters, nor these two.
fn xml_characters(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(text::printable).collect();
    lines
        .join("\n")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// The start of a text. A compiler's message may be long, and GitHub drops a summary over 1 MiB.
fn shortened(text: &str) -> String {
    const MOST_CHARACTERS: usize = 1000;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Writes the three files into `folder`.
pub fn write(overview: &Overview, folder: &Path) -> Result<()> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.add_filter("xml", xml_characters);
    environment.add_filter("code", |text: &str| markdown::code(&shortened(text)));
    environment.add_filter("fenced", |text: &str, language: &str| {
        markdown::fenced(language, shortened(text).lines())
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    // Only a `<` can end a script element early, and JSON has one only within strings.
    let data = serde_json::to_string(overview)?.replace('<', "\\u003c");
    let Overview {
        outcome,
        when_and_what,
        notices,
        headline,
        gaps,
        runs,
        findings,
        verdicts,
        targets,
        ..
    } = overview;
    let common = context! { outcome, when_and_what, notices, headline, gaps, runs, findings, verdicts, targets };
    let contexts = [
        (
            PAGE,
            context! { outcome, when_and_what, headline, data, STYLE, SCRIPT },
        ),
        (
            JUNIT,
            context! { suites => suites(overview), ..common.clone() },
        ),
        (SUMMARY, common),
    ];
    for (name, context) in contexts {
        let (path, text) = (
            folder.join(name),
            environment.get_template(name)?.render(context)?,
        );
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write to {}", path.display()))?;
    }
    (overview.files.copy_into(folder))
        .with_context(|| format!("cannot copy the findings' files to {}", folder.display()))
}
