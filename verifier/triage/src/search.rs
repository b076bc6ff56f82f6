//! Collects the distinct bugs of a file. A function that is not decided is searched in slices.

use std::collections::BTreeSet;
use std::time::Instant;

use negzero_check::{
    Check, Compiler, Error, Input, Origin, Prover, Record, Settings, Verdict, decide_all,
};
use negzero_ir::{Function, Module, salvage_module};

use crate::diagnose::{Diagnosis, diagnose, investigate_within};
use crate::failure::Failure;
use crate::lead::Lead;
use crate::reduce::size;
use crate::setup::Setup;
use crate::slice::slices;

/// The most failing slices of one function that are reduced.
const MOST_SLICES: usize = 24;

/// One bug, reduced and diagnosed.
#[non_exhaustive]
pub struct Bug {
    pub setup: Setup,
    /// The function in the user's file.
    pub origin: Origin,
    /// The number of instructions there.
    pub original_size: usize,
    /// It was found in a slice, and need not show in the whole function.
    pub is_slice: bool,
    pub reduced: Failure,
    pub diagnosis: Diagnosis,
    /// The failure as it was found, unless that was in a slice.
    pub(crate) whole: Option<Lead>,
}

impl Bug {
    /// The failure of a check whose function is small already, if it fails.
    pub fn unreduced(setup: &Setup, check: &Check, record: &Record) -> Option<Bug> {
        let reduced = Failure::of(check.function()?, record)?;
        Some(Bug {
            setup: setup.clone(),
            origin: check.origin.clone(),
            original_size: size(&reduced.function),
            is_slice: false,
            diagnosis: diagnose(setup, &reduced),
            reduced,
            whole: None,
        })
    }
}

/// How many slices of one function were checked, wrong and unsupported.
pub struct Sliced {
    pub checked: usize,
    pub wrong: usize,
    pub unsupported: usize,
}

/// The search of one file, and the bugs that it has found so far.
pub struct Search<'a> {
    module: Module,
    settings: &'a Settings,
    pub bugs: Vec<Bug>,
}

impl<'a> Search<'a> {
    /// A search of `input` that has found nothing yet.
    pub fn new(input: &Input, settings: &'a Settings) -> Self {
        Search {
            // A file of MIR has no IR to reduce, and its checks are still reported.
            module: salvage_module(&input.text).unwrap_or_default(),
            settings,
            bugs: Vec::new(),
        }
    }

    /// The IR of a check, unless the reader cannot hold it.
    pub fn function(&self, check: &Check) -> Option<&Function> {
        self.module
            .find(&check.origin.function)?
            .function
            .as_ref()
            .ok()
    }

    /// Follows up a record: reduces a failure, and slices what is not decided.
    pub fn follow(
        &mut self,
        compiler: &Compiler,
        check: &Check,
        record: &Record,
    ) -> Result<Option<Sliced>, Error> {
        let Some(function) = self.function(check).cloned() else {
            return Ok(None);
        };
        let setup = Setup::of(compiler, check);
        // A launch is not reduced, but a slice may show the same bug.
        if let Some(failure) = Failure::of(&function, record).filter(|_| !record.needs_launch()) {
            let before = self.bugs.len();
            self.add(&setup, &check.origin, &function, &failure);
            if let Some(bug) = self.bugs.get_mut(before) {
                bug.whole = Some(Lead::whole(&setup, check, failure));
            }
            return Ok(None);
        }
        if record.verdict.is_right() || matches!(compiler, Compiler::Assembly { .. }) {
            return Ok(None);
        }
        self.slice(&setup, &check.origin, &function).map(Some)
    }

    fn slice(
        &mut self,
        setup: &Setup,
        origin: &Origin,
        function: &Function,
    ) -> Result<Sliced, Error> {
        let slices = slices(function);
        let checks = if slices.is_empty() {
            Vec::new()
        } else {
            setup.checks(&slices)?
        };
        // Proving a slice does not prove the function, so only the quick prover is used.
        let mut settings = self.settings.clone();
        settings.prover = Prover::Quick;
        let mut records = Vec::new();
        // The slices share one timeout, and so do the reductions of those that fail.
        let start = Instant::now();
        for some in checks.chunks(4 * rayon::current_num_threads()) {
            let Some(left) = settings.timeout.checked_sub(start.elapsed()) else {
                break;
            };
            decide_all(
                some,
                &settings.within(left / 4),
                |_, record| -> Result<(), Error> {
                    records.push(record);
                    Ok(())
                },
            )?;
        }
        let start = Instant::now();
        let failures = slices
            .iter()
            .zip(&records)
            .filter_map(|(slice, record)| Failure::of(slice, record));
        let failures: Vec<_> = failures.collect();

        let mut explained: Vec<BTreeSet<u32>> = Vec::new();
        for failure in &failures {
            if !explained.is_empty() && start.elapsed() > settings.timeout {
                break;
            }
            // Slices overlap. Skip one that contains all the lines of a bug that is already found.
            let own = source_lines(&failure.function);
            if explained.len() < MOST_SLICES && !explained.iter().any(|found| found.is_subset(&own))
            {
                let found = self.add(setup, origin, function, failure);
                explained.push(if found.is_empty() { own } else { found });
            }
        }
        let unsupported = records
            .iter()
            .filter(|it| it.verdict == Verdict::Unsupported)
            .count();
        Ok(Sliced {
            checked: records.len() - unsupported,
            wrong: failures.len(),
            unsupported,
        })
    }

    /// Reduces a failure, keeps it if its cause is new, and gives the lines that it needs.
    fn add(
        &mut self,
        setup: &Setup,
        origin: &Origin,
        whole: &Function,
        failure: &Failure,
    ) -> BTreeSet<u32> {
        let mut renamed = failure.clone();
        // The name goes into CHECK lines and assembly labels.
        let plain = whole
            .name
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let starts_well = plain.starts_with(|c: char| !c.is_ascii_digit());
        renamed.function.name = if starts_well {
            plain
        } else {
            format!("f{plain}")
        };
        let (reduced, diagnosis) = investigate_within(setup, &renamed, self.settings.timeout);
        let lines = source_lines(&reduced.function);
        if self
            .bugs
            .iter()
            .all(|bug| bug.diagnosis.cause != diagnosis.cause)
        {
            self.bugs.push(Bug {
                setup: setup.clone(),
                origin: origin.clone(),
                original_size: size(whole),
                is_slice: failure.function.name != whole.name,
                reduced,
                diagnosis,
                whole: None,
            });
        }
        lines
    }
}

/// The lines of the user's file that a function's instructions come from.
pub fn source_lines(function: &Function) -> BTreeSet<u32> {
    function
        .instructions()
        .map(|it| it.line)
        .filter(|&line| line > 0)
        .collect()
}
