//! What a caller can see of the two sides: results, memory and sinks.
//!
//! Memory is compared at the end and at each event, at every address that either side may have stored to, so a stray
//! store shows as well as a missing one. The function's own stack frame is left out.

use std::collections::HashSet;

use negzero_term::{Format, Graph, Term};

use crate::address::{Address, AddressSpace};
use crate::caveat::Caveat;
use crate::ir::{Effect, Lane, Meaning};
use crate::memory::Memory;
use crate::surroundings::{Company, Surroundings};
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

/// The memory of both sides.
pub(crate) struct Memories<'a> {
    pub g: &'a Graph,
    pub surroundings: &'a Surroundings,
    pub source: &'a Meaning,
    pub other: &'a Memory,
    /// Which private addresses belong to the function, so that no caller reads them.
    pub is_own: &'a dyn Fn(Term) -> Term,
    pub line: u32,
}

impl Memories<'_> {
    fn is_hidden(&self, address: Address) -> Term {
        let Surroundings {
            symbols, company, ..
        } = self.surroundings;
        match address.space {
            AddressSpace::Global => self.g.bool(false),
            AddressSpace::Private => (self.is_own)(address.bits),
            // Each side has a layout of its own, which a counterexample cannot rest on.
            AddressSpace::Local => self
                .g
                .bool(symbols.is_guessed && *company != Company::Arbitrary),
        }
    }

    pub fn at_end(&self) -> Result<Vec<Observation>, Unsupported> {
        let sides = [&self.source.memory, self.other];
        memory(
            self.g,
            &self.source.effects,
            sides,
            |it| self.is_hidden(it),
            self.line,
        )
    }

    /// What others can see at the event with this number, which the other side makes at `moment`.
    pub fn at_event(&self, number: usize, moment: usize) -> Result<Vec<Observation>, Unsupported> {
        let (g, event, effects) = (self.g, &self.source.events[number], &self.source.effects);
        if event.callee_access() == Some((false, false)) {
            return Ok(Vec::new());
        }
        let is_hidden = |address: Address| {
            let is_unseen = !address.space.is_shared() && event.callee_access().is_none();
            g.any([
                g.bool(is_unseen),
                self.is_hidden(address),
                g.not(event.guard),
            ])
        };
        let earlier = &effects[..effects.partition_point(|it| it.epoch <= number)];
        let sides = [
            self.source.memory.earlier(event.moment),
            self.other.earlier(moment),
        ];
        let mut seen = memory(g, earlier, sides.each_ref(), is_hidden, self.line)?;
        [&self.source.memory, self.other]
            .into_iter()
            .zip(&sides)
            .for_each(|(whole, part)| whole.count_work_of(part));
        seen.retain(|it| g.value(it.allowed(g)) != Some(1));
        Ok(seen)
    }
}

/// The bytes wherever either side stores: whole scalars where the IR does.
fn memory(
    g: &Graph,
    effects: &[Effect],
    [source, other]: [&Memory; 2],
    is_hidden: impl Fn(Address) -> Term,
    line: u32,
) -> Result<Vec<Observation>, Unsupported> {
    let stores = effects.iter().filter(|effect| effect.is_store());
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
        .written()
        .chain(other.written())
        .map(|address| (address, 1, None));
    let mut seen = HashSet::new();
    let mut observations = Vec::new();
    for (address, size, format) in scalars.chain(bytes) {
        let new = (0..size)
            .filter(|&offset| seen.insert(address.offset(g, offset.into())))
            .count();
        let is_frame = is_hidden(address);
        if new == 0 || g.value(is_frame) == Some(1) {
            continue;
        }
        let (expected, actual) = (
            source.load(g, address, size.into()),
            other.load(g, address, size.into()),
        );
        source.check_limit(line)?;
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
