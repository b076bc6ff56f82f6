//! A campaign: generate cases, validate their code, and report each bug once.
//!
//! Jobs work on whole batches. One thread takes their outcomes in the order of the batches, and
//! is the only one that writes. So the folder is the same for any number of jobs, and one number
//! says where to resume.

mod backoff;
mod job;
mod originals;
mod schedule;
mod tally;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use negzero_check::{Compiler, Flags, Prover, Settings};
use negzero_ir::{Function, print_module};
use negzero_llvm::Tool;
use negzero_triage::known;

use crate::configurations::configurations;
use crate::generate::Weights;
use crate::store::{
    Campaign, Entry, KnownBug, Limit, Plan, Results, Run, Shard, StoreError, Writer,
};
use job::{Jobs, Outcome};

pub(crate) use schedule::rank;

/// How much work a kill may cost. It never costs a finding.
const CHECKPOINT: Duration = Duration::from_secs(2);

/// The most cases that are kept although they did not fail again.
const MOST_UNCONFIRMED: u64 = 100;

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
    /// Listed bugs, to be stored with the results.
    pub known: Vec<KnownBug>,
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
            known: Vec::new(),
            settings,
            jobs: NonZeroUsize::MIN,
        }
    }

    /// The size and the age of the tool, which tell a rebuilt one from the last of the same version.
    fn build(&self) -> Option<String> {
        let name = match &self.compiler {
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

    fn plan(&self) -> Result<Plan, Error> {
        let originals = (!self.originals.is_empty()).then(|| {
            let mut hasher = DefaultHasher::new();
            print_module(&self.originals).hash(&mut hasher);
            format!("{:016x}", hasher.finish())
        });
        Ok(Plan {
            negzero: env!("CARGO_PKG_VERSION").to_owned(),
            compiler: self.compiler.name(),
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
    (run.known, run.campaign) = (options.known.clone(), Some(campaign));
    let (writer, results) = Writer::open(&options.out, run)?;
    let mut ledger = Ledger {
        writer,
        results,
        saved: Instant::now(),
    };
    let (start, before) = (Instant::now(), ledger.campaign().clone());
    let seconds = || before.seconds + start.elapsed().as_secs_f64();
    let is_late = || matches!(plan.limit, Limit::Seconds(limit) if seconds() >= limit as f64);
    let jobs = Jobs::new(options, &plan, &originals, &is_late);
    if before.batches > 0 {
        observe(Event::Resuming(&before))?;
    }
    for entry in &ledger.results.entries {
        jobs.hold(entry);
        observe(Event::Found(entry))?;
    }
    let batches = schedule::batches(&plan, options.shard)
        .skip(before.batches as usize)
        .take_while(|_| !is_late());
    let take = |outcome: Option<Result<Outcome, negzero_check::Error>>| {
        if let Some(outcome) = outcome {
            ledger.enter(outcome?, |entry| {
                jobs.hold(entry);
                observe(Event::Found(entry))
            })?;
        }
        ledger.campaign().seconds = seconds();
        if ledger.saved.elapsed() >= CHECKPOINT {
            ledger.save()?;
        }
        Ok::<(), Error>(observe(Event::Progress(ledger.campaign()))?)
    };
    schedule::in_order(batches, options.jobs.get(), |batch| jobs.work(batch), take)?;
    let weights = plan
        .weights
        .steered(&ledger.campaign().statistics.generated);
    ledger.writer.put_json("weights.json", &weights)?;
    ledger
        .writer
        .put_json("known.json", &as_known(&ledger.results.entries))?;
    ledger.results.run.finished = true;
    ledger.save()?;
    Ok(ledger.results)
}

/// The findings as a list for `--known`.
fn as_known(entries: &[Entry]) -> known::List {
    let bug = |Entry {
                   record, finding, ..
               }: &Entry| {
        let finding = finding.as_ref()?;
        Some(known::Entry::of_finding(finding, record))
    };
    let mut list = known::List::default();
    list.bugs.extend(entries.iter().filter_map(bug));
    list
}

/// The folder, and what it is to hold.
struct Ledger {
    writer: Writer,
    results: Results,
    saved: Instant,
}

impl Ledger {
    fn campaign(&mut self) -> &mut Campaign {
        self.results
            .run
            .campaign
            .as_mut()
            .expect("the run is a campaign")
    }

    fn save(&mut self) -> Result<(), StoreError> {
        self.saved = Instant::now();
        self.writer.save(&self.results.run)
    }

    /// Stores and reports a batch's new findings, and counts its cases.
    fn enter(
        &mut self,
        outcome: Outcome,
        mut report: impl FnMut(&Entry) -> io::Result<()>,
    ) -> Result<(), Error> {
        for (entry, text) in outcome.findings {
            let cause = |entry: &Entry| entry.finding.as_ref().map(|finding| finding.cause.clone());
            if self
                .results
                .entries
                .iter()
                .all(|held| cause(held) != cause(&entry))
            {
                self.writer.put(&entry.record.origin.file, &text)?;
                self.writer.append(&entry)?;
                report(&entry)?;
                self.results.entries.push(entry);
            }
        }
        if self.campaign().statistics.unconfirmed < MOST_UNCONFIRMED {
            for (file, text) in &outcome.unconfirmed {
                self.writer.put(file, text)?;
            }
        }
        let campaign = self.campaign();
        campaign.batches += 1;
        campaign.statistics.merge(&outcome.statistics);
        for summary in outcome.summaries {
            summary.add_to(&mut campaign.statistics);
        }
        Ok(())
    }
}
