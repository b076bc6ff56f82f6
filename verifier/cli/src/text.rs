//! Records and values in words.

use std::fmt::Display;
use std::io::{self, Write};

use negzero_check::{Change, Check, LaunchReport, Origin, Record, Verdict};
pub use negzero_triage::text::{count, printable, replay, shell, value_text as value};

/// Prints an error. If even that fails, the exit status still tells.
pub fn complain(message: &dyn Display) {
    let _ = writeln!(io::stderr(), "error: {}", printable(&message.to_string()));
}

/// Says why an input gives nothing to check.
pub fn warn(message: &dyn Display) {
    let _ = writeln!(io::stderr(), "warning: {}", printable(&message.to_string()));
}

/// The message for a check whose function is malformed.
pub fn syntax_error(check: &Check) -> Option<String> {
    let (Origin { file, function, .. }, error) = (&check.origin, check.syntax_error()?);
    Some(format!("{file}: @{function} cannot be read: {error}"))
}

/// What is said of a changed body that is neither right nor wrong.
pub const NOT_CHECKED: &str = "not checked";

pub fn change(change: Change) -> &'static str {
    match change {
        Change::NewlyWrong => "newly wrong",
        Change::NoLongerDecided => "no longer decided",
        Change::StillWrong => "still wrong",
        Change::Fixed => "fixed",
        Change::Harmless => "changed",
    }
}

/// `a.ll:3 @f on gfx900`, with the RUN line if there is one.
pub fn origin(origin: &Origin) -> String {
    let Origin {
        file,
        function,
        cpu,
        ..
    } = origin;
    let line = origin
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    let cpu = if cpu.is_empty() {
        String::new()
    } else {
        format!(" on {cpu}")
    };
    let run = origin
        .run_line
        .map(|line| format!(", RUN line {line}"))
        .unwrap_or_default();
    format!("{file}{line} @{function}{cpu}{run}")
}

/// A heading with indented lines under it.
pub fn block(heading: &str, lines: &[String]) -> String {
    lines.iter().fold(printable(heading), |text, line| {
        text + if line.is_empty() { "\n" } else { "\n    " } + &printable(line)
    })
}

pub fn record(record: &Record, verbose: bool) -> String {
    let mut heading = format!("{:<11} {}", record.verdict, origin(&record.origin));
    if let Some(kind) = record
        .change
        .map(change)
        .or(record.is_unchecked().then_some(NOT_CHECKED))
    {
        heading += &match record.base_verdict {
            Some(verdict) => format!(": {kind} (was {verdict})"),
            None if record.origin.line.is_none() => format!(": {kind}"),
            None => format!(": {kind} (a new check)"),
        };
    }
    let mut lines = Vec::from_iter(record.reason.clone());
    lines.extend(record.obstacles.iter().map(|it| format!("also: {it}")));
    lines.extend(
        (record.candidates.iter())
            .map(|it| format!("with --assume {}: {}", it.assume.join(","), it.verdict)),
    );
    if let Some(edit) = record
        .edit
        .as_ref()
        .filter(|_| verbose || !record.verdict.is_right())
    {
        lines.push(format!("edited at {}:{}", record.origin.file, edit.line));
        lines.extend(edit.diff.iter().map(|line| format!("| {line}")));
    }
    if let (Some(bound), Some(domain)) = (&record.bound, &record.domain) {
        lines.push(format!("{bound}; domain: {domain}"));
    }
    if record.bound.is_none() && record.verdict.is_right() {
        lines.extend(record.domain.iter().map(|domain| format!("for {domain}")));
    }
    lines.extend(
        record
            .replay
            .iter()
            .filter(|_| !record.needs_launch())
            .flat_map(replay),
    );
    lines.extend(record.launch.iter().flat_map(LaunchReport::lines));
    if let Some(unjudged) = &record.unjudged_replay {
        lines.push("the results differ on this input, which could not be judged:".to_owned());
        lines.extend(replay(unjudged).iter().map(|line| format!("  {line}")));
    }
    if verbose {
        lines.extend(
            record
                .method
                .map(|method| format!("method: {}, {} ms", method.name(), record.millis)),
        );
    }
    if verbose || record.verdict == Verdict::Miscompile {
        lines.extend(
            record
                .assumptions
                .iter()
                .map(|assumption| format!("assuming: {assumption}")),
        );
    }
    block(&heading, &lines)
}
