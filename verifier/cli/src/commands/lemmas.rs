use std::io::{self, Write};
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use negzero_prove::lemmas::{ALL, Lemma};

use crate::Status;

/// Prove the facts about float arithmetic that the prover relies on
#[derive(Args)]
#[command(after_help = "Examples:\n  negzero lemmas --all\n  negzero lemmas --list sum fused")]
pub struct Lemmas {
    /// Only these lemmas
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(ALL.iter().map(|lemma| lemma.name)))]
    names: Vec<String>,
    /// Also run the slow proofs
    #[arg(long)]
    all: bool,
    /// Print each lemma and its formats, and prove nothing
    #[arg(long, conflicts_with = "all")]
    list: bool,
}

impl Lemmas {
    pub fn run(self) -> Result<Status> {
        let is_named = |lemma: &&&Lemma| {
            self.names.is_empty() || self.names.iter().any(|name| name == lemma.name)
        };
        let mut status = Status::Passed;
        for lemma in ALL.iter().filter(is_named) {
            if self.list {
                describe(lemma)?;
            } else if !self.prove(lemma)? {
                status = Status::Wrong;
            }
        }
        Ok(status)
    }

    /// Whether every proof that was asked for finished.
    fn prove(&self, lemma: &Lemma) -> io::Result<bool> {
        let mut holds = true;
        for &format in lemma.formats {
            let start = Instant::now();
            let outcome = if lemma.slow.contains(&format) && !self.all {
                "skipped: slow, use --all".to_owned()
            } else {
                match lemma.prove(format) {
                    Ok(methods) => {
                        let methods: Vec<String> =
                            methods.iter().map(ToString::to_string).collect();
                        format!(
                            "proved by {} in {:.1} s",
                            methods.join(", "),
                            start.elapsed().as_secs_f64()
                        )
                    }
                    Err(failure) => {
                        holds = false;
                        format!("FAILED: {failure}")
                    }
                }
            };
            writeln!(
                io::stdout(),
                "{:<19} {:<5} {outcome}",
                lemma.name,
                format.name()
            )?;
        }
        Ok(holds)
    }
}

fn describe(lemma: &Lemma) -> io::Result<()> {
    let formats: Vec<&str> = lemma.formats.iter().map(|format| format.name()).collect();
    writeln!(
        io::stdout(),
        "{:<19} {:<17} {}",
        lemma.name,
        formats.join(" "),
        lemma.statement
    )
}
