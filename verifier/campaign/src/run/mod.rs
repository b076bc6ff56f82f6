//! A campaign: generate cases, validate their code, and report each bug once.
//!
//! Jobs work on whole batches. One thread takes their outcomes in the order of the batches, and
//! is the only one that writes. So the folder is the same for any number of jobs, and one number
//! says where to resume.

mod backoff;
mod evolution;
mod job;
mod ledger;
mod originals;
mod schedule;
mod tally;
mod trace;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use negzero_check::{Assumed, Compiler, Flags, Prover, Settings};
use negzero_ir::{Function, print_module};
use negzero_llvm::Tool;
use negzero_triage::known::{List, Matcher};

use crate::configurations::configurations;
use crate::corpus::StoredCase;
use crate::generate::Weights;
use crate::store::{Campaign, Entry, KnownBug, Limit, Plan, Results, Run, Shard, StoreError};
use evolution::Evolution;
use job::{Jobs, Outcome};
use ledger::Ledger;

pub(crate) use schedule::rank;

/// What a campaign is to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The built-in compiler, an `llc` or an `opt`.
    pub compiler: Compiler,
    /// The result folder.
    pub out: PathBuf,
    /// When to stop.
    pub limit: Limit,
    /// The processors; if there are none, one of each generation that the compiler knows.
    pub cpus: Vec<String>,
    /// Arguments of `llc`. A selector or level that they name is the only one used.
    pub flags: Flags,
    /// For `opt`, the values of `-passes`. If there are none, and `flags` name none, a default list.
    pub pipelines: Vec<String>,
    /// With a case's number and the weights, it decides the case.
    pub seed: u64,
    /// The part of the cases to run.
    pub shard: Shard,
    /// How often the generator draws each row of its table.
    pub weights: Weights,
    /// Functions of which some cases are mutants.
    pub originals: Vec<Function>,
    /// Whether cases on which the compiler did something new are kept, and others made from them.
    pub has_feedback: bool,
    /// With feedback, the cases that earlier runs kept.
    pub corpus: Vec<StoredCase>,
    /// Bugs to be stored with the results. Any finding with the cause of one counts as known, so
    /// prefer `list`.
    pub known: Vec<KnownBug>,
    /// Known bugs. A failure that they explain is not new.
    pub list: Option<List>,
    /// Whether their reproducers are run at the end even if no case has failed.
    pub rechecks: bool,
    /// Whether NaNs are held to the payloads that the LangRef lists.
    pub limits_nan_payloads: bool,
    /// The disputed facts that are taken as settled.
    pub assumed: Vec<Assumed>,
    /// How each case is decided.
    pub settings: Settings,
    /// The number of threads.
    pub jobs: NonZeroUsize,
}

impl Options {
    /// A whole campaign with seed 0, on one thread.
    pub fn new(compiler: Compiler, out: impl Into<PathBuf>, limit: Limit) -> Self {
        let mut settings = Settings::default();
        settings.prover = Prover::Screen;
        Options {
            compiler,
            out: out.into(),
            limit,
            cpus: Vec::new(),
            flags: Flags::default(),
            pipelines: Vec::new(),
            seed: 0,
            shard: Shard::WHOLE,
            weights: Weights::default(),
            originals: Vec::new(),
            has_feedback: false,
            corpus: Vec::new(),
            known: Vec::new(),
            list: None,
            rechecks: false,
            limits_nan_payloads: false,
            assumed: Vec::new(),
            settings,
            jobs: NonZeroUsize::MIN,
        }
    }

    /// The size and the age of the tool, which tell a rebuilt one from the last of the same version.
    fn build(&self) -> Option<String> {
        let compilers = [self.compiler.clone()]
            .into_iter()
            .chain(self.compiler.baseline());
        let builds = compilers
            .map(|it| Self::build_of(&it))
            .collect::<Option<Vec<_>>>()?;
        Some(builds.join(", against "))
    }

    fn build_of(compiler: &Compiler) -> Option<String> {
        let name = match compiler {
            Compiler::Llc(toolchain) => toolchain.path(Tool::Llc),
            Compiler::Opt(toolchain) => toolchain.path(Tool::Opt),
            _ => return None,
        };
        let path = std::env::var_os("PATH").filter(|_| name.parent() == Some("".as_ref()));
        let on_path = path
            .iter()
            .flat_map(std::env::split_paths)
            .map(|it| it.join(&name));
        let file = on_path
            .chain([name.clone()])
            .find_map(|it| it.metadata().ok())?;
        Some(format!(
            "{} bytes, modified at {}",
            file.size(),
            file.mtime()
        ))
    }

    /// The same options, with tools that stop within one timeout of the time limit. `spent` seconds
    /// of it were used before `start`.
    fn ending_in_time(&self, start: Instant, spent: f64) -> Options {
        let mut options = self.clone();
        if let (Limit::Seconds(limit), Compiler::Llc(tools) | Compiler::Opt(tools)) =
            (self.limit, &mut options.compiler)
            && let Ok(left) = Duration::try_from_secs_f64((limit as f64 - spent).max(0.0))
            && let Some(end) = start.checked_add(left)
        {
            *tools = tools.clone().with_time_limit(end);
        }
        options
    }

