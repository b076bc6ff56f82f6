//! Turns the failures of a batch into findings.
//!
//! Reducing is what takes the time, so a campaign with a time limit passes over failures that look
//! like those it has. It starts to do so only once it has a new finding, and so has failed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use negzero_check::{Change, Check, Compiler, Error, Input, Prover, Record, Settings};
use negzero_ir::{Function, print_module_for};
use negzero_llvm::{error_signature, is_hang};
use negzero_triage::known::{Match, Matcher};
use negzero_triage::{Cause, Failure, Lead, Setup, diagnose, reduce, reproducer, unravel};

use super::Options;
use super::backoff::Backoff;
use crate::store::{
    Configuration, Entry, Evidence, Finding, Group, Limit, Signature, Standing, Statistics,
};

/// The most reduced functions whose causes are remembered.
const MOST_REMEMBERED: usize = 4096;

/// With a time limit, the most fixed cases that are reduced. The time is for finding regressions.
const MOST_FIXES: usize = 40;

/// A case on which the compiler fails anew, or on which only the baseline does.
pub(super) struct Failed<'a> {
    pub configuration: &'a Configuration,
    pub number: u64,
    /// The functions that it was compiled with.
    pub module: &'a [Function],
    pub function: &'a Function,
    pub check: Check,
    pub record: Record,
    pub settings: Settings,
}

/// What came of a batch's failures.
#[derive(Default)]
pub(super) struct Traced {
    /// Failures whose causes may be new, each with the text of its file.
    pub findings: Vec<(Entry, String)>,
    /// What the campaign's own list of known bugs has to explain, each with its note.
    pub leads: Vec<(Lead, String)>,
    /// The names and texts of files for the cases that did not fail again.
    pub unconfirmed: Vec<(String, String)>,
    /// Its causes and its times.
    pub statistics: Statistics,
}

pub(super) struct Tracer<'a> {
    options: &'a Options,
    known: Option<&'a Matcher>,
    /// Whether the campaign's time is up.
    is_late: &'a (dyn Fn() -> bool + Sync),
    memory: Mutex<Memory>,
}

/// What the jobs have learnt, and use to save work.
#[derive(Default)]
struct Memory {
    /// What has a finding in the folder.
    held: HashSet<Group>,
    /// Whether there is a finding that fails the run.
    has_failed: bool,
    /// The cause of a reduced function, by configuration and text.
    diagnoses: HashMap<(String, String), Cause>,
    traced: BTreeSet<Cause>,
    fixes: usize,
    backoff: Backoff,
}

