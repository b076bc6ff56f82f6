//! One way of compiling.

use negzero_check::{Check, Compiler, Error, Flags, Record, Settings};
use negzero_ir::{Function, print_module_for};
use negzero_isa::target::DEFAULT_TRIPLE;
use negzero_llvm::{Tool, ToolError};

use crate::code::{Code, SAMPLING};
use crate::failure::Failure;
use crate::reproducer::reproducer;

/// One processor for each set of float instructions.
pub const REPRESENTATIVE_CPUS: [&str; 10] = [
    "tahiti", "hawaii", "fiji", "gfx900", "gfx906", "gfx90a", "gfx950", "gfx1030", "gfx1100",
    "gfx1200",
];

/// The processors that campaigns use by default: those, and the ones that came later.
pub fn default_cpus() -> impl Iterator<Item = &'static str> {
    REPRESENTATIVE_CPUS.into_iter().chain(["gfx1250"])
}

/// A compiler, with a processor and the arguments of `llc`.
#[derive(Clone, Debug)]
pub struct Setup {
    pub compiler: Compiler,
    pub cpu: String,
    pub flags: Flags,
}

/// Why a function has no code.
#[derive(Clone, Debug)]
pub(crate) enum NoCode {
    /// The compiler crashed, hung or refused.
    Failed(String),
    Unsupported,
}

/// What came of compiling several functions at once.
pub(crate) enum Probe {
    AllCompile,
    /// The compiler failed, and named the function at this position.
    FailsOn(usize),
    Unclear,
}

impl Setup {
    /// The setup under which `compiler` made a check.
    pub fn of(compiler: &Compiler, check: &Check) -> Setup {
        Setup {
            compiler: compiler.clone(),
            cpu: check.origin.cpu.clone(),
            flags: check.flags(),
        }
    }

    /// The same on a processor. On another one than its own, the features are those of `flags`.
    pub(crate) fn on(&self, cpu: &str, flags: &Flags) -> Setup {
        if cpu == self.cpu {
            return self.clone();
        }
        let is_feature = |flag: &&String| flag.trim_start_matches('-').starts_with("mattr=");
        let own = self.flags.arguments().iter().filter(|it| !is_feature(it));
        let arguments = Vec::from_iter(own.chain(flags.arguments().iter().filter(is_feature)));
        Setup {
            compiler: self.compiler.clone(),
            cpu: cpu.to_owned(),
            flags: Flags::new(&arguments).unwrap_or_default(),
        }
    }

    /// The arguments with which `llc` is run.
    pub fn llc_arguments(&self) -> Vec<String> {
        let triple = self.flags.triple(None).unwrap_or(DEFAULT_TRIPLE.to_owned());
        let mut target = Flags::default()
            .with("mtriple", &triple)
            .with("mcpu", &self.cpu);
        if let Some(llvm) = self.compiler.llvm() {
            target = target.in_dialect_of(llvm);
        }
        let target = ["mtriple", "mcpu"]
            .map(|name| format!("-{name}={}", target.value(name).unwrap_or_default()));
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
        if let Some(Compiler::Llc(baseline)) = self.compiler.baseline() {
            let path = baseline.path(Tool::Llc).display().to_string();
            words.extend(["--baseline".to_owned(), path]);
        }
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

    /// Whether work on a failure has to stop: its own time is up, or the compiler's is long past.
    pub(crate) fn is_late(&self) -> bool {
        negzero_term::work::is_late()
            || matches!(&self.compiler, Compiler::Llc(it) | Compiler::Opt(it) if it.is_half_overdue())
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
        reproducer(&self.command(file), record, &self.compiler.print(function))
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
        let again = again.filter(|(_, record)| record.is_new_failure());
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
        let code = |check: Check| match Code::of(&check) {
            Some(code) => Ok(code),
            None => Err(match check.decide(&SAMPLING) {
                record if record.is_new_failure() => {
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

    /// What one run of `llc` on all of these tells of its failures. Starting it takes longer than
    /// compiling a few dozen small functions.
    pub(crate) fn first_failure(&self, functions: &[&Function]) -> Probe {
        let Compiler::Llc(toolchain) = &self.compiler else {
            return Probe::Unclear;
        };
        let named = functions
            .iter()
            .enumerate()
            .map(|(position, &function)| Function {
                name: format!("f{position}"),
                ..function.clone()
            });
        let module = print_module_for(&Vec::from_iter(named), self.compiler.llvm());
        match toolchain.run(Tool::Llc, &self.llc_arguments(), module.as_bytes()) {
            Ok(_) => Probe::AllCompile,
            Err(ToolError::Failed {
                function: Some(name),
                ..
            }) => {
                let position = name.strip_prefix('f').and_then(|it| it.parse().ok());
                position
                    .filter(|&it| it < functions.len())
                    .map_or(Probe::Unclear, Probe::FailsOn)
            }
            Err(_) => Probe::Unclear,
        }
    }

    pub(crate) fn compile_one(&self, function: &Function) -> Result<Code, NoCode> {
        let code = self.compile(vec![function.clone()]).pop();
        code.unwrap_or(Err(NoCode::Unsupported))
    }
}
