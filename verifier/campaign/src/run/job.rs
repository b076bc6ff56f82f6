//! The work on one batch: generate, compile and decide its cases, and hand on those that fail.

use std::time::Instant;

use negzero_check::{Change, Compiler, Error, Verdict};
use negzero_ir::{Function, FunctionAttrs};
use negzero_term::work;
use negzero_triage::known::Matcher;

use super::Options;
use super::evolution::{Candidate, Evolution, Lineage};
use super::schedule::Batch;
use super::tally::Summary;
use super::trace::{Failed, Traced, Tracer};
use crate::corpus::StoredCase;
use crate::feedback::Features;
use crate::generate::Generator;
use crate::store::{Configuration, Plan};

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
    pub traced: Traced,
    pub candidates: Vec<Candidate>,
}

/// What all jobs share.
pub(super) struct Jobs<'a> {
    options: &'a Options,
    plan: &'a Plan,
    /// For each of the plan's configurations, its position in `generators`.
    generator_of: Vec<usize>,
    generators: Vec<Generator>,
    evolution: Option<&'a Evolution<'a>>,
    pub tracer: Tracer<'a>,
}

impl<'a> Jobs<'a> {
    pub fn new(
        options: &'a Options,
        plan: &'a Plan,
        originals: &[Function],
        evolution: Option<&'a Evolution<'a>>,
        known: Option<&'a Matcher>,
        is_late: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        // Configurations that differ only in the optimisation level or in true16 share a generator.
        let (mut keys, mut generators) = (Vec::new(), Vec::new());
        let position = |configuration: &'a Configuration| {
            let key = (&configuration.cpu, configuration.profile(&options.compiler));
            keys.iter().position(|it| *it == key).unwrap_or_else(|| {
                let generator = configuration.generator(&options.compiler, &plan.weights);
                generators.push(generator.with_originals(originals.to_vec()));
                keys.push(key);
                keys.len() - 1
            })
        };
        let generator_of = plan.configurations.iter().map(position).collect();
        Jobs {
            options,
            plan,
            generator_of,
            generators,
            evolution,
            tracer: Tracer::new(options, known, is_late),
        }
    }

    pub fn work(&self, batch: Batch) -> Result<Outcome, Error> {
        let (start, mut outcome) = (Instant::now(), Outcome::default());
        let configuration = &self.plan.configurations[batch.configuration];
        let generator = &self.generators[self.generator_of[batch.configuration]];
        let numbers = batch.cases.iter();
        let case = |&number: &u64| match self.evolution {
            Some(evolution) => evolution.case(generator, number),
            None => (generator.case(self.plan.seed, number), Lineage::Fresh),
        };
        let (cases, lineages): (Vec<_>, Vec<_>) = numbers.map(case).unzip();
        let mut functions: Vec<_> = cases.iter().map(|case| case.function.clone()).collect();
        for function in &mut functions {
            if self.options.limits_nan_payloads {
                function.attrs.set(FunctionAttrs::NAN_PAYLOADS, "");
            }
            self.options
                .assumed
                .iter()
                .for_each(|it| it.apply(function));
        }
        let checks = configuration.compile(&self.options.compiler, &functions)?;
        let mut failures = Vec::new();
        for (position, (case, check)) in cases.into_iter().zip(checks).enumerate() {
            let (mut settings, number) = (self.options.settings.clone(), batch.cases[position]);
            let length = match self.options.compiler {
                Compiler::BuiltIn(_) => settings.samples.end / CHEAP_CASE_SHARE,
                _ => settings.samples.end,
            };
            let start = number % SAMPLE_RUNS * length;
            settings.samples = start..start + length;
            let before = work::done();
            let record = check.decide(&settings);
            let work = work::done() - before;
            if self.evolution.is_some() {
                let is_sound = !record.verdict.is_wrong()
                    && record.verdict != Verdict::Unsupported
                    && record.unjudged.is_none();
                outcome.candidates.push(Candidate {
                    case: StoredCase::new(configuration.clone(), case.function.clone()),
                    lineage: lineages[position].clone(),
                    work,
                    features: is_sound.then(|| Features::of(&check)),
                });
            }
            outcome.summaries.push(Summary::new(case, &check, &record));
            if record.is_new_failure() || record.change == Some(Change::Fixed) {
                let (module, function) = (&functions[..], &functions[position]);
                failures.push(Failed {
                    configuration,
                    number,
                    module,
                    function,
                    check,
                    record,
                    settings,
                });
            }
        }
        let checking = start.elapsed().as_secs_f64();
        for failed in &failures {
            self.tracer.follow(failed, &mut outcome.traced)?;
        }
        if let Some(evolution) = self.evolution {
            for (lead, _) in &outcome.traced.leads {
                evolution.explore_around(configuration, lead);
            }
        }
        let statistics = &mut outcome.traced.statistics;
        statistics.checking_seconds = checking;
        statistics.reducing_seconds = start.elapsed().as_secs_f64() - checking;
        Ok(outcome)
    }
}
