//! Writes collectives out, by evaluating their terms over other lanes' inputs.
//!
//! For a proof, this lane's number stays unknown, and another lane's input is an unknown function of
//! that lane's number. Whether some further lane takes a branch is left free. That covers every wave,
//! and some that cannot exist, so a difference found there is only a hint. A counterexample comes from
//! one given wave, in which everything is exact.

mod item;
mod stored;

use std::rc::Rc;

use negzero_term::{Graph, Kind, Op, Term, UnknownId, mask};
use rustc_hash::FxHashMap;

use super::{Collective, LANE_BITS, Lanes, Traits, Wave};
use crate::inputs;
use crate::role::Role;
pub(crate) use item::Item;
use item::Placed;

/// How many terms writing out may add to the graph.
const MOST_TERMS: usize = 400_000;
/// How often a lane's load may be held against a lane's store.
const MOST_COMPARISONS: usize = 600_000;

/// The lane that a term is evaluated for: this one, or the one with some other number.
type Viewer = Option<Term>;

pub(crate) struct Expansion<'w> {
    wave: &'w Wave<'w>,
    g: &'w Graph,
    lanes: Lanes,
    /// The wave of this lane, and the one whose terms are being written out.
    home: u32,
    current: u32,
    /// The sizes of the work-group along x and y, if the lanes are its first work-items.
    pub shape: Option<[u32; 2]>,
    /// Whether a second arbitrary lane is looked at.
    pub has_second_lane: bool,
    done: FxHashMap<(Term, u32, Viewer), Term>,
    /// By log and store.
    placed: FxHashMap<(usize, usize), Rc<Placed>>,
    limit: usize,
    comparisons: usize,
    /// Each input of another lane, with this lane's own.
    pub inputs: Vec<(Term, Term)>,
    /// The other lanes that have choices of their own.
    pub choosers: Vec<Item>,
}

impl<'w> Expansion<'w> {
    pub fn new(wave: &'w Wave<'w>, lanes: Lanes) -> Self {
        let home = match lanes {
            Lanes::Group { item, .. } => item / wave.size,
            _ => 0,
        };
        Expansion {
            wave,
            g: wave.g,
            lanes,
            home,
            current: home,
            shape: None,
            has_second_lane: false,
            done: FxHashMap::default(),
            placed: FxHashMap::default(),
            limit: wave.g.size() + MOST_TERMS,
            comparisons: 0,
            inputs: Vec::new(),
            choosers: Vec::new(),
        }
    }

    /// This lane's number, and the current wave's EXEC on entry, unless they are arbitrary.
    fn given(&self) -> Option<(u32, u64)> {
        let size = self.wave.size;
        match self.lanes {
            Lanes::Any => None,
            Lanes::Lone => Some((0, 1)),
            Lanes::Given { lane, exec } => Some((lane % size, exec)),
            Lanes::Group { item, items } => {
                Some((item % size, mask((items - self.current * size).min(size))))
            }
        }
    }

    /// Whether work was cut short. What was written out since then means nothing.
    pub fn is_exhausted(&self) -> bool {
        self.g.size() > self.limit
            || self.comparisons > MOST_COMPARISONS
            || negzero_term::work::is_over()
    }

    /// The lanes that are active on entry, in order. There are none unless they are given.
    pub fn items(&self) -> Vec<Item> {
        let size = self.wave.size;
        let numbers = match self.lanes {
            Lanes::Group { items, .. } => Vec::from_iter(0..items),
            _ => {
                let (_, exec) = self.given().unwrap_or_default();
                (0..size).filter(|lane| exec >> lane & 1 == 1).collect()
            }
        };
        let item = |number: u32| Item {
            wave: number / size,
            lane: self.number(number % size),
        };
        numbers.into_iter().map(item).collect()
    }

    /// The same but for this one.
    pub fn neighbours(&self) -> Vec<Item> {
        let is_other = |it: &Item| (it.wave, it.lane) != (self.home, self.own_number());
        self.items().into_iter().filter(is_other).collect()
    }

    fn number(&self, lane: u32) -> Term {
        self.g.constant(LANE_BITS, lane.into())
    }

