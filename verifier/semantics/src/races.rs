//! Where the lanes of a counterexample race for memory.
//!
//! A load that races reads `undef`, and the lanes of the IR need not run in step. So a difference
//! means nothing where two lanes touch the same bytes, one of them stores, and nothing orders them.

use negzero_term::{Graph, Term};
use rustc_hash::FxHashMap;

use crate::address::{Address, AddressSpace, overlaps};
use crate::event::{Event, EventKind, Level, Phase};
use crate::ir::{Effect, Meaning};
use crate::wave::{Expansion, Item};

/// With more accesses than this, lanes that do not synchronise are not searched pair by pair.
const MOST_ACCESSES: usize = 24;
/// How many accesses of single lanes are placed, and how many pairs of them are compared.
const MOST_PLACED: usize = 40_000;
const MOST_PAIRS: usize = 200_000;
/// How many pairs of ranges with different bases are compared.
const MOST_RANGE_PAIRS: usize = 4_000;

fn shared_accesses(source: &Meaning) -> Vec<(&Effect, Address)> {
    let accesses = (source.effects.iter()).filter_map(|it| Some((it, it.address?)));
    accesses.filter(|it| it.1.space.is_shared()).collect()
}

/// For lanes that see nothing of each other's stores: where this one races with another.
pub(crate) fn with_neighbours(g: &Graph, expansion: &mut Expansion, source: &Meaning) -> Term {
    let (accesses, neighbours) = (shared_accesses(source), expansion.neighbours());
    let has_store = !neighbours.is_empty() && accesses.iter().any(|it| it.0.is_store());
    if !has_store || accesses.len() > MOST_ACCESSES {
        return g.bool(has_store);
    }
    let mut found = Vec::new();
    for item in neighbours {
        for (&(ours, mut first), &(theirs, mut second)) in
            (accesses.iter()).flat_map(|ours| accesses.iter().map(move |theirs| (ours, theirs)))
        {
            if !ours.is_store() && !theirs.is_store() {
                continue;
            }
            (first.bits, second.bits) = (
                expansion.own(first.bits),
                expansion.in_item(second.bits, item),
            );
            let mut agree = g.bool(false);
            if std::ptr::eq(ours, theirs) && ours.commutes.is_none() {
                let values = ours.scalars.iter().map(|it| it.1.bits);
                let same = values.map(|it| g.eq(expansion.own(it), expansion.in_item(it, item)));
                agree = g.and(g.eq(first.bits, second.bits), g.all(same));
            }
            let meet = overlaps(g, (first, ours.size()), (second, theirs.size()));
            let guards = [
                expansion.own(ours.guard),
                expansion.in_item(theirs.guard, item),
            ];
            found.push(g.all(guards.into_iter().chain([meet, g.not(agree)])));
        }
    }
    g.any(found)
}

/// One lane's access.
struct Placed {
    access: usize,
    item: Item,
    guard: Term,
    address: Term,
}

/// The offsets from one base that an access reaches, over all lanes.
struct Span {
    access: usize,
    base: Option<Term>,
    /// The one lane that makes it, if there is only one.
    item: Option<Item>,
    start: i64,
    end: i64,
}

struct Search<'a, 'w> {
    g: &'a Graph,
    expansion: &'a mut Expansion<'w>,
    accesses: Vec<(&'a Effect, Address)>,
    events: &'a [Event],
    lanes: usize,
    is_one_wave: bool,
}

/// For lanes that run in step: where any two race, or do not reach a barrier together.
pub(crate) fn in_lockstep(
    g: &Graph,
    expansion: &mut Expansion,
    source: &Meaning,
    wave_size: u32,
) -> Term {
    let (items, accesses) = (expansion.items(), shared_accesses(source));
    if items.len() * accesses.len() > MOST_PLACED {
        return g.bool(true);
    }
    let mut placed = Vec::new();
    for (access, &(effect, address)) in accesses.iter().enumerate() {
        for &item in &items {
            let guard = expansion.in_item(effect.guard, item);
            if g.value(guard) != Some(0) {
                let address = expansion.in_item(address.bits, item);
                placed.push(Placed {
                    access,
                    item,
                    guard,
                    address,
                });
            }
        }
    }
    let mut found = Vec::new();
    for barrier in source
        .events
        .iter()
        .filter(|it| matches!(it.kind, EventKind::Barrier(_)))
    {
        let own = expansion.own(barrier.guard);
        found.extend(
            items
                .iter()
                .map(|&it| g.ne(expansion.in_item(barrier.guard, it), own)),
        );
    }
    let mut search = Search {
        g,
        expansion,
        accesses,
        events: &source.events,
        lanes: items.len(),
        is_one_wave: items.len() <= wave_size as usize,
    };
    let races = [
        search.with_one_base(&placed),
        search.with_two_bases(&placed),
    ];
    g.any(
        found
            .into_iter()
            .chain(races.map(|it| it.unwrap_or(g.bool(true)))),
    )
}

impl Search<'_, '_> {
    /// Where it is a race if two lanes make these accesses to the same byte.
    fn conflict(&mut self, first: usize, second: usize) -> Term {
        let (g, a, b) = (self.g, self.accesses[first].0, self.accesses[second].0);
        // Both orders of two lanes are choices of the IR.
        let takes_turns = first == second
            && a.commutes
                .is_some_and(|commutes| commutes || self.lanes == 2);
        if takes_turns || !a.is_store() && !b.is_store() {
            return g.bool(false);
        }
        g.not(self.is_ordered(a.epoch.min(b.epoch), a.epoch.max(b.epoch)))
    }

