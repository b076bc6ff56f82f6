//! Users' text in Markdown, where it must stay text.

use crate::text;

/// A block of text that stays text, whatever it holds.
pub fn fenced(language: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line = |line: &str| text::printable(&line.replace('\t', "  ")) + "\n";
    let body: String = lines.into_iter().map(|it| line(it.as_ref())).collect();
    let fence = "`".repeat(most_backticks(&body).max(2) + 1);
    format!("{fence}{language}\n{body}{fence}")
}

/// Text within a line. As code, it is also safe from links, mentions and emoji.
pub fn code(text: &str) -> String {
    let text = text::printable(text);
    let fence = "`".repeat(most_backticks(&text) + 1);
    let padding = if text.is_empty() || text.contains('`') {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A sentence in which only what stands between backticks is set off. It may stand in a table.
pub fn prose(text: &str) -> String {
    let escaped = |part: &str| {
        let escape = |c: char| {
            if "\\*_[]<>&|~#@".contains(c) {
                format!("\\{c}")
            } else {
                c.to_string()
            }
        };
        String::from_iter(text::printable(part).chars().map(escape))
    };
    let parts = text.split('`').enumerate();
    parts
        .map(|(at, part)| {
            if at % 2 == 1 {
                code(part).replace('|', "\\|")
            } else {
                escaped(part)
            }
        })
        .collect()
}

fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
