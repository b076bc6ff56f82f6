//! The bodies of the cargo-fuzz targets. `cargo test` runs them too, on `corpus/fuzz`.

mod llvm;
mod readers;

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use negzero_check::{Compiler, Fault, Flags, Prover, Record, Settings, Verdict};
use negzero_ir::Function;
use negzero_triage::reproducer;

pub use llvm::{Llc, Opt};
pub use readers::{read_assembly, read_checks, read_ir, read_mir};

use crate::configurations::configurations;
use crate::generate::Case;
use crate::store::Configuration;

/// The inputs for each target, which gets its own. Instrumented code samples slowly.
const SAMPLES: usize = 256;

/// A case that failed. It prints as a `.ll` file, whose first line is the command that fails
/// on it if it is saved as `failure.ll`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(String);

impl Failure {
    fn new(
        compiler: &Compiler,
        configuration: &Configuration,
        function: &Function,
        record: &Record,
    ) -> Self {
        let command = configuration.setup(compiler).command("failure.ll");
        Failure(reproducer(&command, record, &compiler.print(function)))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The fault that the variable `NEGZERO_INJECT` names, if it is set.
pub fn fault_from_environment() -> Option<Fault> {
    static FAULT: LazyLock<Option<Fault>> = LazyLock::new(|| {
        let name = std::env::var("NEGZERO_INJECT")
            .ok()
            .filter(|name| !name.is_empty())?;
        Some(name.parse().unwrap_or_else(|error| refuse(&error)))
    });
    *FAULT
}

/// Ends the fuzzer over a wrong variable. A panic would be blamed on the input.
fn refuse(error: &dyn fmt::Display) -> ! {
    eprintln!("error: {error}");
    std::process::exit(2)
}

/// The timeout is short, because libFuzzer keeps slow cases in its corpus and mutates them.
fn settings(prover: Prover) -> Settings {
    let mut settings = Settings::default();
    (settings.prover, settings.timeout) = (prover, Duration::from_millis(250));
    settings
}

/// Compiles a case for each target, and emulates the code against the IR on sampled inputs.
pub fn lower(case: &Case, fault: Option<Fault>) -> Result<(), Failure> {
    on_each_target(case, fault, Prover::Screen)
}

/// Compiles a case for each target, and gives the code to the prover.
pub fn prove(case: &Case, fault: Option<Fault>) -> Result<(), Failure> {
    on_each_target(case, fault, Prover::Quick)
}

fn on_each_target(case: &Case, fault: Option<Fault>, prover: Prover) -> Result<(), Failure> {
    static TARGETS: LazyLock<Vec<Configuration>> = LazyLock::new(|| {
        configurations(&Compiler::BuiltIn(None), &[], &[], &Flags::default())
            .expect("the default processors are known")
    });
    let (compiler, mut settings) = (Compiler::BuiltIn(fault), settings(prover));
    for (configuration, first) in TARGETS.iter().zip((0..).step_by(SAMPLES)) {
        settings.samples = first..first + SAMPLES as u64;
        let checks = configuration.compile(&compiler, std::slice::from_ref(&case.function));
        let check = &checks.expect("the default processors are known")[0];
        let record = check.decide(&settings);
        // The compiler may refuse a function, but code that it prints must be understood.
        if record.verdict.is_wrong()
            || record.verdict == Verdict::Unsupported && check.sides().is_some()
        {
            return Err(Failure::new(
                &compiler,
                configuration,
                &case.function,
                &record,
            ));
        }
    }
    Ok(())
}
