use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use negzero_isa::Target;
use negzero_semantics::{Modelled, listing};
use serde_json::json;

use crate::Status;
use crate::options::Format;

/// List each modelled instruction as exact, approximate or disputed, with its source
#[derive(Args)]
#[command(after_help = "Example:\n  negzero instructions --mcpu gfx1100 | grep disputed")]
pub struct Instructions {
    /// The processor, such as gfx900 or fiji
    #[arg(long, value_name = "CPU")]
    mcpu: String,
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Instructions {
    pub fn run(self) -> Result<Status> {
        let mut stdout = io::stdout().lock();
        for Modelled {
            mnemonic,
            accuracy,
            source,
        } in listing(&Target::new(&self.mcpu)?)
        {
            match self.format {
                Format::Text => writeln!(stdout, "{mnemonic:<28} {accuracy:<12} {source}")?,
                Format::Json => writeln!(
                    stdout,
                    "{}",
                    json!({"mnemonic": mnemonic, "accuracy": accuracy.to_string(), "source": source})
                )?,
            }
        }
        Ok(Status::Passed)
    }
}
