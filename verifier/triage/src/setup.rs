//! One way of compiling, and the code that it gives.

use std::sync::LazyLock;

use negzero_check::{Check, Compiler, Error, Flags, Lowering, Record, Sides, Verdict};
use negzero_ir::Function;
use negzero_isa::target::DEFAULT_TRIPLE;
use negzero_llvm::Tool;
use negzero_prove::{
    Allowed, FIRST_ORDINARY_SAMPLE, Prover, Replay, ReplayError, Settings, Witness,
};

use crate::failure::Failure;
use crate::reproducer::reproducer;

/// Reduction and blame judge many small functions, and must not wait for a solver.
pub(crate) static SAMPLING: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    settings.prover = Prover::Sample;
    settings
});

/// A compiler, with a processor and the arguments of `llc`.
#[derive(Clone, Debug)]
pub struct Setup {
    pub compiler: Compiler,
    pub cpu: String,
    pub flags: Flags,
}

/// A function and the code that it was compiled to.
#[derive(Clone, Debug)]
pub(crate) struct Code(pub Sides);

/// Why a function has no code.
#[derive(Clone, Debug)]
pub(crate) enum NoCode {
    /// The compiler crashed, hung or refused.
    Failed(String),
    Unsupported,
}

impl Setup {
    /// The setup under which `compiler` made a check.
    pub fn of(compiler: &Compiler, check: &Check) -> Setup {
        let mut flags = Flags::new(&check.origin.flags).unwrap_or_default();
        // The file may have named the triple, and functions that are cut out of it do not.
        if let Some(Lowering::Code { target, .. }) = check.sides().map(|sides| &sides.lowering)
            && flags.triple(None).is_none()
            && target.os().triple() != DEFAULT_TRIPLE
        {
            flags = flags.with("mtriple", target.os().triple());
        }
        Setup {
            compiler: compiler.clone(),
            cpu: check.origin.cpu.clone(),
            flags,
        }
    }

    /// The arguments with which `llc` is run.
    pub fn llc_arguments(&self) -> Vec<String> {
        let triple = self.flags.triple(None).unwrap_or(DEFAULT_TRIPLE.to_owned());
        let target = [format!("-mtriple={triple}"), format!("-mcpu={}", self.cpu)];
        let names_target = |argument: &&String| {
            let argument = argument.trim_start_matches('-');
            ["mtriple=", "march=", "mcpu="]
                .iter()
                .any(|name| argument.starts_with(name))
        };
        let others = self.flags.arguments().iter().filter(|it| !names_target(it));
        target.into_iter().chain(others.cloned()).collect()
    }

    /// The options of `negzero` that compile in this way.
    pub fn options(&self) -> Vec<String> {
        let mut words = vec!["--mcpu".to_owned(), self.cpu.clone()];
        let compiler = match &self.compiler {
            Compiler::Llc(toolchain) => {
                Some(("--llc", toolchain.path(Tool::Llc).display().to_string()))
            }
            Compiler::Opt(toolchain) => {
                Some(("--opt", toolchain.path(Tool::Opt).display().to_string()))
            }
            Compiler::BuiltIn(Some(fault)) => Some(("--inject", fault.to_string())),
            Compiler::Assembly { name, .. } => Some(("--asm", name.clone())),
            _ => None,
        };
        words.extend(
            compiler
                .into_iter()
                .flat_map(|(option, value)| [option.to_owned(), value]),
        );
        if let Compiler::Assembly {
            llvm: Some(llvm), ..
        } = &self.compiler
        {
            words.extend(["--llvm".to_owned(), llvm.to_string()]);
        }
        words.extend((!self.flags.arguments().is_empty()).then(|| "--".to_owned()));
        words.extend_from_slice(self.flags.arguments());
        words
    }

    /// Whether the compiler is `opt`, whose output is IR.
    pub(crate) fn is_opt(&self) -> bool {
        matches!(self.compiler, Compiler::Opt(_))
    }

    /// The `negzero check` command that compiles `file` in this way, quoted for a shell. For
    /// `opt` it is `negzero refine`.
    pub fn command(&self, file: &str) -> String {
        let options = self.options();
        let command = if self.is_opt() { "refine" } else { "check" };
        let words = ["negzero", command, file]
            .into_iter()
            .chain(options.iter().map(String::as_str));
        shlex::Quoter::new()
            .allow_nul(true)
            .join(words)
            .unwrap_or_default()
    }

