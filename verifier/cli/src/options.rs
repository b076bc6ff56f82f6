//! The options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use negzero_check::{
    Assumed, Check, Compiler, Fault, Flags, Input, Prover, Settings, Toolchain, TritonKernel,
    most_jobs, stack_bytes,
};
use negzero_prove::solver::Solver;
use rayon::prelude::*;

use crate::text;

/// What a run of an LLVM tool gets on top of `--timeout`.
const TIME_TO_START: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// One object a line
    Json,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ProverName {
    /// The whole ladder, cheapest step first
    Auto,
    /// The plain encoding in Z3: the baseline, and a second opinion
    Z3,
}

/// What is checked, and where the records go.
#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Check only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// Also write the records into this result folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Keep verdicts in this folder, and decide only the checks that it lacks
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Exit with status 3 unless every check is proved or bounded
    #[arg(long)]
    pub strict: bool,
    /// Also hold each NaN to the payloads that the LangRef lists, and canonicalize to its operand's
    #[arg(long)]
    pub nan_payloads: bool,
    /// Settle a disputed fact about the hardware; `negzero facts` lists them
    #[arg(long, value_name = "FACT=ANSWER", value_delimiter = ',')]
    pub assume: Vec<Assumed>,
    /// Also print each failure as a GitHub Actions annotation
    #[arg(long)]
    pub github: bool,
    /// Print each check's assumptions, and each skipped RUN line
    #[arg(long, short)]
    pub verbose: bool,
}

impl OutputOptions {
    /// Holds checks to `--nan-payloads` and `--assume`.
    pub fn apply(&self, checks: &mut [Check]) {
        for check in checks {
            if self.nan_payloads {
                check.limit_nan_payloads();
            }
            self.assume.iter().for_each(|&it| check.assume(it));
        }
    }

    /// Those options, as arguments.
    pub fn rules(&self) -> impl Iterator<Item = String> {
        let assumed = self.assume.iter().map(|it| format!("--assume={it}"));
        assumed.chain(self.nan_payloads.then(|| "--nan-payloads".to_owned()))
    }

    pub fn wants(&self, check: &Check) -> bool {
        self.wants_function(&check.origin.function)
    }

    pub fn wants_function(&self, function: &str) -> bool {
        let is_named = |name: &String| name.trim_start_matches('@') == function;
        self.functions.is_empty() || self.functions.iter().any(is_named)
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Prover")]
pub struct ProverOptions {
    /// Threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The limit for each check; a run of llc gets 5 more, and as long again for every 100 functions
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// Which steps the prover takes
    #[arg(long, value_enum, default_value = "auto")]
    prover: ProverName,
    /// Hand the last step's queries to this SMT-LIB solver
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,
    /// The memory cap of each solver process
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(64..))]
    memory: u32,
    /// Write each solver query into this folder
    #[arg(long, value_name = "DIR")]
    dump_smt: Option<PathBuf>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(YEAR)))
        .ok_or("expected a number of seconds above 0")
}

