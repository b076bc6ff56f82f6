//! All that a report says, whatever its format.

use std::collections::{BTreeMap, BTreeSet};

use negzero_campaign::store::{self, Entry, KnownBug, MergedCampaign, Results};
use negzero_check::Verdict;
use negzero_isa::Target;
use negzero_semantics::listing;
use serde::Serialize;

use super::files::{self, Files};
use super::findings::{Finding, Findings, Mark, has_only_findings};
use crate::{Status, text};

/// The most compilers that the first line names.
const MOST_COMPILERS: usize = 3;

/// How many checks had each verdict.
type Counts = BTreeMap<String, u64>;

#[derive(Default, Serialize)]
pub struct Overview {
    /// `Failed`, `Incomplete`, `Nothing checked` or `Passed`.
    pub outcome: &'static str,
    /// When the last run started, and what compiled.
    pub when_and_what: String,
    /// How many findings are new, gone and known.
    pub headline: String,
    /// The shards and folders that are missing, unreadable or unfinished.
    pub gaps: Vec<String>,
    /// What the runs could not do, short of being incomplete.
    pub notices: Vec<String>,
    /// A line about each campaign, and each other folder.
    pub runs: Vec<String>,
    pub findings: Vec<Finding>,
    pub verdicts: Counts,
    /// By processor. A campaign counts its verdicts only as a whole, and so is one row.
    pub targets: BTreeMap<String, Counts>,
    /// Those of its counts that no check stands for: by campaign, and by folder of `triage`.
    unlisted: BTreeMap<String, Counts>,
    pub checks: Vec<CheckRow>,
    /// How many checks or cases reached each opcode, with 0 for those that are only modelled.
    opcodes: Counts,
    #[serde(skip)]
    processors: BTreeSet<String>,
    #[serde(skip)]
    compilers: BTreeSet<String>,
    #[serde(skip)]
    started: Option<String>,
    #[serde(skip)]
    pub files: Files,
}

/// One check of `check`, `lit` or `refine`. There may be very many, so it is small.
#[derive(Serialize)]
pub struct CheckRow {
    pub file: String,
    function: String,
    cpu: String,
    /// The RUN line or the flags, which tell it from other checks of its function.
    variant: String,
    /// The flags, where `variant` is a RUN line.
    #[serde(skip_serializing_if = "String::is_empty")]
    flags: String,
    pub verdict: Verdict,
    /// The reason, the bound, or what differs.
    note: String,
    millis: u64,
    pub fails: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local_command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<[f64; 3]>,
}

impl CheckRow {
    fn new(entry: Entry, finding: Option<(&mut Finding, bool)>) -> Self {
        let local_command = files::local_command(&entry);
        let (record, evidence) = (entry.record, entry.evidence.unwrap_or_default());
        let origin = record.origin;
        let bound = record.bound.zip(record.domain);
        let bound = bound.map(|(bound, domain)| format!("{bound}; domain: {domain}"));
        let difference = evidence.differences.first().map(|it| {
            format!(
                "{}: expected {}, actual {}",
                it.description, it.expected, it.actual
            )
        });
        let bits = record
            .counterexample
            .map(|it| format!("expected {}, actual {}", it.expected, it.actual));
        let (cause, fails) = finding.map(|(it, fails)| (it.cause.clone(), fails)).unzip();
        CheckRow {
            file: origin.file,
            function: origin.function,
            cpu: origin.cpu,
            variant: origin
                .run_line
                .map_or(origin.flags.join(" "), |line| format!("RUN line {line}")),
            flags: origin
                .run_line
                .map_or(String::new(), |_| origin.flags.join(" ")),
            local_command,
            verdict: record.verdict,
            note: record
                .reason
                .or(bound)
                .or(difference)
                .or(bits)
                .unwrap_or_default(),
            millis: record.millis,
            fails: fails.unwrap_or(false),
            cause,
            command: evidence
                .command
                .filter(|_| record.verdict != Verdict::Proved),
            errors: evidence.errors,
        }
    }
}

fn has_checked(verdicts: &Counts) -> bool {
    verdicts
        .keys()
        .any(|verdict| *verdict != Verdict::Unsupported.to_string())
}

fn add(counts: &mut Counts, key: &str, count: u64) {
    *counts.entry(key.to_owned()).or_default() += count;
}

impl Overview {
    /// Merges `folders`, and holds them against the `earlier` run's.
    pub fn new(mut folders: Vec<Results>, earlier: &[Results], unreadable: Vec<String>) -> Self {
        let mut files = Files::default();
        for (number, results) in (1..).zip(&mut folders) {
            files.add(number, results);
        }
        let (merged, mut findings) = (store::merge(folders), Findings::since(earlier));
        let mut overview = Overview {
            gaps: unreadable,
            files,
            ..Overview::default()
        };
        for campaign in merged.campaigns {
            overview.add_campaign(campaign, &mut findings);
        }
        for results in merged.others {
            overview.add_folder(results, &mut findings);
        }
        overview.findings = findings.finish();
        let marked = |mark| {
            overview
                .findings
                .iter()
                .filter(|it| it.mark == mark)
                .count()
        };
        let [new, gone, known] = [Mark::New, Mark::Gone, Mark::Known].map(marked);
        overview.headline = format!(
            "{}, {gone} gone, {known} known",
            text::count(new, "new finding")
        );
        overview.conclude();
        if !overview.opcodes.is_empty() {
            let targets = overview.processors.iter().flat_map(|cpu| Target::new(cpu));
            for modelled in targets.flat_map(|target| listing(&target)) {
                add(&mut overview.opcodes, modelled.mnemonic, 0);
            }
        }
        overview
    }

