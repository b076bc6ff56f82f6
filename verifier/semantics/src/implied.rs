//! Inputs that LLVM may assume never to occur, though nothing that is modelled rules them out.
//!
//! For example, `no-nans-fp-math` lets LLVM assume that no value at all is a NaN, while the
//! interpreter applies it as the flag `nnan`. Each such assumption becomes a caveat that blocks
//! counterexamples. Code that is wrong only on those inputs is neither proved nor a miscompile.

use negzero_ir::{FastMath, Function};
use negzero_term::{Class, Graph, Term};

use crate::caveat::Caveat;
use crate::dialect::Dialect;
use crate::ir::Meaning;
use crate::types::format_of;
use crate::{Argument, TraceEntry, inputs};

const NAN: &str = "where a value is a NaN, which no-nans-fp-math may rule out";
const INFINITE: &str = "where a value is infinite, which no-infs-fp-math may rule out";
const ALIAS: &str = "where pointers alias, which `noalias` or metadata may rule out";
const UNDEF: &str = "while two uses of a value computed from `undef` may differ too";
/// The fixed descriptions of inputs that a caveat from here can give.
pub(crate) const PLACES: [&str; 4] = [NAN, INFINITE, ALIAS, UNDEF];

/// The function-wide switches that LLVM applies to every value, and not only to arithmetic.
const SWITCHES: [(FastMath, Class, &str); 2] = [
    (FastMath::NNAN, Class::Nan, NAN),
    (FastMath::NINF, Class::Infinite, INFINITE),
];

pub(crate) fn caveats(
    g: &Graph,
    function: &Function,
    dialect: Dialect,
    arguments: &[Argument],
    source: &Meaning,
) -> Vec<Caveat> {
    let switches = SWITCHES
        .into_iter()
        .filter(|(flag, ..)| function.attrs.fast_math_in(dialect.llvm).contains(*flag));
    let mut caveats: Vec<_> = switches
        .map(|(_, class, place)| {
            Caveat::blocks_counterexample(holds_any(g, class, arguments, &source.trace), place)
        })
        .collect();
    if g.value(source.overlap) != Some(0) {
        caveats.push(Caveat::blocks_counterexample(source.overlap, ALIAS));
    }
    if g.value(source.shares_undef) != Some(0) {
        caveats.push(Caveat::blocks_counterexample(source.shares_undef, UNDEF));
    }
    caveats.extend(source.breaches.iter().map(|breach| {
        let place = format!("where the function may break {}", breach.promise);
        Caveat::blocks_counterexample(breach.possible, &place)
    }));
    caveats
}

/// The same assumptions where only the target of a refinement makes them. They block a proof.
pub(crate) fn added_by_target(
    g: &Graph,
    [source, target]: [&Function; 2],
    dialect: Dialect,
    arguments: &[Argument],
    meaning: &Meaning,
) -> Vec<Caveat> {
    let [before, after] = [source, target].map(|it| it.attrs.fast_math_in(dialect.llvm));
    let added = SWITCHES
        .into_iter()
        .filter(|(flag, ..)| (after - before).contains(*flag));
    let mut caveats: Vec<_> = added
        .map(|(_, class, place)| {
            let reason = format!("the target adds a switch that frees its result {place}");
            Caveat::blocks_proof(holds_any(g, class, arguments, &meaning.trace), reason)
        })
        .collect();
    let [before, after] = [source, target].map(|it| inputs::impossible_ids(g, it));
    if before != after {
        let reason = "the target promises a smaller work-group than the source";
        caveats.push(Caveat::blocks_proof(g.and(after, g.not(before)), reason));
    }
    caveats
}

/// An attribute or metadata of unknown bearing blocks both verdicts.
pub(crate) fn unmodelled(g: &Graph, function: &Function) -> Vec<Caveat> {
    let both = |what| {
        let reason = format!("{what} is not modelled");
        [
            Caveat::blocks_all_counterexamples(g, &reason),
            Caveat::blocks_proof(g.bool(true), reason),
        ]
    };
    function.unmodelled().into_iter().flat_map(both).collect()
}

/// Whether an argument, or a result that is not poison, is a float of this class.
pub(crate) fn holds_any(
    g: &Graph,
    class: Class,
    arguments: &[Argument],
    trace: &[TraceEntry],
) -> Term {
    let leaves =
        (arguments.iter()).flat_map(|argument| argument.leaves.iter().zip(argument.ty.leaves()));
    let given = leaves.filter_map(|(&leaf, ty)| Some(g.is(class, format_of(&ty)?, leaf)));
    let lanes = trace
        .iter()
        .flat_map(|step| step.lanes.iter().map(|lane| (step.guard, lane)));
    let computed = lanes.filter_map(|(guard, lane)| {
        Some(g.all([
            guard,
            g.not(lane.poison),
            g.is(class, lane.format?, lane.bits),
        ]))
    });
    g.any(given.chain(computed))
}
