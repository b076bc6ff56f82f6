//! What a caller can see of two IR functions, one of which is to refine the other.

use negzero_ir::Function;
use negzero_term::{Graph, Term};

use crate::caveat::Caveat;
use crate::event::{Event, EventKind};
use crate::ir::{Additions, Effect, Lane, Meaning};
use crate::memory::STACK_POINTER;
use crate::observe::{Comparison, Memories, observation};
use crate::surroundings::{Company, Surroundings};
use crate::types::{format_of, scalar_types};
use crate::{Observation, Place, Unsupported};

/// Where two events go to different places. Nothing if they are not of one kind.
fn diverge(g: &Graph, ours: &Event, theirs: &Event) -> Option<Term> {
    use EventKind::{Atomic, Barrier, Call, Fence, WaveBarrier};
    match (&ours.kind, &theirs.kind) {
        (Fence, Fence) | (WaveBarrier, WaveBarrier) => Some(g.bool(false)),
        (Barrier(a), Barrier(b)) => (a == b).then(|| g.bool(false)),
        (
            Atomic {
                touch,
                address,
                size,
            },
            Atomic {
                touch: how,
                address: place,
                size: bytes,
            },
        ) => ((touch, address.space, size) == (how, place.space, bytes))
            .then(|| g.ne(address.bits, place.bits)),
        (
            Call { call, address, .. },
            Call {
                call: other,
                address: place,
                ..
            },
        ) => {
            let shape = |it: &Function| {
                let types = it
                    .params
                    .iter()
                    .map(|param| it.value_type(param.value).clone());
                (
                    it.name.clone(),
                    Vec::from_iter(types),
                    it.return_type.clone(),
                    it.calling_conv,
                )
            };
            let is_alike = shape(&call.signature) == shape(&other.signature)
                && ours.callee_access() == theirs.callee_access();
            is_alike.then(|| g.ne(*address, *place))
        }
        _ => None,
    }
}

/// Holds each of the target's `events` to the source's with the same number.
fn pair_events(
    memories: &Memories,
    events: &[Event],
    observations: &mut Vec<Observation>,
) -> Result<Vec<Caveat>, Unsupported> {
    let (g, own) = (memories.g, &memories.source.events);
    let pairs: Option<Vec<Term>> = own
        .iter()
        .zip(events)
        .map(|(a, b)| diverge(g, a, b))
        .collect();
    let has_calls = own
        .iter()
        .chain(events)
        .any(|it| it.callee_access().is_some());
    let Some(pairs) = pairs.filter(|_| own.len() == events.len()) else {
        if has_calls {
            return Err(Unsupported::new(
                "calls that differ between the two functions",
                memories.line,
            ));
        }
        let reason = "the two functions do not have the same atomics, fences and barriers";
        return Ok(vec![Caveat::blocks_proof(g.bool(true), reason)]);
    };
    let mut caveats = Vec::new();
    for (number, ((ours, theirs), goes_astray)) in own.iter().zip(events).zip(pairs).enumerate() {
        let is_weaker = g.bool(!theirs.orders.covers(&ours.orders));
        let differs = g.or(
            g.ne(ours.guard, theirs.guard),
            g.and(ours.guard, g.or(goes_astray, is_weaker)),
        );
        let reason = format!(
            "the {} on line {} may not be the source's",
            theirs.noun(),
            theirs.line
        );
        caveats.push(Caveat::blocks_proof(differs, reason));
        if let (
            EventKind::Call {
                call, arguments, ..
            },
            EventKind::Call {
                arguments: given, ..
            },
        ) = (&ours.kind, &theirs.kind)
        {
            for (expected, actual) in arguments.iter().flatten().zip(given.iter().flatten()) {
                let allowed = Lane::new(expected.bits, g.or(expected.poison, g.not(ours.guard)));
                let place = Place::Sink { line: ours.line };
                observations.push(observation(
                    place,
                    expected.format,
                    allowed,
                    Lane::new(actual.bits, actual.poison),
                ));
            }
            // Passes know what the functions of C's and OpenCL's libraries do.
            let callee = &call.signature;
            let has_floats = callee
                .values
                .iter()
                .map(|it| &it.ty)
                .chain([&callee.return_type])
                .any(|it| it.is_float());
            let is_known =
                g.bool(ours.is_pure_call() || has_floats || callee.name.starts_with("_Z"));
            let place = format!(
                "where a pass may know more of @{} than its declaration says",
                callee.name
            );
            caveats.push(Caveat::blocks_counterexample(
                g.or(is_known, differs),
                &place,
            ));
        } else if memories.surroundings.company != Company::Arbitrary {
            continue;
        }
        observations.extend(memories.at_event(number, theirs.moment)?);
    }
    Ok(caveats)
}

