//! The work on one batch: generate, compile and decide its cases, and trace those that fail.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use negzero_check::{Compiler, Error, Input, Prover};
use negzero_ir::Function;
use negzero_triage::{Cause, Failure, diagnose, reduce, reproducer};

use super::Options;
use super::backoff::Backoff;
use super::schedule::Batch;
use super::tally::Summary;
use crate::configurations::generator;
use crate::generate::{Generator, Profile};
use crate::store::{Configuration, Entry, Evidence, Finding, Limit, Plan, Statistics};

/// The most reduced functions whose causes are remembered.
const MOST_REMEMBERED: usize = 4096;

/// Cases take turns at this many runs of sampled inputs, so that a witness which one run lacks is
/// met in a later case. It is prime, to be out of step with the configurations.
const SAMPLE_RUNS: u64 = 31;

/// A case of the built-in compiler gets this fraction of the inputs. It is so cheap to make that
/// more cases find more than more inputs do.
const CHEAP_CASE_SHARE: u64 = 4;

/// What came of a batch.
#[derive(Default)]
pub(super) struct Outcome {
    pub summaries: Vec<Summary>,
    /// Failures whose causes may be new, each with the text of its file.
    pub findings: Vec<(Entry, String)>,
    /// The names and texts of files for the cases that did not fail again.
    pub unconfirmed: Vec<(String, String)>,
    /// Its causes and its times.
    pub statistics: Statistics,
}

/// What all jobs share.
pub(super) struct Jobs<'a> {
    options: &'a Options,
    plan: &'a Plan,
    /// Whether the campaign's time is up.
    is_late: &'a (dyn Fn() -> bool + Sync),
    /// For each of the plan's configurations, its position in `generators`.
    generator_of: Vec<usize>,
    generators: Vec<Generator>,
    memory: Mutex<Memory>,
}

/// What the jobs have learnt, and use to save work.
#[derive(Default)]
struct Memory {
    /// The causes that have a finding in the folder.
    held: HashSet<String>,
    /// The cause of a reduced function, by configuration and text.
    diagnoses: HashMap<(String, String), Cause>,
    traced: BTreeSet<Cause>,
    backoff: Backoff,
}