    fn own_number(&self) -> Term {
        self.given()
            .map_or(self.wave.lane, |(lane, _)| self.number(lane))
    }

    /// `term` for this lane.
    pub fn own(&mut self, term: Term) -> Term {
        self.seen(term, None)
    }

    /// `term` for the lane of the current wave that has this number.
    fn at(&mut self, term: Term, lane: Term) -> Term {
        let is_own = lane == self.own_number() && self.current == self.home;
        self.seen(term, (!is_own).then_some(lane))
    }

    /// `term` for this item.
    pub fn in_item(&mut self, term: Term, item: Item) -> Term {
        let outer = std::mem::replace(&mut self.current, item.wave);
        let seen = self.at(term, item.lane);
        self.current = outer;
        seen
    }

    /// Whether this item has a copy of this choice.
    pub fn has_copy(&self, choice: Term, item: Item) -> bool {
        self.done
            .contains_key(&(choice, item.wave, Some(item.lane)))
    }

    fn is_consecutive(&self) -> bool {
        matches!(self.lanes, Lanes::Given { .. } | Lanes::Group { .. })
    }

    fn seen(&mut self, term: Term, viewer: Viewer) -> Term {
        let (wave, traits) = (self.wave, self.wave.traits(term));
        let viewer = viewer.filter(|_| traits.intersects(Traits::VARIES | Traits::CHOSEN));
        let is_open = traits.intersects(Traits::COLLECTIVE | Traits::MASKED | Traits::NUMBERED)
            || traits.contains(Traits::VARIES) && self.is_consecutive();
        if viewer.is_none() && !is_open {
            return term;
        }
        if let Some(&known) = self.done.get(&(term, self.current, viewer)) {
            return known;
        }
        if self.is_exhausted() {
            return self.g.constant(self.g.width(term), 0);
        }
        let new = match (wave.collective(term), self.g.node(term).op) {
            (Some(collective), _) => stacker::maybe_grow(256 << 10, 4 << 20, || {
                self.collected(collective, term, viewer)
            }),
            (None, Op::Unknown(id)) => self.unknown(id, term, viewer),
            _ => wave.rebuilt(term, |operand| self.seen(operand, viewer)),
        };
        self.done.insert((term, self.current, viewer), new);
        new
    }

    /// `condition` in each of these lanes.
    fn each(&mut self, condition: Term, lanes: std::ops::Range<u32>) -> Vec<Term> {
        let needs_entry = self.wave.implies(condition, self.wave.entered);
        let bit = |lane: u32| match self.given() {
            Some((_, exec)) if needs_entry && exec >> lane & 1 == 0 => self.g.bool(false),
            _ => self.at(condition, self.number(lane)),
        };
        lanes.map(bit).collect()
    }

    fn collected(&mut self, collective: Collective, term: Term, viewer: Viewer) -> Term {
        let (g, size, node) = (self.g, self.wave.size, self.g.node(term));
        let free =
            |what: &str| g.variable(&format!("{what} {}", term.index()), Kind::Input, node.width);
        match (collective, self.given()) {
            (Collective::Stored(read), _) => {
                let [address, initial] = [0, 1].map(|at| self.seen(node[at], viewer));
                let reader = Item {
                    wave: self.current,
                    lane: viewer.unwrap_or(self.own_number()),
                };
                self.stored(read, reader, address, initial)
            }
            (Collective::At, _) => {
                let lane = match self.given() {
                    Some((lane, _)) if node[1] == self.wave.lane_number(self.wave.second_lane) => {
                        self.number(lane ^ 1)
                    }
                    _ => self.seen(node[1], viewer),
                };
                self.at(node[0], lane)
            }
            (Collective::Ballot { is_high }, _) => {
                let first = 32 * u32::from(is_high);
                g.join(&self.each(node[0], first..first + 32))
            }
            (Collective::Any | Collective::AnyToRuleOut, Some(_)) => {
                g.any(self.each(node[0], 0..size))
            }
            (Collective::AnyToRuleOut, None) => self.own(node[0]),
            (Collective::Any, None) => {
                let second = self.wave.lane_number(self.wave.second_lane);
                let second = self.has_second_lane.then(|| self.at(node[0], second));
                g.any(
                    [self.own(node[0]), free("further lanes of")]
                        .into_iter()
                        .chain(second),
                )
            }
            (Collective::First, Some(_)) => {
                let lanes = self.each(node[0], 0..size).into_iter().zip(0..size).rev();
                lanes.fold(self.number(0), |later, (holds, lane)| {
                    g.ite(holds, self.number(lane), later)
                })
            }
            (Collective::First, None) => free("first lane of"),
        }
    }