impl ProverOptions {
    /// Starts the threads, and returns the prover's settings.
    pub fn start(&self) -> Result<Settings> {
        let jobs = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok());
        let threads = jobs.map_or(1, NonZeroUsize::get).min(most_jobs());
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(stack_bytes())
            .build_global()
            .context("cannot start the threads; give fewer with --jobs")?;
        let mut solver = Solver::default().with_memory_limit(self.memory);
        solver = match &self.solver {
            Some(command) => solver
                .external(command)
                .map_err(|reason| anyhow::anyhow!("--solver: {reason}"))?,
            None => solver.in_workers(&std::env::current_exe()?, &["solver-worker"]),
        };
        if let Some(folder) = &self.dump_smt {
            solver = solver
                .dumping(folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        let mut settings = Settings::default();
        (settings.solver, settings.timeout) = (solver, self.timeout);
        settings.prover = match self.prover {
            ProverName::Auto => Prover::Auto,
            ProverName::Z3 => Prover::Z3,
        };
        Ok(settings)
    }

    pub fn toolchain(&self, llc: &Path) -> Result<Toolchain> {
        Ok(Toolchain::open_with_timeout(
            llc,
            self.timeout + TIME_TO_START,
        )?)
    }

    pub fn opt(&self, opt: &Path) -> Result<Compiler> {
        let timeout = self.timeout + TIME_TO_START;
        Ok(Compiler::Opt(Toolchain::open_opt(opt, Some(timeout))?))
    }
}

/// The compiler whose failures are old.
#[derive(Args, Debug)]
#[command(next_help_heading = "Known bugs")]
pub struct Baseline {
    /// An earlier llc: a wrong result that it gives too does not fail the run
    #[arg(long, value_name = "LLC", requires = "llc")]
    pub baseline: Option<PathBuf>,
}

impl Baseline {
    pub fn beside(&self, toolchain: Toolchain, prover: &ProverOptions) -> Result<Toolchain> {
        let baseline = self.baseline.as_ref().map(|llc| prover.toolchain(llc));
        Ok(toolchain.with_baseline(baseline.transpose().context("--baseline")?))
    }

    pub fn of(&self, compiler: Compiler, prover: &ProverOptions) -> Result<Compiler> {
        Ok(match compiler {
            Compiler::Llc(toolchain) => Compiler::Llc(self.beside(toolchain, prover)?),
            other => {
                ensure!(self.baseline.is_none(), "--baseline needs --llc");
                other
            }
        })
    }
}

/// The arguments after `--`.
#[derive(Args, Clone, Debug)]
pub struct LlcArguments {
    /// Arguments of llc, such as -global-isel or -mattr=+wavefrontsize64
    #[arg(last = true, value_name = "LLC_ARGUMENTS", help_heading = "Arguments")]
    arguments: Vec<String>,
}

impl LlcArguments {
    /// As they stood on the command line, with the `--` if there are any.
    pub fn words(&self) -> Vec<String> {
        let separator = self.arguments.first().map(|_| "--".to_owned());
        separator
            .into_iter()
            .chain(self.arguments.clone())
            .collect()
    }

    pub fn flags(&self) -> Result<Flags> {
        Ok(Flags::new(&self.arguments)?)
    }
}

/// Where the code comes from.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Code")]
pub struct CodeOptions {
    /// Processors, such as gfx900,gfx1100 or fiji
    #[arg(long, value_name = "CPU", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub mcpu: Vec<String>,
    /// Compile with this llc, and not with the built-in compiler
    #[arg(long, value_name = "PATH", conflicts_with_all = ["asm", "inject"])]
    llc: Vec<PathBuf>,
    /// Take the code from this assembly file, llvm-objdump listing or code object
    #[arg(long, value_name = "FILE.s", conflicts_with = "inject")]
    pub asm: Option<PathBuf>,
    /// The major version of LLVM whose calling conventions that file follows [default: inferred]
    #[arg(long, value_name = "N", requires = "asm")]
    llvm: Option<u32>,
    /// Switch on a bug in the built-in compiler; see `compile --list-faults`
    #[arg(long, value_name = "NAME")]
    inject: Option<Fault>,
    #[command(flatten)]
    pub llc_arguments: LlcArguments,
}

/// The bitcode and the assembly for a GPU that clang's `--save-temps` has left in a folder.
fn saved_temps(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let files = folder.read_dir().ok()?.flatten().map(|it| it.path());
    let is_code = |it: &PathBuf| {
        it.extension().is_some_and(|it| it == "s") && it.to_string_lossy().contains("-amdgcn-")
    };
    match &Vec::from_iter(
        files
            .filter(is_code)
            .filter(|it| it.with_extension("bc").is_file()),
    )[..]
    {
        [code] => Some((code.with_extension("bc"), code.clone())),
        _ => None,
    }
}

impl CodeOptions {
    /// The IR's file, and the options for it. A folder of Triton's cache, or of clang's `--save-temps`,
    /// supplies what the command line leaves out.
    pub fn for_file(&self, path: &Path) -> Result<(PathBuf, CodeOptions)> {
        let mut options = self.clone();
        let has_code = self.asm.is_some() || !self.llc.is_empty() || self.inject.is_some();
        let (file, code, fuses) = if let Some((file, code)) = saved_temps(path) {
            (file, Some(code), false)
        } else if let Some(triton) = TritonKernel::at(path)? {
            options
                .mcpu
                .extend(self.mcpu.is_empty().then_some(triton.cpu));
            (triton.ir, Some(triton.code), triton.fuses)
        } else {
            (
                path.to_owned(),
                None,
                self.asm.is_some() && TritonKernel::is_ir(path),
            )
        };
        options.asm = options.asm.or(code.filter(|_| !has_code));
        if fuses && self.llc_arguments.flags()?.value("fp-contract").is_none() {
            options
                .llc_arguments
                .arguments
                .push("-fp-contract=fast".to_owned());
        }
        Ok((file, options))
    }