impl<'a> Jobs<'a> {
    pub fn new(
        options: &'a Options,
        plan: &'a Plan,
        originals: &[Function],
        is_late: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        let mut profiles: Vec<Profile> = Vec::new();
        let position = |configuration: &Configuration| {
            let profile = configuration.profile(&options.compiler);
            profiles
                .iter()
                .position(|other| *other == profile)
                .unwrap_or_else(|| {
                    profiles.push(profile);
                    profiles.len() - 1
                })
        };
        let generator_of = plan.configurations.iter().map(position).collect();
        let with_originals = |profile| {
            generator(&options.compiler, profile, &plan.weights).with_originals(originals.to_vec())
        };
        let generators = profiles.into_iter().map(with_originals).collect();
        Jobs {
            options,
            plan,
            is_late,
            generator_of,
            generators,
            memory: Mutex::default(),
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the folder has this finding, so that no other is prepared for its cause.
    pub fn hold(&self, entry: &Entry) {
        let cause = entry.finding.as_ref().map(|finding| finding.cause.clone());
        self.memory().held.extend(cause);
    }

    pub fn work(&self, batch: Batch) -> Result<Outcome, Error> {
        let (start, mut outcome) = (Instant::now(), Outcome::default());
        let configuration = &self.plan.configurations[batch.configuration];
        let generator = &self.generators[self.generator_of[batch.configuration]];
        let cases: Vec<_> = batch
            .cases
            .iter()
            .map(|&number| generator.case(self.plan.seed, number))
            .collect();
        let functions: Vec<_> = cases.iter().map(|case| case.function.clone()).collect();
        let checks = configuration.compile(&self.options.compiler, &functions)?;
        let mut failures = Vec::new();
        for ((case, check), number) in cases.into_iter().zip(checks).zip(batch.cases) {
            let mut settings = self.options.settings.clone();
            let length = match self.options.compiler {
                Compiler::BuiltIn(_) => settings.samples.end / CHEAP_CASE_SHARE,
                _ => settings.samples.end,
            };
            let start = number % SAMPLE_RUNS * length;
            settings.samples = start..start + length;
            let record = check.decide(&settings);
            failures.extend(Failure::of(&case.function, &record).map(|failure| (number, failure)));
            outcome.summaries.push(Summary::new(case, &check, &record));
        }
        let checking = start.elapsed().as_secs_f64();
        for (number, failure) in failures {
            // With a number of cases all are reduced, so that the findings depend on neither
            // jobs nor shards.
            if let Limit::Cases(_) = self.plan.limit {
                self.trace(configuration, number, &failure, &mut outcome)?;
                continue;
            }
            let bucket = self.bucket(configuration, &failure);
            // Reducing a hang takes several timeouts, so once time is up, stop at one finding.
            let is_over = (self.is_late)() && !outcome.findings.is_empty();
            if is_over || !self.memory().backoff.admits(&bucket) {
                outcome.statistics.not_reduced += 1;
                continue;
            }
            let is_new = self.trace(configuration, number, &failure, &mut outcome)?;
            self.memory().backoff.learn(&bucket, is_new);
        }
        outcome.statistics.checking_seconds = checking;
        outcome.statistics.reducing_seconds = start.elapsed().as_secs_f64() - checking;
        Ok(outcome)
    }

    /// The bucket of an unreduced failure: a cause that may explain it, or else its processor,
    /// instruction selector and kind of mismatch.
    fn bucket(&self, configuration: &Configuration, failure: &Failure) -> String {
        let setup = configuration.setup(&self.options.compiler);
        let memory = self.memory();
        let explains = |cause: &&Cause| cause.may_explain(&setup, failure);
        let first = failure
            .replay()
            .and_then(|replay| replay.differences.first());
        let how = first.map(|first| (first.kind, first.expected.format));
        let (cpu, selector) = (&configuration.cpu, setup.flags.selector());
        (memory.traced.iter().find(explains))
            .map_or_else(|| format!("{cpu} {selector:?} {how:?}"), Cause::to_string)
    }

    /// Reduces a failure and counts it under its cause. If that is new, prepares a finding and
    /// says so.
    fn trace(
        &self,
        configuration: &Configuration,
        number: u64,
        failure: &Failure,
        outcome: &mut Outcome,
    ) -> Result<bool, Error> {
        let setup = configuration.setup(&self.options.compiler);
        let reduced = reduce(&setup, failure);
        let key = (configuration.to_string(), reduced.function.to_string());
        let remembered = self.memory().diagnoses.get(&key).cloned();
        let cause = remembered.unwrap_or_else(|| diagnose(&setup, &reduced).cause);
        let name = cause.to_string();
        if !self.memory().held.contains(&name) && !outcome.statistics.causes.contains_key(&name) {
            let finding = match self.confirm(configuration, number, &name, &reduced.function)? {
                None => self.confirm(configuration, number, &name, &failure.function)?,
                finding => finding,
            };
            let Some(finding) = finding else {
                let file = format!("unconfirmed/case_{number}.ll");
                let text = format!("; {}\n; {name}\n{}", setup.command(&file), failure.function);
                outcome.unconfirmed.push((file, text));
                outcome.statistics.unconfirmed += 1;
                return Ok(false);
            };
            outcome.findings.push(finding);
        }
        let occurrences = outcome.statistics.causes.entry(name).or_default();
        occurrences.cases += 1;
        occurrences.targets.insert(configuration.to_string());
        let mut memory = self.memory();
        if memory.diagnoses.len() == MOST_REMEMBERED {
            memory.diagnoses.clear();
        }
        memory.diagnoses.insert(key, cause.clone());
        Ok(memory.traced.insert(cause))
    }

    /// A finding, if `function` fails as its command would meet it: as text, and on its own.
    fn confirm(
        &self,
        configuration: &Configuration,
        number: u64,
        cause: &str,
        function: &Function,
    ) -> Result<Option<(Entry, String)>, Error> {
        let (compiler, mut settings) = (&self.options.compiler, self.options.settings.clone());
        settings.prover = Prover::Auto;
        let input = Input::new(format!("findings/case_{number}.ll"), function.to_string());
        let checks =
            compiler.checks(&input, Some(&configuration.cpu), &configuration.llc_flags())?;
        let mut record = checks[0].decide(&settings);
        // The file gets comments above the function.
        record.origin.line = None;
        let command = configuration.setup(compiler).command(&input.name);
        let text = reproducer(&command, &record, &input.text);
        let finding = Some(Finding {
            cause: cause.to_owned(),
            reproducer: input.text,
            command,
            case: Some(number),
        });
        let evidence = Some(Evidence::new(checks[0].sides(), &record));
        Ok(record.verdict.is_wrong().then_some((
            Entry {
                record,
                finding,
                evidence,
            },
            text,
        )))
    }
}
