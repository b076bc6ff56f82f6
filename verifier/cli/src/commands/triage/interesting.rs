use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use negzero_triage::Search;

use crate::Status;
use crate::options::{CodeOptions, ProverOptions};

const EXAMPLES: &str = "\
Example, with the script that `negzero triage --out bug` writes:
  llvm-reduce --test bug/interesting.sh kernel.ll

Exit status: 0 if the file shows the bug, 1 if it does not, 2 for bad usage or input.";

/// Tell llvm-reduce whether a file still shows a bug
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Interesting {
    /// LLVM IR or bitcode
    file: PathBuf,
    /// Only a bug with this cause counts, as `triage` prints it [default: any]
    #[arg(long, value_name = "TEXT")]
    cause: Option<String>,
    #[command(flatten)]
    code: CodeOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

impl Interesting {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let compiler = self.code.compiler(&self.prover)?;
        let input = CodeOptions::input(&compiler, &self.file)?;
        let mut search = Search::new(&input, &settings);
        for check in self
            .code
            .checks_of(&compiler, &input, &self.code.llc_arguments.flags()?)?
        {
            let record = check.decide(&settings);
            if self.cause.is_none() && record.verdict.is_wrong() {
                return Ok(Status::Passed);
            }
            search.follow(&compiler, &check, &record)?;
            let mut causes = search
                .bugs
                .iter()
                .map(|bug| bug.diagnosis.cause.to_string());
            if causes.any(|cause| self.cause.as_ref().is_none_or(|wanted| *wanted == cause)) {
                return Ok(Status::Passed);
            }
        }
        Ok(Status::Wrong)
    }
}
