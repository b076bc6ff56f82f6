//! The subcommands, one in each file.

mod accuracy;
mod check;
mod compile;
mod diff;
mod facts;
mod fuzz;
mod index;
mod instructions;
mod lemmas;
mod lit;
mod refine;
mod report;
mod run;
mod triage;

use std::io::{self, Write};

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

use crate::{Cli, Status};

#[derive(Subcommand)]
pub enum Command {
    Check(check::Check),
    Lit(lit::Lit),
    Refine(refine::Refine),
    Run(run::Run),
    Diff(diff::Diff),
    Accuracy(accuracy::Accuracy),
    Compile(compile::Compile),
    Fuzz(fuzz::Fuzz),
    Triage(triage::Triage),
    Interesting(triage::Interesting),
    Index(index::Index),
    Report(report::Report),
    Instructions(instructions::Instructions),
    Facts(facts::Facts),
    Lemmas(lemmas::Lemmas),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  negzero completions bash > ~/.local/share/bash-completion/completions/negzero"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Answer solver queries for another negzero process
    #[command(hide = true)]
    SolverWorker,
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Command::Check(command) => command.run(),
            Command::Lit(command) => command.run(),
            Command::Refine(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Accuracy(command) => command.run(),
            Command::Compile(command) => command.run(),
            Command::Fuzz(command) => command.run(),
            Command::Triage(command) => command.run(),
            Command::Interesting(command) => command.run(),
            Command::Index(command) => command.run(),
            Command::Report(command) => command.run(),
            Command::Instructions(command) => command.run(),
            Command::Facts(command) => command.run(),
            Command::Lemmas(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "negzero", &mut script);
                io::stdout().write_all(&script)?;
                Ok(Status::Passed)
            }
            Command::SolverWorker => {
                negzero_prove::solver::serve()?;
                Ok(Status::Passed)
            }
        }
    }
}
