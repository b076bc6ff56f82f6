mod progress;
mod summary;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use negzero_campaign::corpus::{self, StoredCase};
use negzero_campaign::generate::Weights;
use negzero_campaign::run::{self, Event, Options};
use negzero_campaign::store::{Entry, Limit, Shard};
use negzero_check::{Change, Compiler, Input, Prover, Record, Verdict};
use negzero_ir::Function;
use negzero_triage::known::List;

use crate::known::is_free_to_recheck;
use crate::options::{Baseline, CodeOptions, Format, OutputOptions, ProverOptions};
use crate::{Status, text};
use progress::Progress;
use summary::summary;

const EXAMPLES: &str = "\
Examples:
  negzero fuzz --out run --llc build/bin/llc --baseline llc-22 --time 600
  negzero fuzz --out tuesday --llc llc-22 --time 600 --corpus monday
  negzero fuzz --out run --opt opt-22 --passes instcombine --passes sroa,gvn
  negzero fuzz --out run --inject drop-neg --mcpu gfx900 --cases 500
  negzero fuzz --out shard-0 --llc llc-22 --cases 1000000 --shard 0/4 --known known.json

The same command resumes a campaign that was stopped.";

/// The seconds that a campaign lasts if no limit is given.
const DEFAULT_TIME: u64 = 60;

/// Generate functions, validate their code, and report each bug once
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |arg| arg.required(true).help("The result folder")))]
#[command(mut_arg("functions", |arg| arg.requires("mutate").help("Mutate only this function; may be repeated")))]
#[command(mut_arg("asm", |arg| arg.hide(true)), mut_arg("llvm", |arg| arg.hide(true)))]
#[command(mut_arg("github", |arg| arg.hide(true)), mut_arg("cache", |arg| arg.hide(true)))]
pub struct Fuzz {
    /// Stop after this many cases, in all shards together
    #[arg(long, value_name = "N", conflicts_with = "time")]
    cases: Option<u64>,
    /// Stop after this long [default: 60]
    #[arg(long, value_name = "SECONDS")]
    time: Option<u64>,
    /// The same seed gives the same cases
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run one of N parts of the campaign, with I from 0
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// The generator's weights, such as the weights.json of an earlier run
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Make half of the cases by mutating the functions in these files
    #[arg(long, value_name = "FILE.ll", num_args = 1..)]
    mutate: Vec<PathBuf>,
    /// Start from the cases that earlier runs kept: their result folders, or any corpus
    #[arg(long, value_name = "DIR", num_args = 1.., requires = "llc", conflicts_with = "no_feedback")]
    corpus: Vec<PathBuf>,
    /// Make every case afresh, and keep no corpus
    #[arg(long)]
    no_feedback: bool,
    /// Bugs that do not fail the run, such as the known.json of an earlier run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Run every reproducer in that list even if no case fails, and report the bugs that are gone
    #[arg(long, requires = "known")]
    recheck: bool,
    /// Run this opt in place of a compiler, and check that its output refines its input
    #[arg(long, value_name = "PATH", conflicts_with_all = ["llc", "asm", "inject"])]
    opt: Option<PathBuf>,
    /// A pipeline of opt, such as sroa,gvn; may be repeated [default: -O1 to -O3, and short lists]
    #[arg(long, value_name = "PIPELINE", value_parser = NonEmptyStringValueParser::new())]
    passes: Vec<String>,
    #[command(flatten)]
    code: CodeOptions,
    #[command(flatten)]
    baseline: Baseline,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

impl Fuzz {
    pub fn run(self) -> Result<Status> {
        let options = self.options()?;
        let mut progress = Progress::new();
        let results = run::run(&options, |event| match event {
            Event::Progress(campaign) => progress.show(campaign),
            Event::Found(entry) => {
                progress.clear()?;
                writeln!(io::stdout(), "{}", self.finding(entry, &options)?)
            }
            Event::Mutating { usable } => {
                let given = text::count(options.originals.len(), "function");
                writeln!(io::stderr(), "mutating {usable} of {given}")
            }
            Event::Resuming(campaign) => {
                let done = text::count(campaign.statistics.cases() as usize, "case");
                writeln!(
                    io::stderr(),
                    "resuming after the {done} that the folder holds"
                )
            }
            _ => Ok(()),
        });
        progress.clear()?;
        let results = results.map_err(|error| match error {
            run::Error::Observer(error) => anyhow::Error::from(error),
            error => error.into(),
        })?;
        let campaign = results.run.campaign.context("the run is not a campaign")?;
        let statistics = &campaign.statistics;
        let count = |test: fn(&Record) -> bool| {
            results.entries.iter().filter(|it| test(&it.record)).count()
        };
        let (findings, new) = (
            count(|it| it.verdict.is_wrong()),
            count(Record::is_new_failure),
        );
        let summary = summary(
            &campaign,
            findings,
            self.known.as_ref().map(|_| new),
            &results.run.known,
        );
        match self.output.format {
            Format::Text => writeln!(io::stdout(), "{summary}")?,
            Format::Json => writeln!(io::stderr(), "{summary}")?,
        }
        let with = |verdict: Verdict| {
            statistics
                .verdicts
                .get(&verdict.to_string())
                .copied()
                .unwrap_or(0)
        };
        let (cases, right) = (
            statistics.cases(),
            with(Verdict::Proved) + with(Verdict::Bounded),
        );
        Ok(match new {
            1.. => Status::Wrong,
            0 if with(Verdict::Unsupported) == cases
                || self.output.strict && right + statistics.old < cases =>
            {
                Status::Undecided
            }
            0 => Status::Passed,
        })
    }

