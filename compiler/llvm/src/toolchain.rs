//! One installation of LLVM, found from its `llc` or its `opt`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use negzero_process::{self as process, OUTPUT_CAP, Outcome};

use crate::message::CRASHED;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The most characters kept of a tool's message.
const LONGEST_MESSAGE: usize = 400;

/// What LLVM's option parser says of an unknown option, and of a wrong value.
const ARGUMENT_MARKS: [&str; 2] = ["Unknown command line", ": for the -"];

/// A program of LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tool {
    Llc,
    Opt,
    Disassembler,
    ObjectDump,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Tool::Llc => "llc",
            Tool::Opt => "opt",
            Tool::Disassembler => "llvm-dis",
            Tool::ObjectDump => "llvm-objdump",
        })
    }
}

/// Why a tool gave no output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    #[error("cannot run `{}`: {cause}; install LLVM (on Debian or Ubuntu, the package llvm), or give the path of its llc with --llc", program.display())]
    CannotRun { program: PathBuf, cause: String },
    #[error("cannot make a temporary folder: {0}; set TMPDIR to one that can be written")]
    NoFolder(String),
    #[error("`{}` does not report an LLVM version; --llc takes the path of llc", .0.display())]
    NotLlvm(PathBuf),
    #[error("`{}` lists no AMDGPU target; --llc takes an llc that was built with AMDGPU in LLVM_TARGETS_TO_BUILD", .0.display())]
    NoAmdgpu(PathBuf),
    #[error("{compiler} does not know the processor {cpu}; choose another, or use a newer LLVM")]
    UnknownProcessor { compiler: String, cpu: String },
    #[error("{tool} refuses its arguments: {message}")]
    BadArguments { tool: Tool, message: String },
    #[error("{tool} timed out: it ran for more than {seconds} s")]
    TimedOut { tool: Tool, seconds: u64 },
    /// It was stopped before its own timeout, so it need not have hung.
    #[error("{0} was stopped because the time was up")]
    OutOfTime(Tool),
    #[error("{0} wrote more than {cap} MiB", cap = OUTPUT_CAP >> 20)]
    Flooded(Tool),
    /// It crashed, or refused its input.
    #[error("{tool} failed: {message}")]
    Failed {
        tool: Tool,
        message: String,
        /// The function that it was working on, if it says.
        function: Option<String>,
    },
    #[error("cannot use `{}`: {cause}; --opt takes the path of an opt that was built with the AMDGPU target", program.display())]
    NotOpt { program: PathBuf, cause: String },
}

/// An `llc` or an `opt`, and the tools beside it.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The program that the user named, and which tool it is.
    program: PathBuf,
    tool: Tool,
    version: String,
    major: u32,
    timeout: Duration,
    time_limit: Option<Instant>,
    baseline: Option<Box<Toolchain>>,
}

impl Toolchain {
    /// Asks `llc`, a path or a name on `PATH`, for its version and its targets.
    pub fn open(llc: impl AsRef<Path>) -> Result<Self, ToolError> {
        Self::open_with_timeout(llc, DEFAULT_TIMEOUT)
    }

    /// The same, with a limit other than a minute on one run of a tool. A run on a module gets
    /// as long again for every hundred functions.
    pub fn open_with_timeout(llc: impl AsRef<Path>, timeout: Duration) -> Result<Self, ToolError> {
        Self::open_tool(Tool::Llc, llc.as_ref(), timeout)
    }

    /// Asks `opt` for its version and its targets. No `llc` need be beside it. Without a
    /// `timeout`, one run may take a minute.
    pub fn open_opt(opt: impl AsRef<Path>, timeout: Option<Duration>) -> Result<Self, ToolError> {
        let opened = Self::open_tool(Tool::Opt, opt.as_ref(), timeout.unwrap_or(DEFAULT_TIMEOUT));
        // The messages of these errors give advice about `--llc`.
        opened.map_err(|error| ToolError::NotOpt {
            program: opt.as_ref().to_owned(),
            cause: match error {
                ToolError::CannotRun { cause, .. } => cause,
                ToolError::NotLlvm(_) => "it does not report an LLVM version".to_owned(),
                error => error.to_string(),
            },
        })
    }

