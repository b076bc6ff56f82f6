mod answer;
mod interesting;
mod regression;
mod report;
mod search;
mod table;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use negzero_campaign::store::{self, Entry, Evidence, Finding, Run, Writer};
use negzero_campaign::triage::{Answer, ConfirmError, Trace, confirm, parse_arguments};
use negzero_check::{Check, Compiler, Input, Settings, Verdict, Witness};
use negzero_prove::{Allowed, ReplayError};
use serde_json::{Value, json};

use crate::known::{Known, KnownOptions};
use crate::options::{CodeOptions, Format, ProverOptions};
use crate::text::shell;
use crate::{Status, markdown, text};
use answer::Answered;
pub use interesting::Interesting;
use report::Report;
use search::{Bug, Search, Sliced};

const EXAMPLES: &str = "\
Examples:
  negzero triage kernel.ll --mcpu gfx1100 --llc llc-22 --out bug
  negzero triage a.ll --mcpu gfx900 --llc llc-22 --args 0,1.5 --observed -0 --out bug
  negzero triage a.ll --mcpu fiji,gfx900 --llc llc-16 --llc llc-19 --llc llc-22 --out bug";

/// Confirm a miscompile, reduce it, explain it, and name the pass
///
/// It writes reduced.ll, report.md and a lit test. --llc may be repeated, to compare versions.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Triage {
    /// LLVM IR or bitcode; `-` is standard input
    file: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The reported input: bits, decimals, hex floats, nan, inf or -0; a vector as <a,b> [default: one is searched for]
    #[arg(long, value_name = "VALUE,..", allow_hyphen_values = true)]
    args: Option<String>,
    /// The result that was reported for that input
    #[arg(
        long,
        value_name = "VALUE",
        allow_hyphen_values = true,
        requires = "args"
    )]
    observed: Option<String>,
    /// Look at this function only
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with status 3 unless every function is proved or bounded
    #[arg(long, conflicts_with = "args")]
    strict: bool,
    #[command(flatten)]
    code: CodeOptions,
    #[command(flatten)]
    known: KnownOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

/// What has been said of the user's functions so far.
#[derive(Default)]
struct Progress {
    paragraphs: Vec<String>,
    answers: Vec<Answered>,
    has_checked: bool,
    has_doubt: bool,
    /// A failure that cannot be reduced, because there is no IR for it.
    has_bare_failure: bool,
}

/// What is written for each bug.
const FILES: [&str; 5] = [
    "reduced.ll",
    "report.md",
    "interesting.sh",
    "lit/regression.ll",
    "lit/lit.cfg.py",
];

/// Where a bug's file goes: the first bug's at the top of the folder.
fn place(number: usize, name: &str) -> String {
    if number == 1 {
        name.to_owned()
    } else {
        format!("{number}/{name}")
    }
}

impl Triage {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let compilers = self.code.compilers(&self.prover)?;
        let flags = self.code.llc_arguments.flags()?;
        let input = CodeOptions::input(&compilers[0], &self.file)?;
        let (mut search, mut progress) = (Search::new(&input, &settings), Progress::default());
        let mut run = Run::new("triage");
        self.remove_earlier_bugs()?;
        let (folder, _) = Writer::open(&self.out, run.clone())?;

        // Other versions only fill in the table, unless no earlier one shows the bug.
        let mut failures = Vec::new();
        for compiler in &compilers {
            if !search.bugs.is_empty() {
                break;
            }
            match self.code.checks_of(compiler, &input, &flags) {
                Ok(checks) => {
                    for check in self.wanted(checks)? {
                        self.examine(compiler, &check, &settings, &mut search, &mut progress)?;
                    }
                }
                Err(error) => failures.push(error),
            }
        }
        if failures.len() == compilers.len() {
            return Err(failures.swap_remove(0));
        }
        failures.iter().for_each(|error| text::complain(error));

