mod answer;
mod interesting;
mod launch;
mod pass;
mod publish;
mod report;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use negzero_campaign::store::{Run, Writer};
use negzero_check::{Check, Compiler, Record, Settings, Verdict, Witness};
use negzero_prove::{Allowed, ReplayError};
use negzero_triage::{Answer, Assessment, ConfirmError, Search, Sliced, confirm, parse_arguments};

use crate::known::{Known, KnownOptions};
use crate::launch::LaunchOptions;
use crate::options::{CodeOptions, Format, ProverOptions, choose, is_one_function};
use crate::{Status, text};
use answer::Answered;
pub use interesting::Interesting;
pub use publish::assessment_json;
pub use report::{Comparison, Report};

const EXAMPLES: &str = "\
Examples:
  negzero triage kernel.ll --mcpu gfx1100 --llc llc-22 --out bug
  negzero triage a.ll --mcpu gfx900 --llc llc-22 --args 0,1.5 --observed -0 --out bug
  negzero triage a.ll --mcpu fiji,gfx900 --llc llc-16 --llc llc-19 --llc llc-22 --out bug
  negzero triage kernel.ll --llc llc-22 --launch launch.json --out bug";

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
    #[arg(
        long,
        value_name = "VALUE,..",
        allow_hyphen_values = true,
        conflicts_with = "launch"
    )]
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
    launch: LaunchOptions,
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
    failures: Vec<(Check, Record)>,
    has_doubt: bool,
    /// The records of launches, as JSON.
    launches: Vec<serde_json::Value>,
    /// Those that failed, each as a part of a report.
    failed_launches: Vec<String>,
    /// A failure that cannot be reduced, because there is no IR for it.
    has_bare_failure: bool,
}

impl Triage {
    pub fn run(mut self) -> Result<Status> {
        let settings = self.prover.start()?;
        (self.file, self.code) = self.code.for_file(&self.file)?;
        let compilers = self.code.compilers(&self.prover)?;
        let flags = self.code.llc_arguments.flags()?;
        let input = CodeOptions::input(&compilers[0], &self.file)?
            .ir_part()
            .into_owned();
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
            let listed = known.as_mut().and_then(|known| known.matcher.name_of(bug));
            has_new |= listed.is_none();
            let comparison = Comparison {
                compilers: &compilers,
                cpus: &self.code.mcpu,
                settings: &settings,
            };
            let assessment = Assessment::of(bug, &compilers, &settings, self.args.is_some());
            let report = Report::new(bug, assessment, &input, &comparison)?;
            let answer = progress.answers.iter().find(|it| it.origin == bug.origin);
            self.publish(&folder, number, report, listed, answer)?;
        }
        // One bug is reported for each cause, and a listed one may stand in front of a new one.
        for (check, record) in std::mem::take(&mut progress.failures) {
            if let Some(known) = known.as_mut().filter(|_| !has_new)
                && known.matcher.examine(&check, &record).1.is_none()
            {
                has_new = true;
                let place = text::origin(&check.origin);
                self.say(
                    &mut progress,
                    format!("{place} also fails in a way that no listed bug explains"),
                )?;
            }
        }
        if search.bugs.is_empty() {
            self.publish_nothing(&folder, &progress)?;
        }
        self.publish_launches(&folder, &progress, !search.bugs.is_empty())?;
        known.iter().try_for_each(Known::finish)?;
        (run.known, run.finished) = (
            known.iter().flat_map(|it| it.matcher.bugs()).collect(),
            true,
        );
        folder.save(&run)?;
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

    fn wanted(&self, checks: Vec<Check>) -> Result<Vec<Check>> {
        let checks = self
            .launch
            .apply(checks, self.function.as_deref(), &self.file)?;
        let checks = choose(checks, self.function.as_deref(), &self.file)?;
        ensure!(
            is_one_function(&checks) || self.args.is_none(),
            "{} defines several functions; say with --function which one --args is for",
            self.file.display()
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

    /// Runs the reported input, or else searches for one, and follows up what comes of it.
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
        let mut record = check.decide_from(witness.as_ref(), settings);
        if record.needs_launch() || check.launch().is_some() {
            self.tell_of_launch(check, &mut record, settings, progress)?;
        } else if witness.is_none() {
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
        if record.verdict.is_wrong() {
            progress.failures.push((check.clone(), record.clone()));
        }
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
}
