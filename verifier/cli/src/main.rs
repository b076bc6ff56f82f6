//! The `negzero` command.

mod commands;
mod github;
mod inputs;
mod known;
mod launch;
mod markdown;
mod options;
mod report;
mod reporter;
mod tally;
mod text;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Validates the floating-point code of LLVM's AMDGPU backend, with no GPU
#[derive(Parser)]
#[command(name = "negzero", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
Examples:
  negzero check kernel.ll --mcpu gfx900 --llc llc-22
  negzero lit llvm/test/CodeGen/AMDGPU/fneg.ll

Exit status, first match:
  2  bad usage or an unreadable input
  1  a miscompile, or an error of the compiler
  3  nothing could be checked, or --strict and something is neither proved nor bounded
  0  otherwise";

/// How the process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Passed = 0,
    Wrong = 1,
    BadInput = 2,
    Undecided = 3,
    /// What a shell reports for a program that a closed pipe ends.
    PipeClosed = 141,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let stack_bytes = match command {
        // A thread's whole stack counts against a worker's memory cap.
        commands::Command::SolverWorker => 8 << 20,
        _ => negzero_check::stack_bytes(),
    };
    let thread = std::thread::Builder::new().stack_size(stack_bytes);
    let outcome = thread.spawn(|| command.run()).map_err(anyhow::Error::from);
    let outcome = outcome.and_then(|thread| {
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let status = outcome.unwrap_or_else(|error| match error.downcast_ref::<io::Error>() {
        Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Status::PipeClosed,
        _ => {
            text::complain(&format_args!("{error:#}"));
            Status::BadInput
        }
    });
    ExitCode::from(status as u8)
}
