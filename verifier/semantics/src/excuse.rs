//! Inputs that LLVM may take to be ruled out, though nothing that is modelled says so.
//!
//! Code that is wrong only there is neither proved nor a miscompile.

use negzero_ir::{FastMath, Function};
use negzero_term::{Class, Graph, Term};

use crate::Argument;
use crate::ir::{Meaning, format_of};

/// The function-wide switches that LLVM applies to every value, and not only to arithmetic.
const SWITCHES: [(FastMath, Class, &str); 2] = [
    (
        FastMath::NNAN,
        Class::Nan,
        "where a value is a NaN, which no-nans-fp-math may rule out",
    ),
    (
        FastMath::NINF,
        Class::Infinite,
        "where a value is infinite, which no-infs-fp-math may rule out",
    ),
];

pub(crate) fn excuses(
    g: &Graph,
    function: &Function,
    arguments: &[Argument],
    source: &Meaning,
) -> Vec<(Term, &'static str)> {
    let switches = SWITCHES
        .into_iter()
        .filter(|(flag, ..)| function.attrs.fast_math().contains(*flag));
    let mut excuses: Vec<_> = switches
        .map(|(_, class, reason)| (holds_any(g, class, arguments, source), reason))
        .collect();
    if g.value(source.overlap) != Some(0) {
        let reason = "where pointers alias, which `noalias` or metadata may rule out";
        excuses.push((source.overlap, reason));
    }
    if source.shares_undef {
        excuses.push((
            g.bool(true),
            "while two uses of a value computed from `undef` may differ too",
        ));
    }
    excuses
}

/// Whether an argument, or a result that is not poison, is a float of this class.
fn holds_any(g: &Graph, class: Class, arguments: &[Argument], source: &Meaning) -> Term {
    let leaves =
        (arguments.iter()).flat_map(|argument| argument.leaves.iter().zip(argument.ty.leaves()));
    let given = leaves.filter_map(|(&leaf, ty)| Some(g.is(class, format_of(&ty)?, leaf)));
    let lanes =
        (source.trace.iter()).flat_map(|step| step.lanes.iter().map(|lane| (step.guard, lane)));
    let computed = lanes.filter_map(|(guard, lane)| {
        Some(g.all([
            guard,
            g.not(lane.poison),
            g.is(class, lane.format?, lane.bits),
        ]))
    });
    g.any(given.chain(computed))
}
