//! Runs both sides on an input that a user gives, and judges the result.

use negzero_semantics::{Refinement, Subject};

use super::judge::judge;
use super::search::Search;
use super::settings::Settings;
use crate::witness::{Replay, ReplayError, Witness, all_terms};

/// Runs both sides of `subject` on one input.
pub fn replay(
    subject: &Subject,
    witness: &Witness,
    settings: &Settings,
) -> Result<Replay, ReplayError> {
    let arguments = witness.arguments(subject.function)?;
    let on = |problem: &Refinement| witness.assignment(problem, &arguments, &all_terms(problem));
    let mut problem = subject.refinement(None)?;
    let mut inputs = on(&problem)?;
    if inputs.satisfies(&problem.graph, problem.unroll_limit()) {
        problem = subject.refinement(Some(&arguments))?;
        inputs = on(&problem)?;
    }
    let everything: Vec<usize> = (0..problem.observations.len()).collect();
    let judgement = judge(
        &problem,
        &everything,
        &inputs,
        &Search::new(&problem, settings),
    );
    Ok(Replay::new(&problem, &inputs, judgement))
}
