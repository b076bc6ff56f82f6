//! Classifies a miscompile by its kind of mismatch, independently of the input that found it.
//!
//! The mismatch of one result says little. Code that mishandles a NaN gives a wrong number on one
//! input and a NaN on the next, and code that is always wrong gives every kind in turn.

use std::cmp::Reverse;

use negzero_ir::{Function, FunctionAttrs};
use negzero_prove::{Mismatch, Replay};

use crate::code::Code;
use crate::failure::mismatch;
use crate::input::without_special_values;
use crate::input_class::{is_denormal, is_nan};

/// How many runs of sampled inputs have a vote.
const RUNS: u64 = 5;

/// A failing input, and the kind of mismatch that it is classified as.
pub(crate) struct Classified {
    pub kind: Mismatch,
    pub replay: Replay,
    /// Whether the failure needs a denormal, in a mode that may flush it.
    pub needs_denormal: bool,
}

/// The denormal modes that a function sets.
pub(crate) fn denormal_modes(function: &Function) -> impl Iterator<Item = &'static str> {
    let modes = [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32];
    modes.into_iter().filter(|mode| function.attrs.has(mode))
}

/// Classifies one failing input: `Nan` if the failure needs a NaN, or else how the result differs.
pub(crate) fn of_input(code: &Code, replay: &Replay) -> Classified {
    let replay = without_special_values(code, replay);
    let values = replay.arguments.iter().chain(&replay.source_trace);
    let scalars = || values.clone().flat_map(|it| &it.scalars);
    let may_flush = denormal_modes(&code.sides.function).next().is_some();
    let needs_denormal = may_flush && !scalars().any(is_nan) && scalars().any(is_denormal);
    let kind = match mismatch(&replay) {
        Mismatch::Memory => Mismatch::Memory,
        _ if scalars().any(is_nan) => Mismatch::Nan,
        Mismatch::Nan => Mismatch::Value,
        // The size of a flushing error depends on the input, so it does not count as rounding.
        _ if needs_denormal => Mismatch::Value,
        kind => kind,
    };
    Classified {
        kind,
        replay,
        needs_denormal,
    }
}

/// The most common class among sampled failing inputs, if any. It depends only on the code.
pub(crate) fn by_majority(code: &Code) -> Option<Classified> {
    let found = (0..RUNS).map_while(|run| code.search(run));
    let mut votes: Vec<Classified> = Vec::new();
    let count = |votes: &[Classified], kind| votes.iter().filter(|it| it.kind == kind).count();
    for replay in found {
        let vote = of_input(code, &replay);
        if count(&votes, vote.kind) as u64 == RUNS / 2 {
            return Some(vote);
        }
        votes.push(vote);
    }
    let first_best = (0..votes.len()).min_by_key(|&at| Reverse(count(&votes, votes[at].kind)))?;
    Some(votes.swap_remove(first_best))
}
