//! The verdict under each candidate of the disputed facts that stand in the way of one.

use std::time::{Duration, Instant};

use crate::{Assumed, Candidate, Check, Fact, Prover, Record, Settings, Verdict};

/// How many facts are settled at once. Each doubles the checks.
const MOST_FACTS: usize = 3;

fn open_fact(record: &Record) -> Option<Fact> {
    let reason = record
        .reason
        .as_ref()
        .filter(|_| record.verdict == Verdict::Tested)?;
    Fact::named_in(reason).next()
}

impl Check {
    /// Adds them to a record that is `tested` for a fact. They share what is left of the timeout.
    pub(crate) fn add_candidates(&self, record: &mut Record, settings: &Settings) {
        let Some(fact) = open_fact(record).filter(|_| settings.prover == Prover::Auto) else {
            return;
        };
        let (start, spent) = (Instant::now(), Duration::from_millis(record.millis));
        let left = || settings.timeout.saturating_sub(spent + start.elapsed());
        let mut pending = Vec::from_iter(fact.answers().map(|it| vec![it]));
        while !pending.is_empty() {
            let assumed: Vec<Assumed> = pending.remove(0);
            let mut check = self.clone();
            assumed.iter().for_each(|&it| check.assume(it));
            let own = check.decide_once(&settings.within(left()));
            let is_new = |fact: &Fact| assumed.iter().all(|it| it.fact() != *fact);
            match open_fact(&own).filter(|it| assumed.len() < MOST_FACTS && is_new(it)) {
                Some(next) => {
                    pending.splice(..0, next.answers().map(|it| [&assumed[..], &[it]].concat()));
                }
                None => record.candidates.push(Candidate {
                    assume: assumed.iter().map(Assumed::to_string).collect(),
                    verdict: own.verdict,
                }),
            }
        }
        record.millis += start.elapsed().as_millis() as u64;
    }
}
