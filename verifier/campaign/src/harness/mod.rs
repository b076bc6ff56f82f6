//! The bodies of the cargo-fuzz targets. `cargo test` runs them too, on `corpus/fuzz`.

mod inputs;
mod llvm;
mod readers;

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use negzero_check::{Compiler, Fault, Prover, Record, Settings, Verdict};
use negzero_ir::Function;
use negzero_term::work::{Limit, MILLISECOND};
use negzero_triage::reproducer;

pub use inputs::Bytes;
pub use llvm::{Llc, Opt};
pub use readers::{read_assembly, read_checks, read_ir, read_mir};

use crate::corpus::NotACase;
use crate::generate::Case;
use crate::store::Configuration;
use inputs::{Targets, pass_over};

/// The inputs that a case is emulated on. Each configuration has its own.
const SAMPLES: u64 = 256;

/// The work after which a stored case is given up. The few that need more would take the time of
/// most others.
const CASE_WORK: u64 = 25 * MILLISECOND;

static BUILT_IN: LazyLock<Targets> = LazyLock::new(|| {
    Targets::new(&Compiler::BuiltIn(None)).expect("the default processors are known")
});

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

/// Like [`lower`], for an input of libFuzzer. A stored case is compiled in its own configuration only.
pub fn lower_input(input: Bytes, fault: Option<Fault>) -> Result<(), Failure> {
    on_input(input, fault, Prover::Screen)
}

/// Like [`prove`], for an input of libFuzzer.
pub fn prove_input(input: Bytes, fault: Option<Fault>) -> Result<(), Failure> {
    on_input(input, fault, Prover::Quick)
}

/// libFuzzer's mutator for those two: it replaces the first `size` bytes of `data` by a new input
/// of at most `most` bytes, and gives its size.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    BUILT_IN.mutate(data, size, most, seed)
}

fn on_input(input: Bytes, fault: Option<Fault>, prover: Prover) -> Result<(), Failure> {
    match input.stored() {
        Ok(case) => match BUILT_IN.place_of(&case) {
            Some((configuration, _)) => {
                let _limit = Limit::work(CASE_WORK);
                return on_target(configuration, &case.function, fault, prover);
            }
            None => pass_over(&format_args!(
                "no configuration takes this case for {}",
                case.configuration
            )),
        },
        Err(NotACase::NoHeading) => return on_each_target(&input.drawn(), fault, prover),
        Err(damaged) => pass_over(&damaged),
    }
    Ok(())
}

fn on_each_target(case: &Case, fault: Option<Fault>, prover: Prover) -> Result<(), Failure> {
    (BUILT_IN.0.iter()).try_for_each(|it| on_target(&it.0, &case.function, fault, prover))
}

fn on_target(
    configuration: &Configuration,
    function: &Function,
    fault: Option<Fault>,
    prover: Prover,
) -> Result<(), Failure> {
    let (compiler, mut settings) = (Compiler::BuiltIn(fault), settings(prover));
    let first = SAMPLES
        * BUILT_IN
            .0
            .iter()
            .take_while(|it| it.0 != *configuration)
            .count() as u64;
    settings.samples = first..first + SAMPLES;
    let checks = configuration.compile(&compiler, std::slice::from_ref(function));
    let check = &checks.expect("the default processors are known")[0];
    let record = check.decide(&settings);
    // The compiler may refuse a function, but code that it prints must be understood.
    let is_unread = record.verdict == Verdict::Unsupported
        && check.sides().is_some()
        && !record.reason.iter().any(|it| it.contains("timeout"));
    match record.verdict.is_wrong() || is_unread {
        true => Err(Failure::new(&compiler, configuration, function, &record)),
        false => Ok(()),
    }
}
