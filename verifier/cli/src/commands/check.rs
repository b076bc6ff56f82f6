use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use negzero_check::Compiler;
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
  negzero check a.ll --mcpu fiji --asm a.s --llvm 19
  negzero check kernel.ll --asm kernel.hsaco --launch launch.json
  negzero check ~/.triton/cache/HASH";

/// Compile each function and validate the code
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// LLVM IR, bitcode or MIR, or a folder of Triton's cache or of --save-temps; `-` is standard input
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
    fn checks(&self, compiler: &Compiler, path: &Path) -> Result<Vec<negzero_check::Check>> {
        let (file, code) = self.code.for_file(path)?;
        let own = (code.asm != self.code.asm)
            .then(|| code.compiler(&self.prover))
            .transpose()?;
        let checks = code.checks(
            own.as_ref().unwrap_or(compiler),
            &file,
            &code.llc_arguments.flags()?,
        )?;
        let function = match &self.output.functions[..] {
            [only] => Some(only.as_str()),
            _ => None,
        };
        self.launch.apply(checks, function, &file)
    }

    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let compiler = self
            .baseline
            .of(self.code.compiler(&self.prover)?, &self.prover)?;
        self.code.llc_arguments.flags()?;
        let arguments = |check: &negzero_check::Check| {
            [
                vec![check.origin.file.clone()],
                self.launch.words(),
                Setup::of(&compiler, check).options(),
            ]
            .concat()
        };
        let mut reporter = Reporter::new("check", &arguments, &self.output, &settings)?;
        reporter.known = self.known.open(Some(&compiler), &settings)?;
        for file in &self.files {
            let checks = self.checks(&compiler, file);
            if checks.as_ref().is_ok_and(Vec::is_empty) {
                text::warn(&format_args!("{} defines no function", file.display()));
            }
            reporter.add(checks)?;
        }
        reporter.finish()
    }
}
