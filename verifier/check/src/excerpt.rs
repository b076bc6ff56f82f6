//! Code within other text: a Markdown fence, or one of LLVM's dumps.
//!
//! All else is blanked and not removed, so that lines keep their numbers.

use std::borrow::Cow;
use std::ops::Range;

use crate::Input;

/// The lines inside each fence.
fn fences(lines: &[&str]) -> Vec<Range<usize>> {
    let is_fence = |&at: &usize| {
        ["```", "~~~"]
            .iter()
            .any(|it| lines[at].trim_start().starts_with(it))
    };
    let marks = Vec::from_iter((0..lines.len()).filter(is_fence));
    (marks
        .chunks(2)
        .map(|pair| pair[0] + 1..*pair.get(1).unwrap_or(&lines.len())))
    .collect()
}

fn only(input: &Input, lines: &[&str], kept: Range<usize>) -> Input {
    let line =
        |(at, &line): (usize, &&str)| [if kept.contains(&at) { line } else { "" }, "\n"].concat();
    Input::new(
        &input.name,
        lines.iter().enumerate().map(line).collect::<String>(),
    )
}

impl Input {
    /// The first fence that `has` a line of the wanted kind, or else all of the text.
    fn fenced(&self, has: impl Fn(&str) -> bool) -> Cow<'_, Input> {
        if !self.text.contains("```") && !self.text.contains("~~~") {
            return Cow::Borrowed(self);
        }
        let lines = Vec::from_iter(self.text.lines());
        let is_wanted =
            |fence: &Range<usize>| lines[fence.clone()].iter().any(|it| has(it.trim_start()));
        let found = fences(&lines).into_iter().find(is_wanted);
        found.map_or(Cow::Borrowed(self), |fence| {
            Cow::Owned(only(self, &lines, fence))
        })
    }

    /// The IR in the text. Of several dumps, that is the last one that holds IR.
    pub fn ir_part(&self) -> Cow<'_, Input> {
        let defines = |line: &str| line.starts_with("define ");
        let input = self.fenced(defines);
        if !input.text.contains("*** IR Dump") {
            return input;
        }
        let lines = Vec::from_iter(input.text.lines());
        let is_heading = |at: &usize| {
            lines[*at]
                .trim_start_matches([';', '#', ' '])
                .starts_with("*** IR Dump")
        };
        let headings = Vec::from_iter((0..lines.len()).filter(is_heading).chain([lines.len()]));
        let mut dumps = headings.windows(2).map(|pair| pair[0] + 1..pair[1]);
        // A test may speak of dumps in its comments, among its own functions.
        let is_test = lines[..headings[0]]
            .iter()
            .any(|it| defines(it) || it.contains("RUN:"));
        match dumps.rfind(|dump| lines[dump.clone()].iter().any(|it| defines(it))) {
            Some(dump) if !is_test => Cow::Owned(only(&input, &lines, dump)),
            _ => input,
        }
    }

    pub(crate) fn assembly_part(&self) -> Cow<'_, Input> {
        self.fenced(|line| line.starts_with("s_") || line.starts_with("v_"))
    }
}