    fn options(&self) -> Result<Options> {
        let settings = self.prover.start()?;
        ensure!(
            self.opt.is_some() || self.passes.is_empty(),
            "--passes needs --opt"
        );
        let compiler = match &self.opt {
            Some(opt) => self.prover.opt(opt)?,
            None => self.code.compiler(&self.prover)?,
        };
        let compiler = self.baseline.of(compiler, &self.prover)?;
        ensure!(!self.output.github, "--github is for check, lit and refine");
        ensure!(
            self.output.cache.is_none(),
            "--cache is for check, lit and refine"
        );
        if matches!(compiler, Compiler::Assembly { .. }) {
            bail!("fuzz needs a compiler, and cannot take --asm");
        }
        let limit = self.cases.map_or(
            Limit::Seconds(self.time.unwrap_or(DEFAULT_TIME)),
            Limit::Cases,
        );
        let out = self.output.out.clone().context("--out is required")?;
        for (input, name) in [(&self.weights, "weights.json"), (&self.known, "known.json")] {
            let own = out.join(name).canonicalize().ok();
            ensure!(
                own.is_none() || own != input.as_ref().and_then(|path| path.canonicalize().ok()),
                "{} is an input, and this run would replace it; give another --out",
                out.join(name).display()
            );
        }
        let mut options = Options::new(compiler, out, limit);
        (options.seed, options.shard) = (self.seed, self.shard);
        (options.cpus, options.flags) = (self.code.mcpu.clone(), self.code.llc_arguments.flags()?);
        ensure!(
            self.passes.is_empty() || options.flags.value("passes").is_none(),
            "give the pipelines either with --passes or after `--`"
        );
        options.pipelines.clone_from(&self.passes);
        options.jobs = NonZeroUsize::new(rayon::current_num_threads()).unwrap_or(NonZeroUsize::MIN);
        options.originals = self.originals()?;
        options.has_feedback = matches!(options.compiler, Compiler::Llc(_)) && !self.no_feedback;
        options.corpus = self.corpus(&options.out)?;
        if let Some(path) = &self.weights {
            options.weights = weights(path).with_context(|| path.display().to_string())?;
        }
        if let Some(path) = &self.known {
            let list = List::load(path).with_context(|| path.display().to_string())?;
            options.list = Some(list);
            options.rechecks = self.recheck || is_free_to_recheck(&options.compiler);
        }
        options.limits_nan_payloads = self.output.nan_payloads;
        options.assumed.clone_from(&self.output.assume);
        options.settings = settings;
        // Proofs of right code take most of the time, and find nothing.
        if options.settings.prover == Prover::Auto && !self.output.strict {
            options.settings.prover = Prover::Screen;
        }
        Ok(options)
    }

