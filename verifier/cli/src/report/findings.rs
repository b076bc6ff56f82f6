//! Groups failures by cause, and tells what is new.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use negzero_campaign::store::{Entry, KnownBug, Occurrences, Results, Signature};
use negzero_check::{Change, Origin, Record};
use serde::Serialize;

use super::files;

/// How a finding stands to earlier runs, in the order in which findings are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    New,
    /// It was run again, and passes. A cause that fuzzing did not meet again is never gone.
    Gone,
    /// It is listed, or the last run had it.
    Known,
}

/// All failures that have one cause.
#[derive(Serialize)]
pub struct Finding {
    pub cause: String,
    pub mark: Mark,
    /// The name of the listed bug that it is.
    pub listed: Option<String>,
    /// Whether it fails the run. It does unless it is listed as known, or fails at `--base` too.
    pub fails: bool,
    /// Whether `fuzz` or `triage` found it, so that no check stands for it.
    pub stands_alone: bool,
    #[serde(flatten)]
    pub occurrences: Occurrences,
    pub command: Option<String>,
    /// None for a listed bug that this run did not meet.
    #[serde(skip)]
    pub example: Option<Entry>,
    /// One for each verdict and way of compiling, with the first as the best.
    pub examples: Vec<Example>,
}

/// One failure of a finding, which stands for those with its verdict, processor and flags.
#[derive(Serialize)]
pub struct Example {
    #[serde(flatten)]
    entry: Entry,
    /// From the directory of the run, and from that of the report.
    run_command: Option<String>,
    local_command: Option<String>,
    cases: u64,
    fails: bool,
    #[serde(skip)]
    mark: Mark,
}

impl Example {
    /// The lower, the more a reader needs it, and the more it shows.
    fn order(&self) -> (Mark, bool, [bool; 2]) {
        let evidence = self.entry.evidence.as_ref();
        let has = [
            evidence.is_some_and(|it| it.trace.is_some()),
            self.entry.record.counterexample.is_some(),
        ];
        (self.mark, !self.fails, has.map(|it| !it))
    }

    fn stands_for(&self, other: &Example) -> bool {
        let [ours, theirs] = [self, other].map(|it| &it.entry.record);
        let key = |it: &Record| (it.verdict, it.origin.cpu.clone(), it.origin.flags.clone());
        key(ours) == key(theirs) && self.fails == other.fails
    }
}

/// What is the same about a check from one run to the next. Lines move, and compilers change.
type Identity<'a> = (&'a str, &'a str, &'a str, &'a [String]);

fn identity(origin: &Origin) -> Identity<'_> {
    (&origin.file, &origin.function, &origin.cpu, &origin.flags)
}

fn is_failure(record: &Record) -> bool {
    record.verdict.is_wrong() || record.change == Some(Change::NoLongerDecided)
}

/// The findings so far, and what the last run had.
#[derive(Default)]
pub struct Findings<'a> {
    earlier_causes: HashSet<&'a str>,
    earlier_checks: HashSet<Identity<'a>>,
    listed: BTreeSet<KnownBug>,
    /// By whether they are gone, and their cause.
    findings: BTreeMap<(bool, String), Finding>,
}

impl<'a> Findings<'a> {
    pub fn since(earlier: &'a [Results]) -> Self {
        let mut findings = Findings::default();
        for results in earlier {
            for entry in results.entries.iter().filter(|it| is_failure(&it.record)) {
                findings
                    .earlier_causes
                    .extend(entry.finding.as_ref().map(|it| it.cause.as_str()));
                if !has_only_findings(results) {
                    findings
                        .earlier_checks
                        .insert(identity(&entry.record.origin));
                }
            }
        }
        findings
    }

