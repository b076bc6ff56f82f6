use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use negzero_check::{Check, Input, refinements};

use crate::options::{LlcArguments, OutputOptions, ProverOptions};
use crate::reporter::Reporter;
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero refine fold.ll
  negzero refine before.ll after.ll --mcpu tahiti
  negzero refine before.ll --mcpu gfx900 --opt opt-22 -- -passes=gvn";

/// Validate IR against IR, or MIR against MIR
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Refine {
    /// The source functions; alone, a file with both @src and @tgt
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// The target functions, under the same names
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// The processor that gives llvm.amdgcn intrinsics and selected MIR their meaning
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Take the target functions from this opt, which gets the arguments after `--`
    #[arg(long, value_name = "PATH", conflicts_with = "target")]
    opt: Option<PathBuf>,
    #[command(flatten)]
    llc_arguments: LlcArguments,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

impl Refine {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let source = Input::read(&self.source, None)?;
        let target = self
            .target
            .as_ref()
            .map(|path| Input::read(path, None))
            .transpose()?;
        let (cpu, flags) = (self.mcpu.as_deref(), self.llc_arguments.flags()?);
        let checks = match &self.opt {
            Some(opt) => self.prover.opt(opt)?.checks(&source, cpu, &flags)?,
            None => refinements(&source, target.as_ref(), cpu, &flags)?,
        };
        if checks.is_empty() {
            text::warn(&format_args!("{} defines no function", source.name));
        }
        let arguments = |_: &Check| {
            let files = [&self.source].into_iter().chain(&self.target);
            let mut words: Vec<_> = files.map(|file| file.display().to_string()).collect();
            words.extend(self.mcpu.iter().map(|cpu| format!("--mcpu={cpu}")));
            words.extend(
                self.opt
                    .iter()
                    .map(|opt| format!("--opt={}", opt.display())),
            );
            [words, self.llc_arguments.words()].concat()
        };
        let mut reporter = Reporter::new("refine", &arguments, &self.output, &settings)?;
        reporter.add(Ok(checks))?;
        reporter.finish()
    }
}
