//! Guesses which instruction is at fault for a wrong output. No verdict rests on it.
//!
//! From the store, the code is followed backward until it has a value that the IR has too. The
//! earliest instruction on that way is where the two sides part.

use negzero_semantics::{Traced, Unfolded};
use negzero_term::scalar;

use crate::assignment::Assignment;
use crate::witness::all_terms;

pub(super) fn suspect_line(unfolded: &Unfolded) -> Option<u32> {
    let (problem, g) = (&unfolded.problem, &unfolded.problem.graph);
    let values = Assignment::default().evaluate(g, &all_terms(problem));
    let executed = problem
        .source_trace
        .iter()
        .filter(|it| values[&it.guard] == 1);
    let known = Vec::from_iter(executed.flat_map(|it| &it.lanes));
    let agree = |ours: &Traced, theirs: &Traced| {
        let (a, b) = (values[&ours.bits], values[&theirs.bits]);
        match ours.format.filter(|&it| Some(it) == theirs.format) {
            Some(format) if format.magnitude(a | b) == 0 => a == b,
            // Another choice of the IR moves the last bits.
            Some(format) => match [a, b].map(|it| scalar::rank(format, it)) {
                [Some(a), Some(b)] => a.abs_diff(b) <= format.smallest_normal() >> 16,
                [a, b] => a == b,
            },
            None => a == b || g.width(ours.bits) == 16 && [b & 0xffff, b >> 16].contains(&a),
        }
    };
    let (mut pending, mut seen) = (unfolded.feeds.last()?.clone(), Vec::new());
    while let Some((entry, scalar)) = pending.pop() {
        let theirs = &problem.target_trace[entry].lanes[scalar];
        if !seen.contains(&(entry, scalar)) && !known.iter().any(|ours| agree(ours, theirs)) {
            seen.push((entry, scalar));
            pending.extend(&unfolded.feeds[entry]);
        }
    }
    Some(problem.target_trace[seen.into_iter().min()?.0].line)
}
