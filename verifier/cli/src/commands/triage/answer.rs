//! The answer to a reported input, in words and as JSON.

use negzero_check::Origin;
use negzero_triage::{Answer, Confirmation};
use serde_json::{Value, json};

use crate::text;

/// What became of a report on one compiler and processor.
pub struct Answered {
    pub origin: Origin,
    pub confirmation: Confirmation,
}

impl Answered {
    fn name(&self) -> &'static str {
        match self.confirmation.answer {
            Answer::Reproduced => "reproduced",
            Answer::Allowed(_) => "allowed",
            Answer::NotProduced => "not-produced",
            Answer::Undecided(_) => "undecided",
        }
    }

    fn reasons(&self) -> &[String] {
        match &self.confirmation.answer {
            Answer::Allowed(rules) => rules,
            Answer::Undecided(reason) => std::slice::from_ref(reason),
            Answer::Reproduced | Answer::NotProduced => &[],
        }
    }

    pub fn text(&self) -> String {
        let Confirmation {
            answer,
            replay,
            observed,
            ..
        } = &self.confirmation;
        let heading = match answer {
            Answer::Allowed(_) => "allowed by the IR",
            Answer::NotProduced => "not produced by the model",
            Answer::Reproduced | Answer::Undecided(_) => self.name(),
        };
        let arguments = replay.arguments.iter();
        let mut lines: Vec<_> = arguments
            .map(|it| format!("{} = {}", it.name, text::value(&it.scalars)))
            .collect();
        lines.push(format!("the IR gives   {}", replay.expected));
        lines.push(format!("the code gives {}", replay.actual));
        lines.extend(observed.iter().map(|bits| format!("observed       {bits}")));
        lines.extend_from_slice(self.reasons());
        let origin = &self.origin;
        text::block(
            &format!(
                "{heading}: {}, with {}",
                text::origin(origin),
                origin.compiler
            ),
            &lines,
        )
    }

    pub fn json(&self) -> Value {
        let Confirmation {
            replay, observed, ..
        } = &self.confirmation;
        json!({
            "answer": self.name(),
            "reasons": self.reasons(),
            "args": replay.witness.args,
            "expected": replay.expected,
            "actual": replay.actual,
            "observed": observed,
        })
    }
}
