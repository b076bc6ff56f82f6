//! Writes collectives out, by evaluating their terms over other lanes' inputs.
//!
//! For a proof, this lane's number stays unknown, and another lane's input is an unknown function of
//! that lane's number. Whether some further lane takes a branch is left free. That covers every wave,
//! and some that cannot exist, so a difference found there is only a hint. A counterexample comes from
//! one given wave, in which everything is exact.

use negzero_term::{Graph, Kind, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use super::{Collective, LANE_BITS, Traits, Wave};
use crate::role::Role;

/// How many terms writing out may add to the graph.
const MOST_TERMS: usize = 400_000;

/// The waves that a check is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lanes {
    /// Any lane, under any EXEC, among any neighbours.
    Any,
    /// Lane 0 alone, with any work-item id.
    Lone,
    /// One lane, among the lanes of `exec`. They hold consecutive work-items.
    Given { lane: u32, exec: u64 },
}

/// The lane that a term is evaluated for: this one, or the one with some other number.
type Viewer = Option<Term>;

pub(crate) struct Expansion<'w> {
    wave: &'w Wave<'w>,
    g: &'w Graph,
    /// This lane's number and EXEC on entry, unless they are arbitrary.
    given: Option<(u32, u64)>,
    /// The work-item id, if the lanes hold consecutive ones.
    consecutive: Option<Term>,
    /// Whether a second arbitrary lane is looked at.
    pub has_second_lane: bool,
    done: FxHashMap<(Term, Viewer), Term>,
    limit: usize,
    /// Each input of another lane, with this lane's own.
    pub inputs: Vec<(Term, Term)>,
    /// The other lanes that have choices of their own.
    pub choosers: Vec<Term>,
}

impl<'w> Expansion<'w> {
    /// `workitem` is the unknown for the work-item's id along x.
    pub fn new(wave: &'w Wave<'w>, lanes: Lanes, workitem: Term) -> Self {
        let g = wave.g;
        Expansion {
            wave,
            g,
            given: match lanes {
                Lanes::Any => None,
                Lanes::Lone => Some((0, 1)),
                Lanes::Given { lane, exec } => Some((lane % wave.size, exec)),
            },
            consecutive: matches!(lanes, Lanes::Given { .. }).then_some(workitem),
            has_second_lane: false,
            done: FxHashMap::default(),
            limit: g.size() + MOST_TERMS,
            inputs: Vec::new(),
            choosers: Vec::new(),
        }
    }

    /// Whether work was cut short. What was written out since then means nothing.
    pub fn is_exhausted(&self) -> bool {
        self.g.size() > self.limit
    }

    /// The lanes of a given wave that are active on entry, but for this one.
    pub fn neighbours(&self) -> Vec<Term> {
        let (lane, exec) = self.given.unwrap_or_default();
        let others = (0..self.wave.size).filter(|&other| other != lane && exec >> other & 1 == 1);
        others.map(|other| self.number(other)).collect()
    }

    fn number(&self, lane: u32) -> Term {
        self.g.constant(LANE_BITS, lane.into())
    }

    fn own_number(&self) -> Term {
        self.given
            .map_or(self.wave.lane, |(lane, _)| self.number(lane))
    }

    /// `term` for this lane.
    pub fn own(&mut self, term: Term) -> Term {
        self.seen(term, None)
    }

    /// `term` for the lane with this number.
    pub fn at(&mut self, term: Term, lane: Term) -> Term {
        self.seen(term, Some(lane).filter(|&lane| lane != self.own_number()))
    }

    /// Whether the lane with this number has a copy of this choice.
    pub fn has_copy(&self, choice: Term, lane: Term) -> bool {
        self.done.contains_key(&(choice, Some(lane)))
    }

    fn seen(&mut self, term: Term, viewer: Viewer) -> Term {
        let (wave, traits) = (self.wave, self.wave.traits(term));
        let viewer = viewer.filter(|_| traits.intersects(Traits::VARIES | Traits::CHOSEN));
        let is_open = traits.intersects(Traits::COLLECTIVE | Traits::MASKED | Traits::NUMBERED)
            || traits.contains(Traits::VARIES) && self.consecutive.is_some();
        if viewer.is_none() && !is_open {
            return term;
        }
        if let Some(&known) = self.done.get(&(term, viewer)) {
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
        self.done.insert((term, viewer), new);
        new
    }

    /// `condition` in each of these lanes.
    fn each(&mut self, condition: Term, lanes: std::ops::Range<u32>) -> Vec<Term> {
        let needs_entry = self.wave.implies(condition, self.wave.entered);
        let bit = |lane: u32| match self.given {
            Some((_, exec)) if needs_entry && exec >> lane & 1 == 0 => self.g.bool(false),
            _ => self.at(condition, self.number(lane)),
        };
        lanes.map(bit).collect()
    }

    fn collected(&mut self, collective: Collective, term: Term, viewer: Viewer) -> Term {
        let (g, size, node) = (self.g, self.wave.size, self.g.node(term));
        let free =
            |what: &str| g.variable(&format!("{what} {}", term.index()), Kind::Input, node.width);
        match (collective, self.given) {
            (Collective::At, _) => {
                let lane = match self.given {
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

    fn unknown(&mut self, id: UnknownId, term: Term, viewer: Viewer) -> Term {
        let (g, wave, node) = (self.g, self.wave, self.g.node(term));
        let number = viewer.unwrap_or(self.own_number());
        if term == wave.lane_unknown {
            return number;
        }
        if Some(term) == self.consecutive {
            return g.insert(term, 0, g.extract(number, 0, wave.size.ilog2()));
        }
        if let (true, Some((_, exec))) = (term == wave.entered, self.given) {
            return g.bit(g.lshr(g.constant(64, exec), g.zext(number, 64)), 0);
        }
        let operands = Vec::from_iter(node.operands().iter().map(|&it| self.seen(it, viewer)));
        let own = match term == wave.entered {
            true => g.bool(true),
            false => g.build(node.op, node.width, &operands),
        };
        let is_shared_id = self.consecutive.is_some() && Role::of(g, id) == Role::WorkItemId;
        let Some(lane) = viewer.filter(|_| !is_shared_id) else {
            return own;
        };
        let unknown = g.unknown(id);
        if crate::role::is_chosen(g, id) {
            if !self.choosers.contains(&lane) {
                self.choosers.push(lane);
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
        if self.given.is_none() {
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
        let candidates =
            Vec::from_iter(candidates.filter(|&it| self.number(it) != self.own_number()));
        candidates.into_iter().fold(own, |rest, other| {
            let name = format!("{} in lane {other}", unknown.name);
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