/// What the target leaves `undef`, as the caller sees it on a second use. The source has to match
/// that too, which it cannot with a value that it has frozen.
fn second_uses(
    g: &Graph,
    first: &[Observation],
    source: &mut Meaning,
    target: &mut Meaning,
) -> Vec<Observation> {
    let mut second = first.to_vec();
    second.retain(|seen| {
        // Whatever is `undef` itself in the source matches anything.
        g.value(target.undef_reaches(g, &[seen.actual])) != Some(0)
            && !source.is_undef(seen.expected)
    });
    let terms = (second.iter()).flat_map(|it| [it.expected, it.poison, it.actual, it.invalid]);
    let terms = source.used_again(g, &target.used_again(g, &terms.collect::<Vec<_>>()));
    for (seen, terms) in second.iter_mut().zip(terms.chunks(4)) {
        (seen.expected, seen.poison) = (terms[0], terms[1]);
        (seen.actual, seen.invalid) = (terms[2], terms[3]);
        // A witness lists each element of the result once.
        if let Place::Result(_) = seen.place {
            seen.place = Place::Behaviour;
        }
    }
    second
}

/// Compares two IR functions of the same signature.
pub(crate) fn between_functions(
    g: &Graph,
    surroundings: &Surroundings,
    function: &Function,
    source: &mut Meaning,
    mut target: Meaning,
    added: Additions,
) -> Result<Comparison, Unsupported> {
    let results = source
        .result
        .iter()
        .zip(&target.result)
        .zip(scalar_types(&function.return_type))
        .enumerate();
    let mut observations: Vec<Observation> = results
        .map(|(at, ((&expected, &actual), leaf))| {
            observation(Place::Result(at), format_of(&leaf), expected, actual)
        })
        .collect();
    let is_frame = |address| g.ule(g.constant(32, STACK_POINTER), address);
    let memories = Memories {
        g,
        surroundings,
        source,
        other: &target.memory,
        is_own: &is_frame,
        line: function.line,
    };
    observations.extend(memories.at_end()?);
    let event_caveats = pair_events(&memories, &target.events, &mut observations)?;
    let ports = |meaning: &Meaning| -> Vec<Effect> {
        meaning
            .effects
            .iter()
            .filter(|effect| effect.address.is_none())
            .cloned()
            .collect()
    };
    let (ours, theirs) = (ports(source), ports(&target));
    let shape = |effect: &Effect| {
        (
            effect.kind.clone(),
            effect
                .scalars
                .iter()
                .map(|scalar| g.width(scalar.1.bits))
                .collect::<Vec<_>>(),
        )
    };
    if !ours.iter().map(shape).eq(theirs.iter().map(shape)) {
        return Err(Unsupported::new(
            "sources and sinks that differ between the two functions",
            function.line,
        ));
    }
    let mut caveats = std::mem::take(&mut target.caveats);
    caveats.extend(added.caveats.into_iter().chain(event_caveats));
    if g.value(target.shares_undef) != Some(0) {
        let reason = "the target has two uses of a value computed from `undef`, which may differ";
        caveats.push(Caveat::blocks_proof(target.shares_undef, reason));
    }
    for (ours, theirs) in ours.iter().zip(&theirs) {
        caveats.push(Caveat::blocks_proof(
            g.ne(ours.guard, theirs.guard),
            format!(
                "the access on line {} happens under another condition",
                theirs.line
            ),
        ));
        let skipped = g.not(g.and(ours.guard, theirs.guard));
        for (&(_, expected, format), &(_, actual, _)) in ours.scalars.iter().zip(&theirs.scalars) {
            observations.push(observation(
                Place::Sink { line: ours.line },
                format,
                expected.poisoned_if(g, skipped),
                actual,
            ));
        }
    }
    observations.extend(second_uses(g, &observations, source, &mut target));
    let defined = Lane::defined(g, g.bool(false));
    observations.push(observation(
        Place::Behaviour,
        None,
        defined.poisoned_if(g, added.excused),
        defined.poisoned_if(g, added.undefined),
    ));
    let mut assumptions = vec!["arguments are neither poison nor undef".to_owned()];
    assumptions.extend(added.assumptions);
    Ok(Comparison {
        observations,
        caveats,
        impossible: g.bool(false),
        assumptions,
        trace: target.trace,
    })
}
