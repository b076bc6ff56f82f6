//! Runs both sides on an input that a user gives, and judges the result.

use negzero_semantics::{Exemptions, Refinement, Subject};
use negzero_term::Kind;
use negzero_term::work::Limit;

use super::budget::Effort;
use super::judge::judge;
use super::search::{Found, Search};
use super::settings::Settings;
use crate::assignment::{Assignment, unknown_of};
use crate::witness::{Replay, ReplayError, Witness, all_terms};

/// Runs both sides of `subject` on one input.
pub fn replay(
    subject: &Subject,
    witness: &Witness,
    settings: &Settings,
) -> Result<Replay, ReplayError> {
    replay_beyond(subject, &Exemptions::default(), witness, settings)
}

/// The same, where the IR is taken to allow what the `exemptions` cover.
pub fn replay_beyond(
    subject: &Subject,
    exemptions: &Exemptions,
    witness: &Witness,
    settings: &Settings,
) -> Result<Replay, ReplayError> {
    let _limit = Limit::time(settings.timeout);
    let arguments = witness.arguments(subject.function)?;
    let problem = subject.refinement_beyond(exemptions, witness.lanes(), None)?;
    let inputs = legal_inputs(&problem, witness, &arguments, settings)?;
    match inputs.satisfies(&problem.graph, problem.unroll_limit()) {
        true => replay_pinned(subject, exemptions, witness, settings),
        false => Ok(judged(&problem, &inputs, settings)),
    }
}

/// The same with the arguments as constants, so that loops run to their ends.
pub(super) fn replay_pinned(
    subject: &Subject,
    exemptions: &Exemptions,
    witness: &Witness,
    settings: &Settings,
) -> Result<Replay, ReplayError> {
    let arguments = witness.arguments(subject.function)?;
    let problem = subject.refinement_beyond(exemptions, witness.lanes(), Some(&arguments))?;
    let inputs = legal_inputs(&problem, witness, &arguments, settings)?;
    Ok(judged(&problem, &inputs, settings))
}

fn judged(problem: &Refinement, inputs: &Assignment, settings: &Settings) -> Replay {
    let everything: Vec<usize> = (0..problem.observations.len()).collect();
    let search = Search::new(problem, settings);
    Replay::new(
        problem,
        inputs,
        judge(problem, &everything, inputs, &search),
    )
}

/// The inputs of `witness`. What it leaves out, such as a kernel's work-group size, is filled in
/// so that the IR is defined and gives no poison, as far as that can be done. On any other filling
/// the IR would allow even wrong code.
fn legal_inputs(
    problem: &Refinement,
    witness: &Witness,
    arguments: &[Vec<u64>],
    settings: &Settings,
) -> Result<Assignment, ReplayError> {
    let (g, terms) = (&problem.graph, all_terms(problem));
    let complete = |filler: &Assignment| witness.assignment(problem, arguments, &terms, filler);
    let first = complete(&Assignment::default())?;
    let defined = g.not(problem.undefined);
    let poison = g.any(problem.observations.iter().map(|seen| seen.poison));
    for wanted in [g.and(defined, g.not(poison)), defined] {
        if first.filled.0.is_empty() || first.inputs.satisfies(g, wanted) {
            break;
        }
        let over_filled = g.transform(&[wanted], |term, operands| {
            let id = unknown_of(g, term)?;
            let arguments: Option<Vec<u64>> = operands.iter().map(|&each| g.value(each)).collect();
            let value = match g.kind(id) {
                Kind::Input => {
                    let key = (id, arguments?);
                    *first
                        .inputs
                        .0
                        .get(&key)
                        .filter(|_| !first.filled.0.contains_key(&key))?
                }
                _ => 0,
            };
            Some(g.constant(g.width(term), value))
        })[0];
        let search = Search::new(problem, settings);
        let Found::Model(mut filler, _) = search.satisfy(over_filled, Effort::Quick) else {
            continue;
        };
        // A solver likes zeros, which hide bugs. So each pattern that does no harm is put back.
        for key in first.filled.0.keys() {
            filler.0.entry(key.clone()).or_default();
        }
        for (key, &pattern) in &first.filled.0 {
            let solved = filler.0.insert(key.clone(), pattern).unwrap_or_default();
            if solved != pattern && !filler.satisfies(g, over_filled) {
                filler.0.insert(key.clone(), solved);
            }
        }
        let second = complete(&filler)?;
        if second.inputs.satisfies(g, wanted) {
            return Ok(second.inputs);
        }
    }
    Ok(first.inputs)
}