    /// Takes an entry of a run that was told of the `known` bugs. Gives its finding, if it has
    /// one, and whether the entry itself fails the run.
    pub fn add(
        &mut self,
        entry: &Entry,
        known: &[KnownBug],
        occurrences: Option<&Occurrences>,
    ) -> Option<(&mut Finding, bool)> {
        let Entry {
            record, finding, ..
        } = entry;
        let origin = &record.origin;
        let failed_before = self.earlier_checks.contains(&identity(origin))
            || matches!(record.change, Some(Change::StillWrong | Change::Fixed));
        let is_gone =
            failed_before && record.verdict.is_right() || record.change == Some(Change::Fixed);
        if !is_gone && !is_failure(record) {
            return None;
        }
        let cause = match finding {
            Some(finding) => finding.cause.clone(),
            None => format!("@{} in {}", origin.function, origin.file),
        };
        let by_cause = known.iter().find(|bug| bug.stands_for(&cause));
        let listed = record.known.as_ref().or(by_cause.map(|bug| &bug.name));
        let mark = if is_gone {
            Mark::Gone
        } else if record.change == Some(Change::NewlyWrong) && listed.is_none() {
            Mark::New
        } else if failed_before || listed.is_some() || self.earlier_causes.contains(cause.as_str())
        {
            Mark::Known
        } else {
            Mark::New
        };
        let fails = !is_gone && listed.is_none() && record.change != Some(Change::StillWrong);
        let group = self.findings.entry((is_gone, cause.clone()));
        let group = group.or_insert_with(|| Finding::new(cause, mark));
        let is_second = group
            .example
            .as_ref()
            .is_some_and(|it| it.record.known.is_some() != record.known.is_some());
        // A campaign counts a cause once, and may have a new and a known finding of it.
        let cases = occurrences.map_or(1, |it| if is_second { 0 } else { it.cases });
        group.show(Example {
            entry: entry.clone(),
            run_command: files::command(entry),
            local_command: files::local_command(entry),
            cases,
            fails,
            mark,
        });
        group.fails |= fails;
        group.listed = group
            .listed
            .take()
            .or(listed.cloned())
            .filter(|_| !group.fails);
        let own = &mut group.occurrences;
        own.cases += cases;
        match occurrences {
            Some(occurrences) => own.targets.extend(occurrences.targets.iter().cloned()),
            None => own.targets.extend([origin.cpu.clone()]),
        }
        Some((group, fails))
    }

    /// Takes the bugs that a run was told of.
    pub fn list(&mut self, known: &[KnownBug]) {
        self.listed.extend(known.iter().cloned());
    }

    /// The findings with the listed bugs that no run met: the new first, and the common first.
    /// Those that may be one bug stand together.
    pub fn finish(mut self) -> Vec<Finding> {
        for bug in self
            .listed
            .iter()
            .filter(|bug| bug.gone || bug.cause.is_some())
        {
            let cause = bug.cause.clone().unwrap_or(bug.name.clone());
            let mark = if bug.gone { Mark::Gone } else { Mark::Known };
            let group = self.findings.entry((bug.gone, cause.clone()));
            let group = group.or_insert_with(|| Finding::new(cause, mark));
            if !group.fails {
                group.listed.get_or_insert(bug.name.clone());
            }
        }
        let mut findings: Vec<_> = self.findings.into_values().collect();
        let mut cases: BTreeMap<_, u64> = BTreeMap::new();
        for finding in &findings {
            *cases.entry(finding.group()).or_default() += finding.occurrences.cases;
        }
        findings.sort_by_cached_key(|it| {
            let parting = it.signature().and_then(|it| it.parting.clone());
            (
                it.mark,
                !it.fails,
                Reverse(cases[&it.group()]),
                it.group(),
                parting,
                Reverse(it.occurrences.cases),
            )
        });
        findings
    }
}

impl Finding {
    /// Takes a failure, and leads with it if it is the best so far.
    fn show(&mut self, mut example: Example) {
        if self
            .examples
            .first()
            .is_none_or(|best| example.order() < best.order())
        {
            (self.mark, self.example) = (example.mark, Some(example.entry.clone()));
            self.command.clone_from(&example.run_command);
        }
        if let Some(at) = self.examples.iter().position(|it| it.stands_for(&example)) {
            let cases = example.cases + self.examples[at].cases;
            if example.order() < self.examples[at].order() {
                std::mem::swap(&mut example, &mut self.examples[at]);
            }
            self.examples[at].cases = cases;
        } else {
            self.examples.push(example);
        }
        self.examples.sort_by_key(Example::order);
    }

    fn signature(&self) -> Option<&Signature> {
        self.example.as_ref()?.evidence.as_ref()?.signature.as_ref()
    }

    /// The blamed pass and the processors that are spared. Findings of one bug mostly share them.
    fn group(&self) -> (String, Vec<String>) {
        match self.signature() {
            Some(signature) => (signature.pass.clone(), signature.right_on.clone()),
            None => (self.cause.clone(), Vec::new()),
        }
    }

    fn new(cause: String, mark: Mark) -> Self {
        Finding {
            cause,
            mark,
            listed: None,
            fails: false,
            stands_alone: false,
            occurrences: Occurrences::default(),
            command: None,
            example: None,
            examples: Vec::new(),
        }
    }
}

/// Whether a folder's records are reduced findings with files of their own, and not checks.
pub fn has_only_findings(results: &Results) -> bool {
    ["fuzz", "triage"].contains(&results.run.command.as_str())
}
