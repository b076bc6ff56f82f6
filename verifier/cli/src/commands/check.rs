use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use negzero_triage::Setup;

use crate::known::KnownOptions;
use crate::launch::LaunchOptions;
use crate::options::{Baseline, CodeOptions, OutputOptions, ProverOptions};
use crate::reporter::Reporter;
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero check a.ll --mcpu gfx900,gfx1100
  negzero check a.ll --mcpu gfx1200 --llc llc-22 -- -global-isel
  negzero check a.ll --mcpu gfx900 --llc build/bin/llc --baseline llc-22
  negzero check a.ll --mcpu fiji --asm a.s --llvm 19";

/// Compile each function and validate the code
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// LLVM IR, bitcode or MIR; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    code: CodeOptions,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    baseline: Baseline,
    #[command(flatten)]
    known: KnownOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let (compiler, flags) = (
            self.baseline
                .of(self.code.compiler(&self.prover)?, &self.prover)?,
            self.code.llc_arguments.flags()?,
        );
        let arguments = |check: &negzero_check::Check| {
            [
                vec![check.origin.file.clone()],
                Setup::of(&compiler, check).options(),
            ]
            .concat()
        };
        let mut reporter = Reporter::new("check", &arguments, &self.output, &settings)?;
        reporter.known = self.known.open(Some(&compiler), &settings)?;
        for file in &self.files {
            let checks = self.code.checks(&compiler, file, &flags);
            if checks.as_ref().is_ok_and(Vec::is_empty) {
                text::warn(&format_args!("{} defines no function", file.display()));
            }
            let function = <&[String; 1]>::try_from(&self.output.functions[..])
                .ok()
                .map(|it| it[0].as_str());
            reporter.add(checks.and_then(|checks| self.launch.apply(checks, function, file)))?;
        }
        reporter.finish()
    }
}