        let blamed = search
            .bugs
            .first()
            .map_or(&compilers[0], |bug| &bug.setup.compiler);
        let mut known = self.known.open(Some(blamed), &settings)?;
        let mut has_new = progress.has_bare_failure;
        for (number, bug) in (1..).zip(&search.bugs) {
            let listed = known
                .as_mut()
                .and_then(|known| known.name_of(&bug.setup, &bug.reduced, &bug.diagnosis.cause));
            has_new |= listed.is_none();
            let report = self.report(bug, &compilers, &input, &settings)?;
            let answer = progress.answers.iter().find(|it| it.origin == bug.origin);
            self.publish(&folder, number, report, listed, answer)?;
        }
        if search.bugs.is_empty() {
            self.publish_nothing(&folder, &progress)?;
        }
        (run.known, run.finished) = (known.iter().flat_map(Known::bugs).collect(), true);
        folder.save(&run)?;
        known.iter().try_for_each(Known::finish)?;
        Ok(match progress {
            _ if has_new => Status::Wrong,
            Progress {
                has_checked: false, ..
            } => Status::Undecided,
            Progress {
                has_doubt: true, ..
            } if self.strict => Status::Undecided,
            _ => Status::Passed,
        })
    }

    /// An earlier run's files must not pass for this one's. The input may be one of them, and stays.
    fn remove_earlier_bugs(&self) -> Result<()> {
        let earlier = store::read(&self.out)
            .ok()
            .filter(|it| it.run.command == "triage");
        let input = self.file.canonicalize().ok();
        for number in 1..=earlier.map_or(0, |it| it.entries.len()) {
            let paths = FILES.map(|name| self.out.join(place(number, name)));
            for path in paths
                .iter()
                .filter(|it| it.exists() && it.canonicalize().ok() != input)
            {
                fs::remove_file(path)
                    .with_context(|| format!("cannot replace {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn wanted(&self, mut checks: Vec<Check>) -> Result<Vec<Check>> {
        let wanted = crate::options::keep_function(&mut checks, self.function.as_deref());
        let file = self.file.display();
        let first = checks.first().with_context(|| {
            format!(
                "{file} defines no function {}",
                wanted.unwrap_or("to triage")
            )
        })?;
        let is_one = checks
            .iter()
            .all(|check| check.origin.function == first.origin.function);
        ensure!(
            is_one || self.args.is_none(),
            "{file} defines several functions; say with --function which one --args is for"
        );
        Ok(checks)
    }

    fn say(&self, progress: &mut Progress, paragraph: String) -> Result<()> {
        if self.format == Format::Text {
            writeln!(io::stdout(), "{paragraph}")?;
        }
        progress.paragraphs.push(paragraph);
        Ok(())
    }

    /// Runs the reported input, or else looks for one, and follows up what comes of it.
    fn examine(
        &self,
        compiler: &Compiler,
        check: &Check,
        settings: &Settings,
        search: &mut Search,
        progress: &mut Progress,
    ) -> Result<()> {
        let mut witness = None;
        if let (Some(args), Some(sides)) = (&self.args, check.sides()) {
            let args = parse_arguments(&sides.function, args).context("--args")?;
            match confirm(
                sides,
                &Witness {
                    args,
                    ..Witness::default()
                },
                self.observed.as_deref(),
                settings,
            ) {
                Ok(confirmation) => {
                    let replay = &confirmation.replay;
                    witness = (replay.allowed == Allowed::No).then(|| replay.witness.clone());
                    progress.has_checked |= !matches!(confirmation.answer, Answer::Undecided(_));
                    progress.has_bare_failure |=
                        witness.is_none() && confirmation.answer == Answer::Reproduced;
                    let answered = Answered {
                        origin: check.origin.clone(),
                        confirmation,
                    };
                    self.say(progress, answered.text())?;
                    progress.answers.push(answered);
                    if witness.is_none() {
                        return Ok(());
                    }
                }
                Err(ConfirmError::Replay(ReplayError::Unsupported(_))) => {}
                Err(ConfirmError::Replay(error)) => bail!("--args: {error}"),
                Err(error) => bail!("--observed: {error}"),
            }
        }
        let record = check.decide_from(witness.as_ref(), settings);
        if witness.is_none() {
            let mut lines = Vec::from_iter(record.reason.clone());
            lines.extend(
                self.args
                    .as_ref()
                    .map(|_| "the reported input cannot be run".to_owned()),
            );
            let heading = format!(
                "{}: {}, with {}",
                record.verdict,
                text::origin(&check.origin),
                compiler.name()
            );
            self.say(progress, text::block(&heading, &lines))?;
        }
        progress.has_checked |= record.verdict != Verdict::Unsupported;
        progress.has_doubt |= !record.verdict.is_right() && !record.verdict.is_wrong();
        progress.has_bare_failure |= record.verdict.is_wrong() && search.function(check).is_none();
        if let Some(Sliced {
            checked,
            wrong,
            unsupported,
        }) = search.follow(compiler, check, &record)?
        {
            progress.has_checked |= wrong > 0;
            let checked = text::count(checked, "float slice");
            self.say(progress, format!("    {checked} checked, {wrong} wrong, {unsupported} more unsupported; slices prove nothing about the whole"))?;
        }
        Ok(())
    }

    fn report<'b>(
        &self,
        bug: &'b Bug,
        compilers: &[Compiler],
        input: &Input,
        settings: &Settings,
    ) -> Result<Report<'b>> {
        let alone = bug.setup.retry(&bug.reduced, settings).ok();
        // Given code, and a bug that needs the rest of its file, are shown as they were found.
        let (check, record) = match alone.filter(|(_, record)| record.verdict.is_wrong()) {
            Some(found) => found,
            None => {
                let checks =
                    bug.setup
                        .compiler
                        .checks(input, Some(&bug.setup.cpu), &bug.setup.flags)?;
                let check = checks
                    .into_iter()
                    .find(|check| check.origin.function == bug.origin.function);
                let check = check.context("the function is no longer in its file")?;
                let record =
                    check.decide_from(bug.reduced.replay().map(|replay| &replay.witness), settings);
                (check, record)
            }
        };
        let sides = check.sides().cloned();
        Ok(Report {
            trace: sides
                .as_ref()
                .zip(record.replay.as_ref())
                .and_then(|(sides, replay)| Trace::new(sides, replay)),
            table: table::cells(
                compilers,
                &self.code.mcpu,
                &bug.setup,
                &bug.reduced,
                settings,
            ),
            bug,
            record,
            sides,
        })
    }

    /// Writes a bug's files, and prints it.
    fn publish(
        &self,
        folder: &Writer,
        number: usize,
        mut report: Report,
        listed: Option<String>,
        answer: Option<&Answered>,
    ) -> Result<()> {
        let bug = report.bug;
        let path = |name: &str| place(number, name);
        let origin = &mut report.record.origin;
        (origin.file, origin.line) = (path("reduced.ll"), None);
        let reproducer = bug
            .setup
            .reproducer("reduced.ll", &report.record, &bug.reduced.function);
        let mut files = vec![("reduced.ll", reproducer), ("report.md", report.markdown())];
        if let Compiler::Llc(toolchain) = &bug.setup.compiler {
            files.extend(regression::files(bug, toolchain)?);
        }
        files.extend(regression::interestingness(bug)?.map(|script| ("interesting.sh", script)));
        for (name, text) in &files {
            folder.put(&path(name), text)?;
            if name.ends_with(".sh") {
                fs::set_permissions(self.out.join(path(name)), Permissions::from_mode(0o755))?;
            }
        }
        let mut entry = Entry {
            evidence: Some(Evidence::new(report.sides.as_ref(), &report.record)),
            record: report.record.clone(),
            finding: Some(Finding {
                cause: bug.diagnosis.cause.to_string(),
                reproducer: bug.reduced.function.to_string(),
                command: bug.setup.command(&path("reduced.ll")),
                case: None,
            }),
        };
        folder.append(&entry)?;
        entry.evidence = None;

        let output = match self.format {
            Format::Text => {
                let mut lines = report.text();
                lines.extend(listed.map(|name| format!("known: {name}")));
                let written = self.out.join(path("report.md"));
                lines.extend([
                    String::new(),
                    format!("wrote {} and the files beside it", written.display()),
                ]);
                format!(
                    "\n{}",
                    text::block(&format!("bug {number}: {}", bug.diagnosis.cause), &lines)
                )
            }
            Format::Json => {
                let more = json!({
                    "source": bug.origin,
                    "slice": bug.is_slice,
                    "instructions": negzero_campaign::triage::size(&bug.reduced.function),
                    "passes": bug.diagnosis.blame.passes(),
                    "parts_at": report.trace.and_then(|trace| trace.parting),
                    "table": report.table,
                    "known": listed,
                });
                joined(
                    [json!(entry), more]
                        .into_iter()
                        .chain(answer.map(Answered::json)),
                )
                .to_string()
            }
        };
        Ok(writeln!(io::stdout(), "{output}")?)
    }

    /// With no bug there is still an answer to give to whoever reported one.
    fn publish_nothing(&self, folder: &Writer, progress: &Progress) -> Result<()> {
        let said = markdown::fenced("text", progress.paragraphs.iter().flat_map(|it| it.lines()));
        let file = markdown::code(&self.file.to_string_lossy());
        folder.put(
            "report.md",
            &format!("# Nothing to reduce in {file}\n\n{said}\n"),
        )?;
        for answered in progress
            .answers
            .iter()
            .filter(|_| self.format == Format::Json)
        {
            let object = joined([
                json!({"schema": 1}),
                json!(answered.origin),
                answered.json(),
            ]);
            writeln!(io::stdout(), "{object}")?;
        }
        Ok(())
    }
}

/// One object with the fields of all of these.
fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let fields = objects
        .into_iter()
        .filter_map(|value| value.as_object().cloned());
    Value::Object(fields.flatten().collect())
}
