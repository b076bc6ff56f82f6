//! The blamed pass and step in words, with what shows them to be at fault.

use negzero_triage::{Attribution, Blame, Omission, Step, StepKind};

use crate::markdown::{code, fenced};

/// A block of Markdown that opens on request.
pub fn folded(summary: &str, block: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{block}\n\n</details>")
}

/// What came of leaving the pass out. `quote` sets off a name.
fn omission(attribution: &Attribution, quote: impl Fn(&str) -> String) -> Option<String> {
    (attribution.blame.passes().len() == 1).then_some(())?;
    Some(match &attribution.omission {
        Omission::Right { arguments, later } if later.is_empty() => {
            format!(
                "the code is right without it ({})",
                quote(&arguments.join(" "))
            )
        }
        Omission::Right { arguments, later } => format!(
            "{} repeats the fault, and the code is right without both ({})",
            quote(&later.join(", ")),
            quote(&arguments.join(" "))
        ),
        Omission::WrongLater { pass } => {
            format!("without it, the code is right until {}", quote(pass))
        }
        Omission::StillWrong => {
            "the code is wrong without it too, so this is NOT confirmed".to_owned()
        }
        _ if attribution.is_outside_combiner => {
            "it cannot be left out, and the code is wrong without the DAG combiner too".to_owned()
        }
        _ => "it cannot be left out".to_owned(),
    })
}

fn step_and_option(step: &Step, quote: impl Fn(&str) -> String) -> String {
    let how = match step.kind {
        StepKind::Combine => "if the combiner stops before it",
        StepKind::Rule => "without it",
    };
    format!(
        "{step}; the code is right {how} ({})",
        quote(&step.argument)
    )
}

fn change(step: &Step) -> impl Iterator<Item = String> {
    let removed = step.without.iter().map(|it| format!("- {it}"));
    removed.chain(step.with.iter().map(|it| format!("+ {it}")))
}

pub fn lines(attribution: &Attribution) -> Vec<String> {
    let tested = omission(attribution, str::to_owned).map(|it| format!("; {it}"));
    let mut lines = vec![format!(
        "pass: {}{}",
        attribution.blame,
        tested.unwrap_or_default()
    )];
    if let Some(step) = &attribution.step {
        lines.push(format!("step: {}", step_and_option(step, str::to_owned)));
        lines.extend(change(step).map(|line| format!("  {line}")));
    }
    lines
}

pub fn markdown(attribution: &Attribution) -> Vec<String> {
    let Blame::Passes {
        names,
        before,
        after,
    } = &attribution.blame
    else {
        return vec![format!(
            "The pass is {}.",
            code(&attribution.blame.to_string())
        )];
    };
    let names = Vec::from_iter(names.iter().map(|name| code(name))).join(", ");
    let mut parts = vec![match omission(attribution, code) {
        Some(tested) => {
            format!("{names} is the first pass whose output is wrong on this input; {tested}.")
        }
        None => {
            format!("It is one of these passes, between which nothing could be checked: {names}.")
        }
    }];
    if let Some(step) = &attribution.step {
        parts.push(format!(
            "Within it, the code turns wrong with {}. That makes this change:",
            step_and_option(step, code)
        ));
        parts.push(fenced("diff", change(step)));
    }
    for (dump, state) in [(before, "Still right"), (after, "Wrong")] {
        if let Some(dump) = dump {
            let block = format!(
                "After {}:\n\n{}",
                code(&dump.pass),
                fenced("text", dump.text.lines())
            );
            parts.push(folded(state, &block));
        }
    }
    parts
}
