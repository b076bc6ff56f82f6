//! The manner in which code is wrong, whichever input happened to show it.
//!
//! The mismatch of one result says little. Code that mishandles a NaN gives a wrong number on one
//! input and a NaN on the next, and code that is always wrong gives every kind in turn.

use std::cmp::Reverse;

use negzero_ir::{Function, FunctionAttrs};
use negzero_prove::{Mismatch, Replay, Scalar};
use negzero_term::Format;

use super::mismatch;
use super::reduce::ordinary;
use super::setup::Code;

/// How many runs of sampled inputs have a vote.
const RUNS: u64 = 5;

/// An input that fails, and the manner that it shows.
pub(super) struct Shown {
    pub manner: Mismatch,
    pub replay: Replay,
}

/// The denormal modes that a function sets.
pub(super) fn denormal_modes(function: &Function) -> impl Iterator<Item = &'static str> {
    let modes = [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32];
    modes.into_iter().filter(|mode| function.attrs.has(mode))
}

pub(super) fn is_denormal(scalar: &Scalar) -> bool {
    let is_it =
        |format: Format| (1..format.smallest_normal()).contains(&format.magnitude(scalar.bits));
    !scalar.poison && scalar.format.is_some_and(is_it)
}

pub(super) fn is_nan(scalar: &Scalar) -> bool {
    !scalar.poison && scalar.format.is_some_and(|it| it.is_nan(scalar.bits))
}

/// What one failing input shows: `Nan` if the failure needs a NaN, and else how the result differs.
pub(super) fn shown_by(code: &Code, replay: &Replay) -> Shown {
    let replay = ordinary(code, replay);
    let values = replay.arguments.iter().chain(&replay.source_trace);
    let scalars = || values.clone().flat_map(|it| &it.scalars);
    let may_flush = denormal_modes(&code.0.function).next().is_some();
    let manner = match mismatch(&replay) {
        Mismatch::Memory => Mismatch::Memory,
        _ if scalars().any(is_nan) => Mismatch::Nan,
        Mismatch::Nan => Mismatch::Value,
        // A value that is flushed is off by a little or a lot, as it happens.
        _ if may_flush && scalars().any(is_denormal) => Mismatch::Value,
        kind => kind,
    };
    Shown { manner, replay }
}

/// What most failing inputs show, if sampling finds one. It depends on nothing but the code.
pub(super) fn usual(code: &Code) -> Option<Shown> {
    let found = (0..RUNS).map_while(|run| code.search(run));
    let mut votes: Vec<Shown> = Vec::new();
    let count = |votes: &[Shown], manner| votes.iter().filter(|it| it.manner == manner).count();
    for replay in found {
        let vote = shown_by(code, &replay);
        if count(&votes, vote.manner) as u64 == RUNS / 2 {
            return Some(vote);
        }
        votes.push(vote);
    }
    let first_best = (0..votes.len()).min_by_key(|&at| Reverse(count(&votes, votes[at].manner)))?;
    Some(votes.swap_remove(first_best))
}
