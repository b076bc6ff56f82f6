//! What is printed when a campaign ends.

use negzero_campaign::store::{Campaign, KnownBug};

use crate::text::{count, printable};

/// Past this percentage of unsupported cases, the commonest reason is shown.
const USUAL_UNSUPPORTED: u64 = 5;

/// With a list of known bugs, `new` counts the findings that it does not explain.
pub fn summary(
    campaign: &Campaign,
    findings: usize,
    new: Option<usize>,
    known: &[KnownBug],
) -> String {
    let statistics = &campaign.statistics;
    let mut lines = Vec::from_iter(known.iter().filter_map(news));
    let counts = statistics.verdicts.iter();
    let counts = Vec::from_iter(counts.map(|(verdict, count)| format!("{count} {verdict}")));
    lines.push(match statistics.cases() {
        0 => format!(
            "no case was run: the limit leaves no batch for shard {}",
            campaign.shard
        ),
        cases => format!("{}: {}", count(cases as usize, "case"), counts.join(", ")),
    });
    lines.push(format!(
        "{} IR operations reached {} opcodes and {} opcodes with a modifier; all poison: {}",
        statistics.generated.operations.len(),
        statistics.opcodes.len(),
        statistics.modifiers.len(),
        statistics.all_poison,
    ));
    if statistics.kept > 0 {
        lines.push(format!(
            "{} of the cases were stored ones and {} were offspring; {} reached something new",
            statistics.replayed, statistics.offspring, statistics.kept
        ));
    }
    lines.extend(gaps(campaign));
    if statistics.old + statistics.fixed > 0 {
        let (old, fixed) = (statistics.old as usize, statistics.fixed);
        lines.push(format!(
            "{} as in the baseline; {fixed} of the baseline's are fixed",
            count(old, "failure")
        ));
    }
    let listed = new.map(|new| format!(", {new} new")).unwrap_or_default();
    lines.push(count(findings, "finding") + &listed);
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}

fn news(bug: &KnownBug) -> Option<String> {
    match &bug.unchecked {
        Some(reason) => Some(format!("{:<11} {}: {reason}", "not run", bug.name)),
        None => bug.gone.then(|| format!("{:<11} {}", "gone", bug.name)),
    }
}

/// What a run without findings has not shown.
fn gaps(campaign: &Campaign) -> Vec<String> {
    let (statistics, mut lines) = (&campaign.statistics, Vec::new());
    let (reached, all) = (campaign.batches, campaign.plan.configurations.len() as u64);
    if reached < all && campaign.shard.count() == 1 {
        lines.push(format!(
            "only {reached} of the {all} configurations were reached"
        ));
    }
    let unsupported: u64 = statistics.unsupported.values().sum();
    let commonest = statistics
        .unsupported
        .iter()
        .max_by_key(|(_, cases)| **cases);
    if let Some((reason, _)) = commonest
        && unsupported * 100 > statistics.cases() * USUAL_UNSUPPORTED
    {
        lines.push(format!("most often unsupported: {reason}"));
    }
    if statistics.unjudged > 0 {
        lines.push(format!(
            "{} of the tested had a difference that could not be judged",
            statistics.unjudged
        ));
    }
    if statistics.unconfirmed > 0 {
        let failures = count(statistics.unconfirmed as usize, "failure");
        lines.push(format!(
            "{failures} did not show again alone; see the folder `unconfirmed`"
        ));
    }
    lines
}