    /// The value of one of the work-item ids in the lane with this number.
    fn workitem_id(&self, id: Term, lane: Term) -> Term {
        let (g, size) = (self.g, self.wave.size);
        let axis = (0..3).position(|axis| inputs::workitem(g, axis) == id);
        let Some([width, height]) = self.shape else {
            return match axis {
                Some(0) => g.insert(id, 0, g.extract(lane, 0, size.ilog2())),
                _ => id,
            };
        };
        let item = g.offset(g.zext(lane, 32), (self.current * size).into());
        let [width, height] = [width, height].map(|it| g.constant(32, it.into()));
        let value = match axis {
            Some(0) => g.urem(item, width),
            Some(1) => g.urem(g.udiv(item, width), height),
            _ => g.udiv(item, g.mul(width, height)),
        };
        g.zext(value, g.width(id))
    }

    fn unknown(&mut self, id: UnknownId, term: Term, viewer: Viewer) -> Term {
        let (g, wave, node) = (self.g, self.wave, self.g.node(term));
        let number = viewer.unwrap_or(self.own_number());
        if term == wave.lane_unknown {
            return number;
        }
        if self.is_consecutive() && Role::of(g, id) == Role::WorkItemId {
            return self.workitem_id(term, number);
        }
        if let (true, Some((_, exec))) = (term == wave.entered, self.given()) {
            return g.bit(g.lshr(g.constant(64, exec), g.zext(number, 64)), 0);
        }
        let operands = Vec::from_iter(node.operands().iter().map(|&it| self.seen(it, viewer)));
        let own = match term == wave.entered {
            true => g.bool(true),
            false => g.build(node.op, node.width, &operands),
        };
        let Some(lane) = viewer else {
            return own;
        };
        let unknown = g.unknown(id);
        if crate::role::is_chosen(g, id) {
            let wave = self.current;
            if !self.choosers.contains(&Item { wave, lane }) {
                self.choosers.push(Item { wave, lane });
            }
            return g.fresh(
                &format!("{} in another lane", unknown.name),
                unknown.kind,
                unknown.width,
            );
        }
        if !crate::role::is_per_lane(g, id) {
            return own;
        }
        if self.given().is_none() {
            let arguments = [&[lane], &operands[..]].concat();
            let theirs = g.function(
                &format!("{} in lane", unknown.name),
                Kind::Input,
                unknown.width,
                &arguments,
            );
            self.inputs.push((theirs, term));
            return g.ite(g.eq(lane, wave.lane), own, theirs);
        }
        let candidates =
            (0..wave.size).filter(|&it| g.value(lane).is_none_or(|lane| lane == u64::from(it)));
        let is_own = |lane| self.number(lane) == self.own_number() && self.current == self.home;
        let candidates = Vec::from_iter(candidates.filter(|&it| !is_own(it)));
        candidates.into_iter().fold(own, |rest, other| {
            let name = format!(
                "{} in lane {}",
                unknown.name,
                self.current * wave.size + other
            );
            let theirs = g.function(&name, Kind::Input, unknown.width, &operands);
            self.inputs.push((theirs, term));
            g.ite(g.eq(lane, self.number(other)), theirs, rest)
        })
    }
}

impl Wave<'_> {
    /// Whether any of these terms looks at the second arbitrary lane.
    pub fn asks_second_lane(&self, terms: &[Term]) -> bool {
        let open = Vec::from_iter(terms.iter().copied().filter(|&it| self.involves_others(it)));
        self.g.cone(&open).contains(&self.second_lane)
    }
}
