//! `run --launch`: one run of a whole kernel.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use negzero_check::{Check, Fitted, Settings, Sides, save_outputs};
use serde_json::json;

use crate::launch::Ran;
use crate::options::Format;
use crate::{Status, text};

pub(super) fn run(
    check: &Check,
    (sides, fitted): (&Sides, &Fitted),
    outputs: Option<&Path>,
    format: Format,
    settings: &Settings,
) -> Result<Status> {
    let heading = text::origin(&check.origin);
    let ran = match Ran::of(sides, fitted, settings) {
        Ok(ran) => ran,
        Err(stop) => {
            text::complain(&format_args!("{heading}: {stop}"));
            return Ok(Status::Undecided);
        }
    };
    let save = |folder| {
        save_outputs(folder, &fitted.launch, &ran.outputs).context("cannot write the outputs")
    };
    let written = outputs.map(save).transpose()?.unwrap_or_default();
    let output = match format {
        Format::Json => {
            let mut object = ran.json();
            object["function"] = json!(check.origin.function);
            object["cpu"] = json!(check.origin.cpu);
            object["outputs"] = json!(written);
            object.to_string()
        }
        Format::Text => {
            let wrote = written.iter().map(|it| format!("wrote {}", it.display()));
            text::block(
                &heading,
                &Vec::from_iter(ran.lines().into_iter().chain(wrote)),
            )
        }
    };
    writeln!(io::stdout(), "{output}")?;
    Ok(ran.status())
}
