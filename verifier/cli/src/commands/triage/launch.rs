//! The answer to a report that is a kernel and its buffers.

use std::io::{self, Write};

use anyhow::Result;
use negzero_campaign::store::Writer;
use negzero_check::{Check, Record, Settings};
use serde_json::json;

use super::{Progress, Triage};
use crate::launch::{Ran, save_failure};
use crate::markdown::{code, fenced};
use crate::options::Format;
use crate::text;

impl Triage {
    /// Says what came of a launch, and what a GPU's outputs show.
    pub(super) fn tell_of_launch(
        &self,
        check: &Check,
        record: &mut Record,
        settings: &Settings,
        progress: &mut Progress,
    ) -> Result<()> {
        save_failure(check, record, Some(&self.out))?;
        let observed = check
            .sides()
            .zip(check.launch())
            .filter(|it| it.1.observed.iter().any(Option::is_some));
        let ran = observed.and_then(|(sides, fitted)| Ran::of(sides, fitted, settings).ok());
        let said = text::record(record, false)
            + &text::block("", &ran.as_ref().map_or(Vec::new(), Ran::observed_lines));
        let is_observed_wrong = ran.as_ref().is_some_and(Ran::is_observed_wrong);
        if record.needs_launch() || is_observed_wrong {
            progress.has_bare_failure = true;
            let origin = &record.origin;
            let what = match record.needs_launch() {
                true => "stores what the IR does not allow",
                false => {
                    "does not give the observed outputs on negzero's model of the hardware, and the IR forbids those"
                }
            };
            let (function, cpu, compiler) = (
                code(&format!("@{}", origin.function)),
                code(&origin.cpu),
                code(&origin.compiler),
            );
            let sentence = format!("The code of {function} for {cpu}, from {compiler}, {what}.");
            progress
                .failed_launches
                .push(format!("{sentence}\n\n{}", fenced("text", said.lines())));
        }
        let mut object = json!(record);
        object["observed"] = ran.map_or(json!(null), |it| it.observed_json());
        progress.launches.push(object);
        self.say(progress, said)
    }

    /// The report on the launches that failed. Where there is a reduced bug, that one keeps `report.md`.
    pub(super) fn publish_launches(
        &self,
        folder: &Writer,
        progress: &Progress,
        has_bug: bool,
    ) -> Result<()> {
        if !progress.failed_launches.is_empty() {
            let parts = progress.failed_launches.join("\n\n");
            let text = format!(
                "# [AMDGPU] A kernel gives a wrong result\n\n{parts}\n\nnegzero ran the code on its model, not on a GPU.\n"
            );
            folder.put(if has_bug { "launch.md" } else { "report.md" }, &text)?;
        }
        for object in progress
            .launches
            .iter()
            .filter(|_| self.format == Format::Json)
        {
            writeln!(io::stdout(), "{object}")?;
        }
        Ok(())
    }
}