    fn plan(&self) -> Result<Plan, Error> {
        let originals = (!self.originals.is_empty()).then(|| {
            let mut hasher = DefaultHasher::new();
            print_module(&self.originals).hash(&mut hasher);
            format!("{:016x}", hasher.finish())
        });
        let mut compiler = self.compiler.name();
        if let Some(baseline) = self.compiler.baseline() {
            compiler += &format!(" against {}", baseline.name());
        }
        if self.limits_nan_payloads {
            compiler += ", held to NaN payloads";
        }
        for assumed in &self.assumed {
            compiler += &format!(", assuming {assumed}");
        }
        Ok(Plan {
            negzero: env!("CARGO_PKG_VERSION").to_owned(),
            compiler,
            seed: self.seed,
            limit: self.limit,
            configurations: configurations(
                &self.compiler,
                &self.cpus,
                &self.pipelines,
                &self.flags,
            )?,
            weights: match self.compiler {
                Compiler::Opt(_) => self.weights.clone().with_rows_for_opt(),
                _ => self.weights.clone(),
            },
            originals,
        })
    }
}

/// What a campaign tells its caller.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Before the first case: how many of the originals can be mutated.
    Mutating { usable: usize },
    /// Before the first case: how far an earlier start came.
    Resuming(&'a Campaign),
    /// A finding that is safely stored. Those of an earlier start come first.
    Found(&'a Entry),
    /// How far it has come; several times a second.
    Progress(&'a Campaign),
}

/// Why a campaign stopped early. Its folder stays valid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Check(#[from] negzero_check::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Nothing would be mutated.
    #[error(
        "none of the functions to mutate computes a value, is taken by this compiler, and can be checked"
    )]
    NoOriginals,
    /// The observer failed.
    #[error(transparent)]
    Observer(#[from] io::Error),
}

/// Runs a campaign, or what is left of it, and gives what its folder then holds.
pub fn run(
    options: &Options,
    mut observe: impl FnMut(Event) -> io::Result<()>,
) -> Result<Results, Error> {
    let plan = options.plan()?;
    let originals = originals::usable(options, &plan)?;
    if !options.originals.is_empty() {
        if originals.is_empty() {
            return Err(Error::NoOriginals);
        }
        observe(Event::Mutating {
            usable: originals.len(),
        })?;
    }
    let (mut run, mut campaign) = (Run::new("fuzz"), Campaign::new(plan.clone(), options.shard));
    campaign.build = options.build();
    campaign.corpus = evolution::digest(&options.corpus).filter(|_| options.has_feedback);
    (run.known, run.campaign) = (options.known.clone(), Some(campaign));
    let mut ledger = Ledger::open(options, run)?;
    let (start, before) = (Instant::now(), ledger.campaign().clone());
    let seconds = || before.seconds + start.elapsed().as_secs_f64();
    let is_late = || matches!(plan.limit, Limit::Seconds(limit) if seconds() >= limit as f64);
    let options = &options.ending_in_time(start, before.seconds);
    ledger.resume_list(options);
    let matcher = |list| Matcher::new(list, false, Some(&options.compiler), &options.settings);
    let known = options.list.clone().map(matcher);
    let known_bugs = || {
        [
            options.known.clone(),
            known.iter().flat_map(Matcher::bugs).collect(),
        ]
        .concat()
    };
    let evolution = options.has_feedback.then(|| Evolution::new(options, &plan));
    if let Some(evolution) = &evolution {
        evolution.begin(&ledger.writer, before.batches > 0)?;
    }
    let jobs = Jobs::new(
        options,
        &plan,
        &originals,
        evolution.as_ref(),
        known.as_ref(),
        &is_late,
    );
    if before.batches > 0 {
        observe(Event::Resuming(&before))?;
    }
    for entry in &ledger.results.entries {
        jobs.tracer.hold(entry);
        observe(Event::Found(entry))?;
    }
    let batches = schedule::batches(&plan, options.shard)
        .skip(before.batches as usize)
        .take_while(|_| !is_late());
    let take = |outcome: Option<Result<Outcome, negzero_check::Error>>| {
        if let Some(outcome) = outcome {
            let mut outcome = outcome?;
            if let Some(evolution) = &evolution {
                for candidate in outcome.candidates.drain(..) {
                    evolution.select(candidate, &ledger.writer, &mut outcome.traced.statistics)?;
                }
            }
            ledger.enter(outcome, |entry| {
                jobs.tracer.hold(entry);
                observe(Event::Found(entry))
            })?;
        }
        ledger.campaign().seconds = seconds();
        if ledger.is_due() {
            ledger.results.run.known = known_bugs();
            ledger.save()?;
        }
        Ok::<(), Error>(observe(Event::Progress(ledger.campaign()))?)
    };
    schedule::in_order(batches, options.jobs.get(), |batch| jobs.work(batch), take)?;
    let weights = plan
        .weights
        .steered(&ledger.campaign().statistics.generated);
    ledger.writer.put_json("weights.json", &weights)?;
    let has_met_failure = ledger
        .results
        .entries
        .iter()
        .any(|it| it.record.verdict.is_wrong());
    if let Some(known) = &known
        && (has_met_failure || options.rechecks)
    {
        known.recheck();
    }
    ledger.results.run.known = known_bugs();
    ledger.results.run.finished = true;
    ledger.save()?;
    Ok(ledger.results)
}
