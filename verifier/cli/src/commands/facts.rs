use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use negzero_check::Fact;
use serde_json::json;

use crate::Status;
use crate::options::Format;

/// List the disputed facts about the hardware, with the answers that --assume takes
#[derive(Args)]
#[command(after_help = "Example:\n  negzero facts | grep -A1 mix")]
pub struct Facts {
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Facts {
    pub fn run(self) -> Result<Status> {
        let mut stdout = io::stdout().lock();
        for fact in Fact::ALL {
            let (name, question, answers) = (fact.name(), fact.question(), fact.candidates());
            match self.format {
                Format::Text => writeln!(stdout, "{name}={}\n    {question}", answers.join("|"))?,
                Format::Json => writeln!(
                    stdout,
                    "{}",
                    json!({"name": name, "question": question, "answers": answers})
                )?,
            }
        }
        Ok(Status::Passed)
    }
}
