//! The targets that drive a real `llc` or `opt`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use arbitrary::Unstructured;
use negzero_check::{Compiler, Error, Prover, Settings, Toolchain};
use negzero_ir::Function;
use negzero_triage::known::{List, Matcher};
use negzero_triage::{Lead, unravel};

use super::inputs::{Bytes, Targets, pass_over};
use super::{Failure, refuse, settings};
use crate::corpus::NotACase;
use crate::feedback::Features;
use crate::store::Configuration;

/// An `llc`, and the bugs of it that do not count as failures.
#[derive(Debug)]
pub struct Llc(Driver);

impl Llc {
    /// Opens `llc`.
    pub fn new(llc: &Path, known: &List) -> Result<Self, Error> {
        Driver::new(Compiler::Llc(Toolchain::open(llc)?), known).map(Llc)
    }

    /// The `llc` that the variable `NEGZERO_LLC` names, with the list in `NEGZERO_KNOWN`.
    pub fn from_environment() -> &'static Self {
        static LLC: LazyLock<Llc> = LazyLock::new(|| from_environment("llc", Llc::new));
        &LLC
    }

    /// Validates the case that the bytes stand for. Unless they are a stored case, the first
    /// of them picks the processor, the selector and the level. A failure comes reduced.
    pub fn check(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.0.check(bytes, &mut |_| ())
    }

    /// The same, and it hands `reached` a hash of each thing that the tool did.
    pub fn check_with_feedback(
        &self,
        bytes: &[u8],
        reached: &mut dyn FnMut(u64),
    ) -> Result<(), Failure> {
        self.0.check(bytes, reached)
    }

    /// libFuzzer's mutator, like [`mutate`](super::mutate).
    pub fn mutate(&self, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
        self.0.targets.mutate(data, size, most, seed)
    }
}

/// An `opt`, and the bugs of it that do not count as failures.
#[derive(Debug)]
pub struct Opt(Driver);

impl Opt {
    /// Opens `opt`.
    pub fn new(opt: &Path, known: &List) -> Result<Self, Error> {
        Driver::new(Compiler::Opt(Toolchain::open_opt(opt, None)?), known).map(Opt)
    }

    /// The `opt` that the variable `NEGZERO_OPT` names, with the list in `NEGZERO_KNOWN`.
    pub fn from_environment() -> &'static Self {
        static OPT: LazyLock<Opt> = LazyLock::new(|| from_environment("opt", Opt::new));
        &OPT
    }

    /// Checks that the output refines the case that the bytes stand for. Unless they are a stored
    /// case, the first of them picks the processor and the pipeline. A failure comes reduced.
    pub fn check(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.0.check(bytes, &mut |_| ())
    }

    /// The same, and it hands `reached` a hash of each thing that the tool did.
    pub fn check_with_feedback(
        &self,
        bytes: &[u8],
        reached: &mut dyn FnMut(u64),
    ) -> Result<(), Failure> {
        self.0.check(bytes, reached)
    }

    /// libFuzzer's mutator, like [`mutate`](super::mutate).
    pub fn mutate(&self, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
        self.0.targets.mutate(data, size, most, seed)
    }
}

/// Opens the tool that its variable names, or ends the fuzzer.
fn from_environment<T>(tool: &str, open: fn(&Path, &List) -> Result<T, Error>) -> T {
    let variable = format!("NEGZERO_{}", tool.to_uppercase());
    let path = std::env::var_os(&variable).map(PathBuf::from);
    let path =
        path.unwrap_or_else(|| refuse(&format_args!("set {variable} to the path of an {tool}")));
    let known = std::env::var_os("NEGZERO_KNOWN").map(|path| List::load(path.as_ref()));
    let known = known
        .transpose()
        .unwrap_or_else(|error| refuse(&format_args!("NEGZERO_KNOWN: {error}")));
    open(&path, &known.unwrap_or_default()).unwrap_or_else(|error| refuse(&error))
}

#[derive(Debug)]
struct Driver {
    compiler: Compiler,
    targets: Targets,
    known: Matcher,
    settings: Settings,
}

impl Driver {
    fn new(compiler: Compiler, known: &List) -> Result<Self, Error> {
        // A proof of right code finds nothing, and would take longer than the tool does.
        let settings = settings(Prover::Screen);
        Ok(Driver {
            targets: Targets::new(&compiler)?,
            known: Matcher::new(known.clone(), false, Some(&compiler), &settings),
            compiler,
            settings,
        })
    }

    fn case(&self, bytes: &[u8]) -> Result<(&Configuration, Function), String> {
        match Bytes(bytes).stored() {
            Ok(case) => match self.targets.place_of(&case) {
                Some((configuration, _)) => Ok((configuration, case.function)),
                None => Err(format!(
                    "no configuration takes this case for {}",
                    case.configuration
                )),
            },
            Err(NotACase::NoHeading) => {
                let (&choice, bytes) = bytes.split_first().unwrap_or((&0, &[]));
                let (configuration, generator) =
                    &self.targets.0[usize::from(choice) % self.targets.0.len()];
                Ok((
                    configuration,
                    generator.draw(&mut Unstructured::new(bytes)).function,
                ))
            }
            Err(damaged) => Err(damaged.to_string()),
        }
    }

    fn check(&self, bytes: &[u8], reached: &mut dyn FnMut(u64)) -> Result<(), Failure> {
        let Ok((configuration, function)) = self.case(bytes).inspect_err(|it| pass_over(it)) else {
            return Ok(());
        };
        let decide = |function: &Function| {
            let checks = configuration.compile(&self.compiler, std::slice::from_ref(function));
            let check = checks.unwrap_or_else(|error| refuse(&error)).swap_remove(0);
            let record = check.decide(&self.settings);
            (check, record)
        };
        let (check, record) = decide(&function);
        let Some(failure) = negzero_triage::Failure::of(&function, &record) else {
            let Features { coarse, fine, .. } = Features::of(&check);
            coarse.into_iter().chain(fine).for_each(reached);
            return Ok(());
        };
        let whole = Lead::whole(&configuration.setup(&self.compiler), &check, failure);
        let mut new = None;
        if self.known.find(&whole).is_none() {
            unravel(&whole, |lead| {
                let found = self.known.find(lead);
                new = found.is_none().then(|| lead.failure.function.clone());
                Some(found?.inputs)
            });
        }
        let Some(reduced) = new else {
            return Ok(());
        };
        Err(match decide(&reduced).1 {
            small if small.verdict.is_wrong() => {
                Failure::new(&self.compiler, configuration, &reduced, &small)
            }
            _ => Failure::new(&self.compiler, configuration, &function, &record),
        })
    }
}