impl<'a> Tracer<'a> {
    pub fn new(
        options: &'a Options,
        known: Option<&'a Matcher>,
        is_late: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        Tracer {
            options,
            known,
            is_late,
            memory: Mutex::default(),
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the folder has this finding, so that no other is prepared for its cause.
    pub fn hold(&self, entry: &Entry) {
        let mut memory = self.memory();
        memory.has_failed |= entry.record.is_new_failure();
        memory.held.extend(entry.group());
    }

    /// With a number of cases all are reduced, so that the findings depend on neither jobs nor
    /// shards.
    fn is_exhaustive(&self) -> bool {
        matches!(self.options.limit, Limit::Cases(_))
    }

    pub fn follow(&self, failed: &Failed, traced: &mut Traced) -> Result<(), Error> {
        let Some(failure) = Failure::of(failed.function, &failed.record) else {
            return self.trace_fix(failed, traced);
        };
        let setup = failed.configuration.setup(&self.options.compiler);
        let bucket = self.bucket(&setup, &failure);
        let admits = self.is_exhaustive() || {
            let mut memory = self.memory();
            let admits = memory.backoff.admits(&bucket);
            !memory.has_failed || admits && !(self.is_late)()
        };
        if !admits {
            traced.statistics.not_reduced += 1;
            return Ok(());
        }
        let (whole, causes) = (
            Lead::whole(&setup, &failed.check, failure),
            self.memory().traced.len(),
        );
        let (mut result, mut ordinal) = (Ok(()), 0);
        let mut take = |lead: &Lead, found: Option<Match>| {
            let found = found.or_else(|| self.known?.find(lead));
            ordinal += 1;
            if result.is_ok() {
                result = self.enter(failed, lead, found.as_ref(), ordinal, traced);
            }
            (found.map(|it| it.inputs)).or_else(|| self.is_exhaustive().then(|| lead.inputs()))
        };
        match self.known.and_then(|known| known.find(&whole)) {
            // Each step of reducing a hang takes a timeout.
            None if !(hangs(failed) && (self.is_late)()) => {
                unravel(&whole, |lead| take(lead, None))
            }
            found => drop(take(&whole, found)),
        }
        let mut memory = self.memory();
        let is_new = memory.traced.len() > causes;
        memory.backoff.learn(&bucket, is_new);
        result
    }

    /// The bucket of an unreduced failure: a cause that may explain it, or else its processor,
    /// instruction selector and kind of mismatch.
    fn bucket(&self, setup: &Setup, failure: &Failure) -> String {
        let memory = self.memory();
        let explains = |cause: &&Cause| cause.may_explain(setup, failure);
        let first = failure
            .replay()
            .and_then(|replay| replay.differences.first());
        let how = first.map(|first| (first.kind, first.expected.format));
        let (cpu, selector) = (&setup.cpu, setup.flags.selector());
        (memory.traced.iter().find(explains))
            .map_or_else(|| format!("{cpu} {selector:?} {how:?}"), Cause::to_string)
    }

    /// Counts a failure under its cause, and prepares a finding if there is none. A case may have
    /// several, which `ordinal` counts from 1.
    fn enter(
        &self,
        failed: &Failed,
        lead: &Lead,
        found: Option<&Match>,
        ordinal: usize,
        traced: &mut Traced,
    ) -> Result<(), Error> {
        let diagnosed = lead.is_reduced.then(|| self.diagnose(failed, lead));
        let cause = match (&diagnosed, found, &failed.record.reason) {
            (Some(cause), ..) => cause.to_string(),
            (None, Some(found), _) => found.name.clone(),
            (None, None, Some(reason)) => {
                format!("failure, not reduced ({})", error_signature(reason))
            }
            (None, None, None) => "wrong code, not reduced".to_owned(),
        };
        if self.is_exhaustive() {
            traced.leads.push((lead.clone(), cause.clone()));
        }
        // Without a list, the case has its finding already.
        if !lead.is_reduced && ordinal > 1 && self.known.is_none() {
            return Ok(());
        }
        let is_listed = self.options.known.iter().find(|bug| bug.stands_for(&cause));
        let name = found.map(|it| &it.name).or(is_listed.map(|bug| &bug.name));
        let standing = if name.is_some() {
            Standing::Known
        } else {
            Standing::New
        };
        let is_wanted = self.lacks((standing, cause.clone()), traced);
        if is_wanted || !lead.is_reduced && found.is_none() && !(self.is_late)() {
            let finding = self.confirm(failed, &cause, &lead.failure, ordinal)?;
            if finding.is_none() && !(self.is_late)() {
                let file = format!("unconfirmed/case_{}.ll", failed.number);
                let function = lead.setup.compiler.print(failed.function);
                let text = format!("; {}\n; {cause}\n{function}", lead.setup.command(&file));
                traced.unconfirmed.push((file, text));
                traced.statistics.unconfirmed += 1;
                // A busy machine can make any run time out once.
                if hangs(failed) {
                    return Ok(());
                }
            }
            if is_wanted {
                let (mut entry, text) =
                    finding.unwrap_or_else(|| self.as_met(failed, &cause, ordinal));
                entry.record.known = name.cloned();
                entry.evidence.get_or_insert_default().signature =
                    diagnosed.map(|cause| Signature {
                        pass: cause.pass,
                        right_on: lead.right_on().iter().map(|&cpu| cpu.to_owned()).collect(),
                        parting: lead.parting_opcode(),
                    });
                self.memory().has_failed |= entry.record.is_new_failure();
                traced.findings.push((entry, text));
                if !self.is_exhaustive() {
                    traced.leads.push((lead.clone(), cause.clone()));
                }
            }
        }
        if let Some((known, found)) = self.known.zip(found) {
            known.note_cause(found, &cause);
        }
        let occurrences = traced.statistics.causes.entry(cause).or_default();
        occurrences.cases += 1;
        occurrences.targets.insert(failed.configuration.to_string());
        Ok(())
    }

    fn lacks(&self, group: Group, traced: &Traced) -> bool {
        !self.memory().held.contains(&group)
            && (traced.findings.iter()).all(|(entry, _)| entry.group().as_ref() != Some(&group))
    }

    fn diagnose(&self, failed: &Failed, lead: &Lead) -> Cause {
        let key = (
            failed.configuration.to_string(),
            lead.failure.function.to_string(),
        );
        let remembered = self.memory().diagnoses.get(&key).cloned();
        let cause = remembered.unwrap_or_else(|| lead.diagnose().cause);
        let mut memory = self.memory();
        if memory.diagnoses.len() == MOST_REMEMBERED {
            memory.diagnoses.clear();
        }
        memory.diagnoses.insert(key, cause.clone());
        memory.traced.insert(cause.clone());
        cause
    }

    /// Reduces a failure that only the baseline has, with the two compilers in each other's roles.
    fn trace_fix(&self, failed: &Failed, traced: &mut Traced) -> Result<(), Error> {
        let (Compiler::Llc(ours), Some(baseline)) =
            (&self.options.compiler, failed.check.baseline())
        else {
            return Ok(());
        };
        let swapped = ours
            .baseline()
            .cloned()
            .map(|it| it.with_baseline(Some(ours.clone().with_baseline(None))));
        let failure = Failure::of(failed.function, &baseline.decide(&failed.settings));
        let Some((swapped, failure)) = swapped.zip(failure) else {
            return Ok(());
        };
        let setup = failed.configuration.setup(&Compiler::Llc(swapped));
        let bucket = format!("fixed {}", self.bucket(&setup, &failure));
        if !self.is_exhaustive() {
            let mut memory = self.memory();
            if (self.is_late)() || memory.fixes == MOST_FIXES || !memory.backoff.admits(&bucket) {
                return Ok(());
            }
            memory.fixes += 1;
            memory.backoff.learn(&bucket, false);
        }
        let reduced = reduce(&setup, &failure);
        let cause = diagnose(&setup, &reduced).cause.to_string();
        if self.lacks((Standing::Fixed, cause.clone()), traced) {
            let file = format!("fixed/case_{}.ll", failed.number);
            let (entry, text) = self.check_again(failed, &cause, &reduced, file)?;
            traced
                .findings
                .extend((entry.record.change == Some(Change::Fixed)).then_some((entry, text)));
        }
        Ok(())
    }

    /// A finding, if the failure or else its whole case shows as its command would meet it.
    fn confirm(
        &self,
        failed: &Failed,
        cause: &str,
        failure: &Failure,
        ordinal: usize,
    ) -> Result<Option<(Entry, String)>, Error> {
        if hangs(failed) && (self.is_late)() {
            return Ok(None);
        }
        let whole = Failure::of(failed.function, &failed.record)
            .filter(|it| it.function != failure.function);
        for failure in [failure].into_iter().chain(&whole) {
            let finding = self.check_again(failed, cause, failure, file_name(failed, ordinal))?;
            if finding.0.record.is_new_failure() {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }

    /// Checks a failure's function as text, and on its own.
    fn check_again(
        &self,
        failed: &Failed,
        cause: &str,
        failure: &Failure,
        file: String,
    ) -> Result<(Entry, String), Error> {
        let (compiler, mut settings) = (&self.options.compiler, self.options.settings.clone());
        settings.prover = Prover::Auto;
        let (input, configuration) = (
            Input::new(file, compiler.print(&failure.function)),
            failed.configuration,
        );
        let checks =
            compiler.checks(&input, Some(&configuration.cpu), &configuration.llc_flags())?;
        let record = checks[0].decide_from(failure.replay().map(|it| &it.witness), &settings);
        Ok(self.finding(failed, cause, &checks[0], record, input))
    }

    /// The finding of a failure that has shown only in its batch. Its file is the whole batch.
    fn as_met(&self, failed: &Failed, cause: &str, ordinal: usize) -> (Entry, String) {
        let module = print_module_for(failed.module, self.options.compiler.llvm());
        let input = Input::new(file_name(failed, ordinal), module);
        let (mut entry, text) =
            self.finding(failed, cause, &failed.check, failed.record.clone(), input);
        if let Some(finding) = &mut entry.finding {
            finding.reproducer = self.options.compiler.print(failed.function);
        }
        (entry, text)
    }

    fn finding(
        &self,
        failed: &Failed,
        cause: &str,
        check: &Check,
        mut record: Record,
        input: Input,
    ) -> (Entry, String) {
        let command = failed
            .configuration
            .setup(&self.options.compiler)
            .command(&input.name);
        // The file gets comments above the function.
        (record.origin.file, record.origin.line) = (input.name, None);
        let text = reproducer(&command, &record, &input.text);
        let finding = Finding {
            cause: cause.to_owned(),
            reproducer: input.text,
            command,
            case: Some(failed.number),
        };
        let evidence = Some(Evidence::new(check.sides(), &record));
        (
            Entry {
                record,
                finding: Some(finding),
                evidence,
            },
            text,
        )
    }
}

fn hangs(failed: &Failed) -> bool {
    failed.record.reason.as_deref().is_some_and(is_hang)
}

/// The file for a case's failure with this ordinal, from 1.
fn file_name(failed: &Failed, ordinal: usize) -> String {
    match ordinal {
        1 => format!("findings/case_{}.ll", failed.number),
        _ => format!("findings/case_{}_{ordinal}.ll", failed.number),
    }
}