    pub fn status(&self) -> Status {
        if !self.gaps.is_empty() {
            Status::BadInput
        } else if self.findings.iter().any(|finding| finding.fails) {
            Status::Wrong
        } else if self.has_checked() {
            Status::Passed
        } else {
            Status::Undecided
        }
    }

    fn conclude(&mut self) {
        self.outcome = match self.status() {
            Status::BadInput if self.findings.iter().any(|it| it.fails) => "Failed, and incomplete",
            Status::BadInput | Status::PipeClosed => "Incomplete",
            Status::Wrong => "Failed",
            Status::Undecided => "Nothing checked",
            Status::Passed => "Passed",
        };
        let minute = self
            .started
            .as_ref()
            .and_then(|it| it.get(..16))
            .map(|it| it.replace('T', " ") + " UTC");
        let mut compilers = Vec::from_iter(self.compilers.iter().take(MOST_COMPILERS).cloned());
        compilers.extend((self.compilers.len() > MOST_COMPILERS).then(|| "and more".to_owned()));
        let parts = [
            minute.unwrap_or("date not recorded".to_owned()),
            compilers.join(", "),
        ];
        self.when_and_what =
            Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(" · ");
    }

    /// Notes a run that checked nothing, and the listed bugs that it could not run.
    fn note(&mut self, name: &str, verdicts: &Counts, known: &[KnownBug]) {
        if !has_checked(verdicts) {
            self.notices.push(format!("{name} checked nothing"));
        }
        let not_run = |bug: &KnownBug| {
            Some(format!(
                "The listed bug \"{}\" could not be run: {}",
                bug.name,
                bug.unchecked.as_ref()?
            ))
        };
        let notices = Vec::from_iter(
            known
                .iter()
                .filter_map(not_run)
                .filter(|it| !self.notices.contains(it)),
        );
        self.notices.extend(notices);
    }

    /// Whether any function was compiled and run.
    fn has_checked(&self) -> bool {
        has_checked(&self.verdicts)
    }

    fn count(&mut self, target: &str, verdict: &str, count: u64) {
        add(&mut self.verdicts, verdict, count);
        add(
            self.targets.entry(target.to_owned()).or_default(),
            verdict,
            count,
        );
    }

    fn add_campaign(&mut self, campaign: MergedCampaign, findings: &mut Findings) {
        let MergedCampaign {
            plan,
            statistics,
            known,
            ..
        } = &campaign;
        let name = format!("fuzz of {}, seed {}", plan.compiler, plan.seed);
        self.runs.push(format!(
            "{name}: {}",
            text::count(statistics.cases() as usize, "case")
        ));
        for (shards, state) in [
            (&campaign.missing, "missing"),
            (&campaign.unfinished, "unfinished"),
        ] {
            self.gaps.extend(
                shards
                    .iter()
                    .map(|shard| format!("shard {shard} is {state} ({name})")),
            );
        }
        self.compilers.insert(plan.compiler.clone());
        self.started = self.started.take().max(campaign.started.clone());
        self.unlisted
            .insert(name.clone(), statistics.verdicts.clone());
        self.note(&name, &statistics.verdicts, known);
        for (count, what) in [
            (
                statistics.not_reduced,
                "not reduced, as they were like others or the time was up, and may have other causes",
            ),
            (statistics.unconfirmed, "seen in a batch, but not alone"),
        ] {
            let failures = text::count(count as usize, "failure");
            self.notices
                .extend((count > 0).then(|| format!("{failures} {what} ({name})")));
        }
        for (verdict, &count) in &statistics.verdicts {
            self.count(&name, verdict, count);
        }
        for (opcode, &count) in &statistics.opcodes {
            add(&mut self.opcodes, opcode, count);
        }
        self.processors
            .extend(plan.configurations.iter().map(|it| it.cpu.clone()));
        findings.list(known);
        for entry in &campaign.findings {
            let occurrences = entry
                .finding
                .as_ref()
                .and_then(|it| statistics.causes.get(&it.cause));
            if let Some((finding, _)) = findings.add(entry, known, occurrences) {
                finding.stands_alone = true;
            }
        }
    }

    fn add_folder(&mut self, results: Results, findings: &mut Findings) {
        let (is_triage, run) = (has_only_findings(&results), results.run);
        let name = format!("{} in {}", run.command, results.folder.display());
        let compilers = results
            .entries
            .iter()
            .map(|it| it.record.origin.compiler.as_str());
        let mut parts = vec![text::count(
            results.entries.len(),
            if is_triage { "finding" } else { "check" },
        )];
        let compilers = BTreeSet::from_iter(compilers.map(str::to_owned));
        parts.extend(compilers.iter().cloned());
        self.compilers.extend(compilers);
        self.started = self.started.take().max(run.started);
        let mut verdicts = Counts::new();
        for entry in &results.entries {
            add(&mut verdicts, &entry.record.verdict.to_string(), 1);
        }
        match is_triage {
            true => drop(self.unlisted.insert(name.clone(), verdicts)),
            false => self.note(&name, &verdicts, &run.known),
        }
        self.runs.push(format!("{name}: {}", parts.join(", ")));
        self.gaps
            .extend((!run.finished).then(|| format!("{name} is unfinished")));
        findings.list(&run.known);
        for entry in results.entries {
            let cpu = &entry.record.origin.cpu;
            self.count(cpu, &entry.record.verdict.to_string(), 1);
            self.processors.insert(cpu.clone());
            for opcode in entry.evidence.iter().flat_map(|it| &it.opcodes) {
                add(&mut self.opcodes, opcode, 1);
            }
            match findings.add(&entry, &run.known, None) {
                Some((finding, _)) if is_triage => finding.stands_alone = true,
                finding => self.checks.push(CheckRow::new(entry, finding)),
            }
        }
    }
}