    /// Where a release, a barrier and an acquire lie between two epochs.
    fn is_ordered(&mut self, from: usize, to: usize) -> Term {
        let (g, mut steps) = (self.g, Vec::new());
        let least = if self.is_one_wave {
            Level::Wave
        } else {
            Level::Group
        };
        for event in &self.events[from..to] {
            let count = match (steps.len(), &event.kind) {
                (0, EventKind::Fence) => usize::from(event.orders.release.level >= least),
                (1, EventKind::Barrier(Phase::Signal)) | (2, EventKind::Barrier(Phase::Wait)) => 1,
                (1, EventKind::WaveBarrier) if self.is_one_wave => 2,
                (3, EventKind::Fence) => usize::from(event.orders.acquire.level >= least),
                _ => 0,
            };
            steps.extend(std::iter::repeat_n(event.guard, count));
        }
        g.and(g.bool(steps.len() == 4), self.expansion.own(g.all(steps)))
    }

    /// Nothing if there are too many pairs.
    fn with_one_base(&mut self, placed: &[Placed]) -> Option<Term> {
        let g = self.g;
        let mut by_byte = FxHashMap::<(AddressSpace, Option<Term>, u64), Vec<&Placed>>::default();
        for one in placed {
            let (effect, address) = self.accesses[one.access];
            for at in 0..effect.size() {
                let (base, offset) = g.base_and_offset(g.offset(one.address, at as i64));
                by_byte
                    .entry((address.space, base, offset))
                    .or_default()
                    .push(one);
            }
        }
        let (mut found, mut pairs, mut conflicts) = (Vec::new(), 0, FxHashMap::default());
        for here in by_byte.values() {
            let accesses = Vec::from_iter(here.chunk_by(|a, b| a.access == b.access));
            for (at, &ours) in accesses.iter().enumerate() {
                for &theirs in &accesses[at..] {
                    let key = (ours[0].access, theirs[0].access);
                    let conflict = *conflicts
                        .entry(key)
                        .or_insert_with(|| self.conflict(key.0, key.1));
                    if g.value(conflict) == Some(0) {
                        continue;
                    }
                    // Of the lanes that surely make one access, it is enough to hold each against the first.
                    let is_sure = key.0 == key.1 && g.value(ours[0].guard) == Some(1);
                    let ours = if is_sure { &ours[..1] } else { ours };
                    pairs += ours.len() * theirs.len();
                    (pairs <= MOST_PAIRS).then_some(())?;
                    for (a, b) in ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b))) {
                        if a.item != b.item {
                            found.push(g.all([
                                conflict,
                                a.guard,
                                b.guard,
                                g.not(self.agree(a, b)),
                            ]));
                        }
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        Some(g.any(found))
    }

    /// Whether two lanes make one plain store of the same value to the same place.
    fn agree(&mut self, a: &Placed, b: &Placed) -> Term {
        let (g, effect) = (self.g, self.accesses[a.access].0);
        if a.access != b.access || a.address != b.address || effect.commutes.is_some() {
            return g.bool(false);
        }
        g.all(effect.scalars.iter().map(|scalar| {
            let [first, second] = [a, b].map(|it| self.expansion.in_item(scalar.1.bits, it.item));
            g.eq(first, second)
        }))
    }

    /// Addresses with different bases are compared by the whole spans that they cover.
    fn with_two_bases(&mut self, placed: &[Placed]) -> Option<Term> {
        let (g, mut spans) = (self.g, Vec::<Span>::new());
        for one in placed {
            let (base, offset) = g.base_and_offset(one.address);
            let start = negzero_term::signed(offset, g.width(one.address));
            let end = start.checked_add(self.accesses[one.access].0.size() as i64)?;
            match spans
                .last_mut()
                .filter(|it| (it.access, it.base) == (one.access, base))
            {
                Some(span) => {
                    (span.item, span.start, span.end) =
                        (None, span.start.min(start), span.end.max(end))
                }
                None => spans.push(Span {
                    access: one.access,
                    base,
                    item: Some(one.item),
                    start,
                    end,
                }),
            }
        }
        let (mut found, mut pairs) = (Vec::new(), 0);
        for (at, a) in spans.iter().enumerate() {
            for b in spans[..at]
                .iter()
                .filter(|b| b.base != a.base && (b.item.is_none() || b.item != a.item))
            {
                pairs += 1;
                (pairs <= MOST_PAIRS && found.len() <= MOST_RANGE_PAIRS).then_some(())?;
                let conflict = self.conflict(a.access, b.access);
                if g.value(conflict) == Some(0) {
                    continue;
                }
                let [first, second] = [a, b].map(|span| {
                    let address = self.accesses[span.access].1;
                    let base = span.base.unwrap_or(g.constant(g.width(address.bits), 0));
                    let bits = g.offset(base, span.start);
                    (Address { bits, ..address }, span.end.abs_diff(span.start))
                });
                found.push(g.and(conflict, overlaps(g, first, second)));
            }
        }
        Some(g.any(found))
    }
}