    fn open_tool(tool: Tool, program: &Path, timeout: Duration) -> Result<Self, ToolError> {
        // Tools run in another folder, where a relative path would mean nothing.
        let absolute = std::path::absolute(program)
            .ok()
            .filter(|_| program.components().count() > 1);
        let mut toolchain = Toolchain {
            program: absolute.unwrap_or_else(|| program.to_owned()),
            tool,
            version: String::new(),
            major: 0,
            timeout,
            time_limit: None,
            baseline: None,
        };
        let banner = match toolchain.run(tool, &["--version"], b"") {
            Err(ToolError::Failed { message, .. }) => {
                let (program, cause) = (program.to_owned(), format!("--version fails: {message}"));
                return Err(ToolError::CannotRun { program, cause });
            }
            banner => banner?,
        };
        let version = banner
            .split_once("LLVM version ")
            .and_then(|(_, rest)| rest.split_whitespace().next());
        let major = version.and_then(|version| version.split('.').next()?.parse().ok());
        let (Some(version), Some(major)) = (version, major) else {
            return Err(ToolError::NotLlvm(program.to_owned()));
        };
        // Only llc lists its targets. An opt that lacks one fails when it is given the triple.
        if tool == Tool::Llc && !banner.contains("amdgcn") && !banner.contains("amdgpu") {
            return Err(ToolError::NoAmdgpu(program.to_owned()));
        }
        (toolchain.version, toolchain.major) = (version.to_owned(), major);
        Ok(toolchain)
    }

    /// The newest LLVM with the AMDGPU target on `PATH`, as `llc-N` or `llc`.
    pub fn newest() -> Result<Self, ToolError> {
        let mut versioned = (15..=30)
            .rev()
            .map(|major| Self::open(format!("llc-{major}")));
        versioned
            .find(Result::is_ok)
            .unwrap_or_else(|| Self::open("llc"))
    }

    /// The same toolchain, whose code is compared with that of an earlier one.
    pub fn with_baseline(self, baseline: Option<Toolchain>) -> Self {
        let baseline = baseline.map(Box::new);
        Toolchain { baseline, ..self }
    }

    /// The toolchain whose failures do not count as this one's.
    pub fn baseline(&self) -> Option<&Toolchain> {
        self.baseline.as_deref()
    }

    /// The same toolchain, whose runs all end within one timeout of `limit`.
    pub fn with_time_limit(mut self, limit: Instant) -> Self {
        self.time_limit = Some(limit);
        let baseline = self.baseline.take().map(|it| it.with_time_limit(limit));
        self.with_baseline(baseline)
    }

    /// Whether half of the one timeout past the time limit is gone.
    pub fn is_half_overdue(&self) -> bool {
        (self.time_limit).is_some_and(|limit| limit.elapsed() > self.timeout / 2)
    }

    /// Whether the time limit has passed.
    pub(crate) fn is_late(&self) -> bool {
        self.time_limit.is_some_and(|limit| Instant::now() >= limit)
    }

    /// The toolchain for a run on a module of this many functions.
    pub(crate) fn allowing_for(&self, functions: usize) -> Self {
        let timeout = self.timeout.saturating_mul(1 + (functions / 100) as u32);
        Toolchain {
            timeout,
            time_limit: (self.time_limit)
                .map(|limit| limit.checked_sub(timeout - self.timeout).unwrap_or(limit)),
            ..self.clone()
        }
    }

    /// LLVM's major version.
    pub fn major(&self) -> u32 {
        self.major
    }

    /// A tool's name and version, such as `llc 22.1.8`.
    pub fn describe(&self, tool: Tool) -> String {
        format!("{tool} {}", self.version)
    }

    /// Where a tool is: `opt-22` beside `llc-22`.
    pub fn path(&self, tool: Tool) -> PathBuf {
        let program = &self.program;
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        match name.rsplit_once(&self.tool.to_string()) {
            _ if tool == self.tool => program.clone(),
            Some((before, after)) => program.with_file_name(format!("{before}{tool}{after}")),
            None => program.with_file_name(tool.to_string()),
        }
    }

    /// Runs a tool on `input` in an empty folder, and returns its standard output.
    pub fn run(
        &self,
        tool: Tool,
        arguments: &[impl AsRef<str>],
        input: &[u8],
    ) -> Result<String, ToolError> {
        Ok(self.outputs(tool, arguments, input)?.0)
    }

