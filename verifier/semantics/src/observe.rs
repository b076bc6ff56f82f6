//! What a caller can see of the two sides: results, memory and sinks.
//!
//! Memory is compared at the end, at every address that either side may have stored to, so a stray
//! store shows as well as a missing one. The function's own stack frame is left out.

use std::collections::HashSet;

use negzero_ir::Function;
use negzero_term::{Format, Graph, Term};

use crate::address::AddressSpace;
use crate::caveat::Caveat;
use crate::ir::{Additions, Effect, Lane, Meaning};
use crate::memory::{Memory, STACK_POINTER};
use crate::types::format_of;
use crate::wave::Wave;
use crate::{Observation, Place, TraceEntry, Unsupported};

/// The other side's part of a [`Refinement`](crate::Refinement).
pub(crate) struct Comparison {
    pub observations: Vec<Observation>,
    pub caveats: Vec<Caveat>,
    /// Inputs that the calling convention cannot carry.
    pub impossible: Term,
    pub assumptions: Vec<String>,
    pub trace: Vec<TraceEntry>,
}

pub(crate) fn observation(
    place: Place,
    format: Option<Format>,
    expected: Lane,
    actual: Lane,
) -> Observation {
    Observation {
        place,
        format,
        expected: expected.bits,
        poison: expected.poison,
        actual: actual.bits,
        invalid: actual.poison,
    }
}

/// Narrows an observation of an SGPR to the first active lane, whose value a compiler puts there.
/// Tells whether the lanes may have different values.
pub(crate) fn in_first_lane(g: &Graph, wave: &Wave, seen: &mut Observation) -> bool {
    let terms = [seen.expected, seen.poison, seen.actual].map(|it| wave.own(it));
    if let Some((own, is_other)) = wave.as_first(&terms) {
        (seen.expected, seen.poison, seen.actual) = (own[0], g.or(own[1], is_other), own[2]);
    }
    !wave.is_uniform(terms[0])
}

/// The final bytes wherever either side stores: whole scalars where the IR does. `is_own` tells
/// which private addresses belong to the function, so that no caller reads them.
pub(crate) fn memory(
    g: &Graph,
    source: &Meaning,
    other: &Memory,
    is_own: impl Fn(Term) -> Term,
    line: u32,
) -> Result<Vec<Observation>, Unsupported> {
    let stores = source.effects.iter().filter(|effect| effect.is_store());
    let scalars = stores.flat_map(|store| {
        store
            .scalars
            .iter()
            .filter_map(move |&(offset, lane, format)| {
                Some((
                    store.address?.offset(g, offset as i64),
                    g.width(lane.bits) / 8,
                    format,
                ))
            })
    });
    let bytes = source
        .memory
        .written()
        .chain(other.written())
        .map(|address| (address, 1, None));
    let mut seen = HashSet::new();
    let mut observations = Vec::new();
    for (address, size, format) in scalars.chain(bytes) {
        let new = (0..size)
            .filter(|&offset| seen.insert(address.offset(g, offset.into())))
            .count();
        let is_frame = match address.space {
            AddressSpace::Global => g.bool(false),
            AddressSpace::Private => is_own(address.bits),
        };
        if new == 0 || g.value(is_frame) == Some(1) {
            continue;
        }
        let (expected, actual) = (
            source.memory.load(g, address, size.into()),
            other.load(g, address, size.into()),
        );
        source.memory.check_limit(line)?;
        other.check_limit(line)?;
        let uniform = expected
            .iter()
            .all(|byte| byte.poison == expected[0].poison);
        let pairs = expected.iter().zip(&actual);
        // Where only some bytes are poison, the others still have to match.
        let bits = pairs.clone().map(|(ours, theirs)| {
            if uniform {
                ours.bits
            } else {
                g.ite(ours.poison, theirs.bits, ours.bits)
            }
        });
        let poison = g.or(is_frame, g.all(expected.iter().map(|byte| byte.poison)));
        let invalid = g.any(pairs.map(|(ours, theirs)| g.and(theirs.poison, g.not(ours.poison))));
        let actual = g.join(&actual.iter().map(|byte| byte.bits).collect::<Vec<_>>());
        let expected = Lane::new(g.join(&bits.collect::<Vec<_>>()), poison);
        observations.push(observation(
            Place::Memory {
                address: address.bits,
            },
            format,
            expected,
            Lane::new(actual, invalid),
        ));
    }
    Ok(observations)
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
    function: &Function,
    source: &mut Meaning,
    mut target: Meaning,
    added: Additions,
) -> Result<Comparison, Unsupported> {
    let results = source
        .result
        .iter()
        .zip(&target.result)
        .zip(function.return_type.leaves())
        .enumerate();
    let mut observations: Vec<Observation> = results
        .map(|(at, ((&expected, &actual), leaf))| {
            observation(Place::Result(at), format_of(&leaf), expected, actual)
        })
        .collect();
    let is_frame = |address| g.ule(g.constant(32, STACK_POINTER), address);
    observations.extend(memory(g, source, &target.memory, is_frame, function.line)?);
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
    caveats.extend(added.caveats);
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
