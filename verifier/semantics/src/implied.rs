//! Inputs that LLVM may assume never to occur, though nothing that is modelled rules them out.
//!
//! For example, `no-nans-fp-math` lets LLVM assume that no value at all is a NaN, while the
//! interpreter applies it as the flag `nnan`. Each such assumption becomes a caveat that blocks
//! counterexamples. Code that is wrong only on those inputs is neither proved nor a miscompile.

use negzero_ir::{FastMath, Function, FunctionAttrs, Param};
use negzero_term::{Class, Graph, Term};

use crate::caveat::Caveat;
use crate::dialect::Dialect;
use crate::event::EventKind;
use crate::ir::Meaning;
use crate::surroundings::Surroundings;
use crate::symbols::LOCAL_SPACE;
use crate::types::{format_of, scalar_types};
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
    let switches = SWITCHES.into_iter().filter(|(flag, ..)| {
        (function.with_callees().iter())
            .any(|it| it.attrs.fast_math_in(dialect.llvm).contains(*flag))
    });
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

/// What a compiler may assume of LDS and of callees.
pub(crate) fn of_surroundings(
    g: &Graph,
    function: &Function,
    surroundings: &Surroundings,
    source: &Meaning,
) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    let is_exposed = source.sees_local_addresses || !surroundings.is_kernel;
    // In a launch each side has LDS of its own, and only an address that is seen can differ.
    let is_alone = surroundings.tape.is_some()
        && function
            .globals()
            .iter()
            .filter(|it| it.space == LOCAL_SPACE)
            .count()
            == 1;
    if surroundings.symbols.is_guessed && is_exposed && !is_alone {
        let reason = "the code does not show where in LDS the globals lie";
        caveats.push(Caveat::blocks_all_counterexamples(g, reason));
    }
    let is_apart = |it: &Param| it.attrs.noalias || it.attrs.readonly || it.attrs.sret.is_some();
    let knows_memory = function.params.iter().any(is_apart)
        || function.attrs.has(FunctionAttrs::ALIAS_METADATA)
        || function.attrs.memory_effects() != FunctionAttrs::default().memory_effects()
        || function
            .globals()
            .iter()
            .any(|it| it.is_internal() && !it.is_constant)
        || source.effects.iter().any(|it| it.constant);
    for event in &source.events {
        if let EventKind::Call { call, .. } = &event.kind
            && event.callee_access() != Some((false, false))
            && !source.effects.is_empty()
        {
            let (attrs, allowed) = (&call.signature.attrs, call.signature.attrs.memory_effects());
            let is_limited =
                allowed.arguments != allowed.other || attrs.has(FunctionAttrs::LIMITS_ARGUMENTS);
            let place = "where a callee touches memory that attributes may keep from it";
            caveats.push(Caveat::blocks_counterexample(
                g.and(event.guard, g.bool(knows_memory || is_limited)),
                place,
            ));
        }
    }
    caveats
}

/// A pass that sees the whole module may know what a global holds that no other module can name.
pub(crate) fn of_internal_globals(g: &Graph, function: &Function) -> Option<Caveat> {
    let global = function
        .globals()
        .into_iter()
        .find(|it| it.is_internal() && !it.is_constant)?;
    let reason = format!("a pass may know what @{} holds", global.name);
    Some(Caveat::blocks_all_counterexamples(g, &reason))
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
    let first = function
        .with_callees()
        .into_iter()
        .find_map(Function::unmodelled);
    first.into_iter().flat_map(both).collect()
}

/// Whether an argument, or a result that is not poison, is a float of this class.
pub(crate) fn holds_any(
    g: &Graph,
    class: Class,
    arguments: &[Argument],
    trace: &[TraceEntry],
) -> Term {
    let leaves = (arguments.iter())
        .flat_map(|argument| argument.leaves.iter().zip(scalar_types(&argument.ty)));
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