    /// The same, but returns its standard error, where the dumps of passes go.
    pub fn messages(
        &self,
        tool: Tool,
        arguments: &[impl AsRef<str>],
        input: &[u8],
    ) -> Result<String, ToolError> {
        Ok(self.outputs(tool, arguments, input)?.1)
    }

    fn outputs(
        &self,
        tool: Tool,
        arguments: &[impl AsRef<str>],
        input: &[u8],
    ) -> Result<(String, String), ToolError> {
        let program = self.path(tool);
        let cannot_run = |error: std::io::Error| ToolError::CannotRun {
            program: program.clone(),
            cause: error.to_string(),
        };
        let folder = tempfile::tempdir().map_err(|error| ToolError::NoFolder(error.to_string()))?;
        let mut command = Command::new(&program);
        command.args(arguments.iter().map(AsRef::as_ref));
        // Symbolising a crash's backtrace takes far longer than compiling.
        command
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .env("LLVM_DISABLE_CRASH_REPORT", "1");
        let seconds = self.timeout.as_secs();
        let overtime = self.time_limit.map(|limit| limit.elapsed());
        let timeout = self.timeout.saturating_sub(overtime.unwrap_or_default());
        if timeout.is_zero() {
            return Err(ToolError::OutOfTime(tool));
        }
        let Output {
            status,
            stdout,
            stderr,
        } = match process::run(command, folder.path(), input, timeout).map_err(cannot_run)? {
            Outcome::Exited(output) => output,
            // A run that had most of its time has hung.
            Outcome::TimedOut if timeout < self.timeout / 2 => {
                return Err(ToolError::OutOfTime(tool));
            }
            Outcome::TimedOut => return Err(ToolError::TimedOut { tool, seconds }),
            Outcome::Flooded => return Err(ToolError::Flooded(tool)),
        };
        let stderr = String::from_utf8_lossy(&stderr);
        // llc only warns of this, and then compiles for some other processor.
        if let Some((before, _)) = stderr.split_once(" is not a recognized processor") {
            let cpu = before
                .split_whitespace()
                .next_back()
                .unwrap_or_default()
                .to_owned();
            return Err(ToolError::UnknownProcessor {
                compiler: self.describe(tool),
                cpu,
            });
        }
        if !status.success() {
            let message = cause(&stderr).unwrap_or_else(|| status.to_string());
            return Err(match ARGUMENT_MARKS.iter().any(|it| message.contains(it)) {
                true => ToolError::BadArguments { tool, message },
                false => ToolError::Failed {
                    tool,
                    message,
                    function: function_named(&stderr),
                },
            });
        }
        Ok((
            String::from_utf8_lossy(&stdout).into_owned(),
            stderr.into_owned(),
        ))
    }
}

/// The line of a tool's messages that says what went wrong.
fn cause(stderr: &str) -> Option<String> {
    let marks = ["LLVM ERROR", "error:", "Assertion", "UNREACHABLE"];
    let is_marked = |line: &&str| {
        marks
            .iter()
            .chain(&ARGUMENT_MARKS)
            .any(|it| line.contains(it))
    };
    let lines = || stderr.lines().map(str::trim);
    let marked = lines().find(is_marked);
    let crash = || {
        let pass = lines().rfind(|line| line.contains("Running pass"))?;
        Some(format!(
            "{CRASHED}{}",
            pass.split_once('\t').map_or(pass, |(_, pass)| pass)
        ))
    };
    let first = || {
        lines()
            .find(|line| !line.is_empty() && !line.starts_with("PLEASE"))
            .map(str::to_owned)
    };
    let mut line = marked.map(str::to_owned).or_else(crash).or_else(first)?;
    // The verifier has said what is broken before it gives up.
    if line.contains("Broken function found") {
        line = format!(
            "{line} {}",
            first().filter(|first| *first != line).unwrap_or_default()
        );
    }
    Some(line.chars().take(LONGEST_MESSAGE).collect())
}

/// The function in a crash's backtrace, or in a diagnostic of either instruction selector.
fn function_named(stderr: &str) -> Option<String> {
    let marks = [
        "on function '@",
        "on function \"",
        "n function: ",
        "in function ",
    ];
    let (_, rest) = marks.iter().find_map(|mark| stderr.split_once(mark))?;
    let name = rest.split(['\'', '"', ')', ' ', '\n']).next()?;
    Some(name.to_owned())
}
