//! One run of a launch, in words and as JSON.

use negzero_check::{AccessFault, Fitted, Settings, Sides, WrongElement};
use negzero_prove::{Bits, Scalar, Verdict, run_launch};
use negzero_semantics::Stop;
use serde_json::{Value, json};

use crate::{Status, text};

/// How the outputs from a GPU compare.
struct Observed {
    unlike_code: usize,
    /// The first of those, with the GPU's value and the emulator's.
    first: Option<(String, [Scalar; 2])>,
    wrong: Option<WrongElement>,
}

pub struct Ran {
    /// What the code leaves in each buffer that it writes.
    pub outputs: Vec<Option<Vec<u8>>>,
    allowed: Option<bool>,
    reason: String,
    wrong: Option<WrongElement>,
    faults: Vec<AccessFault>,
    observed: Option<Observed>,
}

impl Ran {
    pub fn of(
        sides: &Sides,
        Fitted {
            launch, observed, ..
        }: &Fitted,
        settings: &Settings,
    ) -> Result<Ran, Stop> {
        let run = run_launch(&sides.subject(), launch, observed, settings)?;
        let decision = run.decided.decision;
        let (allowed, reason) = match decision.verdict {
            Verdict::Proved | Verdict::Bounded => (
                Some(true),
                "allowed: the IR allows every element that the code stores".to_owned(),
            ),
            Verdict::Miscompile => (
                Some(false),
                "not allowed by any reading of the IR".to_owned(),
            ),
            _ => (
                None,
                format!("undecided: {}", decision.reason.unwrap_or_default()),
            ),
        };
        let observed = run.observations.map(|it| Observed {
            unlike_code: it.unlike_code,
            first: it.first_unlike.map(|(output, seen, emulated)| {
                let buffer = &launch.buffers[output.buffer];
                let scalar = |bits| Scalar {
                    bits,
                    width: buffer.element.width(),
                    format: buffer.element.format(),
                    poison: false,
                };
                (
                    format!("{}[{}]", buffer.name, output.index),
                    [seen, emulated].map(scalar),
                )
            }),
            wrong: it
                .wrong
                .map(|wrong| WrongElement::of(sides, launch, &wrong)),
        });
        Ok(Ran {
            outputs: run.outputs,
            allowed,
            reason,
            wrong: run
                .decided
                .output
                .map(|it| WrongElement::of(sides, launch, &it)),
            faults: run
                .decided
                .faults
                .iter()
                .map(|it| AccessFault::of(sides, launch, it))
                .collect(),
            observed,
        })
    }

    /// Whether the GPU's outputs are ones that the IR forbids.
    pub fn is_observed_wrong(&self) -> bool {
        self.observed.as_ref().is_some_and(|it| it.wrong.is_some())
    }

    pub fn status(&self) -> Status {
        match self.allowed {
            _ if self.is_observed_wrong() => Status::Wrong,
            Some(true) => Status::Passed,
            Some(false) => Status::Wrong,
            None => Status::Undecided,
        }
    }

    /// What is to be said of the GPU's outputs, if the launch has any.
    pub fn observed_lines(&self) -> Vec<String> {
        let Some(Observed {
            unlike_code,
            first,
            wrong,
        }) = &self.observed
        else {
            return Vec::new();
        };
        let mut lines = vec![match first {
            None => "the observed outputs are the emulator's, bit for bit".to_owned(),
            Some((place, [seen, emulated])) => format!(
                "the observed outputs differ from the emulator's in {}, first in {place}: {} against {}",
                text::count(*unlike_code, "element"),
                text::value(&[*seen]),
                text::value(&[*emulated])
            ),
        }];
        match (wrong, first) {
            (Some(wrong), Some(_)) => lines.extend(wrong.lines("the GPU")),
            (None, Some(_)) => {
                lines.push("none of them was found to be one that the IR forbids".to_owned())
            }
            (_, None) => {}
        }
        lines
    }

    pub fn lines(&self) -> Vec<String> {
        let wrong = self.wrong.iter().flat_map(|it| it.lines("the code"));
        let faults = self.faults.iter().flat_map(AccessFault::lines);
        wrong
            .chain(faults)
            .chain([self.reason.clone()])
            .chain(self.observed_lines())
            .collect()
    }

    pub fn observed_json(&self) -> Value {
        json!(self.observed.as_ref().map(|it| json!({
            "unlike_code": it.unlike_code,
            "first_unlike": it.first.as_ref().map(|(place, values)| {
                let [observed, emulated] = values.map(|it| Bits::join([(it.width, it.bits)]));
                json!({"place": place, "observed": observed, "emulated": emulated})
            }),
            "wrong": it.wrong,
        })))
    }

    pub fn json(&self) -> Value {
        json!({"allowed": self.allowed, "reason": self.reason, "wrong": self.wrong, "faults": self.faults, "observed": self.observed_json()})
    }
}