    pub fn compiler(&self, prover: &ProverOptions) -> Result<Compiler> {
        ensure!(
            self.llc.len() <= 1,
            "only `triage` takes more than one --llc"
        );
        Ok(self.compilers(prover)?.swap_remove(0))
    }

    /// At least one.
    pub fn compilers(&self, prover: &ProverOptions) -> Result<Vec<Compiler>> {
        for cpu in &self.mcpu {
            negzero_isa::Target::new(cpu)?;
        }
        if !self.llc.is_empty() {
            let llc = |path: &PathBuf| Ok(Compiler::Llc(prover.toolchain(path)?));
            return self.llc.iter().map(llc).collect();
        }
        Ok(vec![match &self.asm {
            Some(file) => Compiler::assembly(&Input::read_code(file, None)?, self.llvm),
            None => Compiler::BuiltIn(self.inject),
        }])
    }

    /// Reads a file, with the compiler's own `llvm-dis` if it is bitcode.
    pub fn input(compiler: &Compiler, file: &Path) -> Result<Input> {
        Ok(match compiler {
            Compiler::Llc(toolchain) => Input::read(file, Some(toolchain))?,
            _ => Input::read(file, None)?,
        })
    }

    /// The checks of one file, for each processor in turn.
    pub fn checks(&self, compiler: &Compiler, file: &Path, flags: &Flags) -> Result<Vec<Check>> {
        self.checks_of(compiler, &Self::input(compiler, file)?, flags)
    }

    pub fn checks_of(
        &self,
        compiler: &Compiler,
        input: &Input,
        flags: &Flags,
    ) -> Result<Vec<Check>> {
        if self.mcpu.is_empty() {
            return Ok(compiler.checks(input, None, flags)?);
        }
        let checks: Vec<_> = self
            .mcpu
            .par_iter()
            .map(|cpu| compiler.checks(input, Some(cpu), flags))
            .collect();
        Ok(checks
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect())
    }
}

/// The checks of the function that `--function` names, or else all. There is at least one.
pub fn choose(mut checks: Vec<Check>, function: Option<&str>, file: &Path) -> Result<Vec<Check>> {
    let wanted = function.map(|name| name.trim_start_matches('@'));
    checks.retain(|check| wanted.is_none_or(|name| name == check.origin.function));
    let name = wanted.map(|name| format!(" @{name}")).unwrap_or_default();
    ensure!(
        !checks.is_empty(),
        "{} defines no function{name}",
        file.display()
    );
    match checks.iter().find_map(text::syntax_error) {
        Some(message) => bail!(message),
        None => Ok(checks),
    }
}

/// Whether all the checks are of one function.
pub fn is_one_function(checks: &[Check]) -> bool {
    let mut pairs = checks.windows(2);
    pairs.all(|pair| pair[0].origin.function == pair[1].origin.function)
}