    /// The text of `file`: a function, under comments that say how it fails.
    pub fn reproducer(&self, file: &str, record: &Record, function: &Function) -> String {
        reproducer(&self.command(file), record, &function.to_string())
    }

    /// Checks a failure's function in this setup, on the failure's own input first.
    pub fn retry(&self, failure: &Failure, settings: &Settings) -> Result<(Check, Record), Error> {
        let check = self
            .checks(std::slice::from_ref(&failure.function))?
            .swap_remove(0);
        let record = check.decide_from(failure.replay().map(|replay| &replay.witness), settings);
        Ok((check, record))
    }

    /// Whether a failure shows when its function is printed and compiled on its own.
    pub fn fails_again(&self, failure: &Failure) -> bool {
        let again = self.retry(failure, &SAMPLING).ok();
        let again = again.and_then(|(_, record)| Failure::of(&failure.function, &record));
        again.is_some_and(|again| again.resembles(failure))
    }

    /// A check for each of these functions, whose names must differ.
    pub fn checks(&self, functions: &[Function]) -> Result<Vec<Check>, Error> {
        if let Compiler::Assembly { name, .. } = &self.compiler {
            return Err(Error::Unusable {
                file: name.clone(),
                cause: "code that is given cannot be compiled again; name its compiler with --llc"
                    .to_owned(),
            });
        }
        self.compiler.checks_of(functions, &self.cpu, &self.flags)
    }

    /// Compiles the functions in one module, whatever their names.
    pub(crate) fn compile(&self, mut functions: Vec<Function>) -> Vec<Result<Code, NoCode>> {
        for (position, function) in functions.iter_mut().enumerate() {
            function.name = format!("f{position}");
        }
        let code = |check: Check| match check.sides() {
            Some(sides) => Ok(Code(sides.clone())),
            None => Err(match check.decide(&SAMPLING) {
                record if record.verdict == Verdict::Error => {
                    NoCode::Failed(record.reason.unwrap_or_default())
                }
                _ => NoCode::Unsupported,
            }),
        };
        match self.checks(&functions) {
            Ok(checks) => checks.into_iter().map(code).collect(),
            Err(_) => vec![Err(NoCode::Unsupported); functions.len()],
        }
    }

    pub(crate) fn compile_one(&self, function: &Function) -> Result<Code, NoCode> {
        let code = self.compile(vec![function.clone()]).pop();
        code.unwrap_or(Err(NoCode::Unsupported))
    }
}

impl Code {
    pub fn replay(&self, witness: &Witness) -> Result<Replay, ReplayError> {
        negzero_prove::replay(&self.0.subject(), witness, &SAMPLING)
    }

    /// The replay of an input, if the IR does not allow the code's result there.
    pub fn wrong_at(&self, witness: &Witness) -> Option<Replay> {
        self.replay(witness)
            .ok()
            .filter(|replay| replay.allowed == Allowed::No)
    }

    /// Like [`wrong_at`](Self::wrong_at), for a witness that was found on other code. Where that
    /// was IR, the witness also holds its choices, such as the bits of a NaN. They are known by
    /// their places, which differ in this code, so a failing input is searched for again.
    pub fn wrong_like(&self, witness: &Witness) -> Option<Replay> {
        let has_choices =
            matches!(self.0.lowering, Lowering::Ir { .. }) && !witness.registers.is_empty();
        self.wrong_at(witness)
            .or_else(|| has_choices.then(|| self.search(0))?)
    }

    /// An input on which the code is wrong, if this run of sampled inputs has one.
    pub fn search(&self, run: u64) -> Option<Replay> {
        let mut settings = SAMPLING.clone();
        let start = run * settings.samples.end + FIRST_ORDINARY_SAMPLE;
        settings.samples = start..start + settings.samples.end;
        negzero_prove::decide(&self.0.subject(), &settings).counterexample
    }

    /// The same code, to be checked against another source function of the same signature.
    pub fn standing_for(&self, function: &Function, flags: &Flags) -> Code {
        Code(Sides {
            function: flags.options().apply(function),
            lowering: self.0.lowering.clone(),
            llvm: self.0.llvm,
        })
    }

    /// The same source function, with other IR in place of its code.
    pub fn against_ir(&self, function: Function) -> Code {
        let target = match &self.0.lowering {
            Lowering::Code { target, .. } => Some(target.clone()),
            Lowering::Ir { target, .. } => target.clone(),
        };
        let function = Box::new(function);
        Code(Sides {
            lowering: Lowering::Ir { function, target },
            ..self.0.clone()
        })
    }
}
