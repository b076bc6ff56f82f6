//! Records as workflow commands of GitHub Actions, which shows them beside a pull request's lines.

use negzero_check::{Change, Record};

use crate::text;

/// The annotation for a record that needs a reviewer's eye.
pub fn annotation(record: &Record) -> Option<String> {
    let level = match record.change {
        _ if record.is_new_failure() => "error",
        Some(Change::NoLongerDecided) => "error",
        None if record.is_unchecked() => "warning",
        Some(Change::Fixed) => "notice",
        _ => return None,
    };
    let text = text::record(record, false);
    let (heading, details) = text.split_once('\n').unwrap_or((&text, &text));
    let title = Vec::from_iter(heading.split_whitespace()).join(" ");
    let file = &record.origin.file;
    let file = property(file.strip_prefix("./").unwrap_or(file));
    let line = record
        .edit
        .as_ref()
        .map(|edit| edit.line)
        .or(record.origin.line)
        .unwrap_or(1);
    Some(format!(
        "::{level} file={file},line={line},title={}::{}",
        property(&title),
        message(details)
    ))
}

fn message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