    fn corpus(&self, out: &Path) -> Result<Vec<StoredCase>> {
        let (mut cases, out) = (Vec::new(), out.canonicalize().ok());
        for folder in &self.corpus {
            let named = || format!("--corpus: {}", folder.display());
            let own = folder.canonicalize().with_context(named)?;
            ensure!(
                out.iter()
                    .all(|out| own != *out && own != out.join(corpus::FOLDER)),
                "{} is an input, and this run would change it; give another --out",
                folder.display()
            );
            let contents = corpus::read(folder).with_context(named)?;
            if let [(first, cause), ..] = &contents.others[..] {
                let count = text::count(contents.others.len(), "file");
                text::warn(&format_args!(
                    "--corpus: passing over {count}, such as {}: {cause}",
                    first.display()
                ));
            }
            cases.extend(contents.cases);
        }
        Ok(cases)
    }

    /// The functions to mutate.
    fn originals(&self) -> Result<Vec<Function>> {
        let mut originals = Vec::new();
        for path in &self.mutate {
            let input = Input::read(path, None)?;
            let module = negzero_ir::parse_module(&input.text);
            let module = module.map_err(|error| anyhow::anyhow!("{}:{error}", input.name))?;
            let functions = module.functions.into_iter().flat_map(|it| it.function);
            originals
                .extend(functions.filter(|function| self.output.wants_function(&function.name)));
        }
        for name in &self.output.functions {
            let is_there = originals
                .iter()
                .any(|it| it.name == name.trim_start_matches('@'));
            ensure!(is_there, "--mutate: there is no supported function {name}");
        }
        ensure!(
            self.mutate.is_empty() || !originals.is_empty(),
            "--mutate: there is no supported function to mutate"
        );
        Ok(originals)
    }

    fn finding(&self, entry: &Entry, options: &Options) -> io::Result<String> {
        let mut entry = entry.clone();
        entry.locate(&options.out);
        let signature = entry.evidence.take().and_then(|it| it.signature);
        let Some(finding) = &entry.finding else {
            return Err(io::Error::other(
                "the result folder holds a record that is not a finding",
            ));
        };
        if self.output.format == Format::Json {
            let mut json = serde_json::to_value(&entry)?;
            json["known"] = entry.record.known.clone().into();
            return Ok(json.to_string());
        }
        if let Some(name) = &entry.record.known {
            return Ok(text::printable(&format!("{:<11} {name}", "known")));
        }
        if entry.record.change == Some(Change::Fixed) {
            let heading = format!("{:<11} {}", "fixed", finding.cause);
            return Ok(text::block(
                &heading,
                std::slice::from_ref(&finding.command),
            ));
        }
        let body = finding
            .reproducer
            .lines()
            .skip_while(|line| !line.starts_with("define"));
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with("declare");
        let mut lines: Vec<_> = body.filter(is_code).map(str::to_owned).collect();
        lines.extend(entry.record.reason.clone());
        lines.extend(entry.record.replay.iter().flat_map(text::replay));
        if let Some(signature) = signature {
            lines.extend(
                signature
                    .parting
                    .map(|opcode| format!("the sides part at {opcode}")),
            );
            let spared = signature.right_on.join(", ");
            lines.extend((!spared.is_empty()).then(|| format!("not on {spared}")));
        }
        lines.push(finding.command.clone());
        Ok(text::block(
            &format!("{:<11} {}", entry.record.verdict, finding.cause),
            &lines,
        ))
    }
}

fn weights(path: &Path) -> Result<Weights> {
    let weights: Weights = serde_json::from_str(&Input::read(path, None)?.text)?;
    let rows = Weights::default().with_rows_for_opt().0;
    match weights.0.keys().find(|name| !rows.contains_key(*name)) {
        Some(name) => {
            bail!("the generator has no row `{name}`; the weights.json of any run lists them")
        }
        None => Ok(weights),
    }
}
