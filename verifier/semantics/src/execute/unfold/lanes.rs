//! A path's terms as each lane of one group has them.

use negzero_term::{Kind, Node, Op, Term, UnknownId, mask, scalar};
use rustc_hash::FxHashMap;

use super::world::World;
use crate::envelope::Envelope;
use crate::execute::columns::{Column, Columns};
use crate::execute::group::Group;
use crate::execute::leaf::{Leaf, garbage_in};
use crate::execute::path::Path;
use crate::freedom::Choice;
use crate::wave::{Collective, LANE_BITS};

pub(super) struct Lanes<'a> {
    pub world: &'a World<'a>,
    pub path: &'a Path,
    pub group: Group<'a>,
    /// Tells this unfolding's own unknowns from those of others in the same graph.
    number: usize,
    columns: Columns<'a>,
    /// By term and lane.
    done: Vec<Vec<Option<Term>>>,
    /// The path's unknowns that mean the same in every unfolding.
    shared: FxHashMap<UnknownId, UnknownId>,
    /// Each choice that some lane has been given, with that lane.
    chosen: Vec<(Term, usize)>,
}

impl<'a> Lanes<'a> {
    pub fn new(world: &'a World<'a>, path: &'a Path, group: Group<'a>) -> Self {
        Lanes {
            world,
            path,
            group,
            number: world.g.size(),
            columns: Columns::new(group, false),
            done: vec![Vec::new(); path.graph().size()],
            shared: FxHashMap::default(),
            chosen: Vec::new(),
        }
    }

    /// Whether the ids alone show a condition to be the same in all lanes, and if so its value.
    pub fn settled(&mut self, condition: Term) -> Option<bool> {
        let path = self.path;
        match self
            .columns
            .get(path.graph(), &|it| path.leaf(it), condition)
        {
            Column::Same(holds) => Some(holds != 0),
            _ => None,
        }
    }

    /// Whether the ids alone decide a term in this lane.
    pub fn is_known(&mut self, term: Term, lane: usize) -> bool {
        let path = self.path;
        self.columns
            .at(path.graph(), &|it| path.leaf(it), term, lane)
            .is_some()
    }

    pub fn set(&mut self, term: Term, lane: usize, value: Term) {
        let column = &mut self.done[term.index()];
        if column.is_empty() {
            column.resize(self.group.lanes(), None);
        }
        column[lane] = Some(value);
    }

    pub fn value(&mut self, term: Term, lane: usize) -> Term {
        if let Some(&Some(known)) = self.done[term.index()].get(lane) {
            return known;
        }
        let (path, lifted) = (self.path, self.path.graph());
        let value = match self.columns.at(lifted, &|it| path.leaf(it), term, lane) {
            Some(number) => return self.world.g.constant(lifted.width(term), number),
            None => stacker::maybe_grow(128 << 10, 4 << 20, || self.built(term, lane)),
        };
        self.set(term, lane, value);
        value
    }

    fn built(&mut self, term: Term, lane: usize) -> Term {
        let (g, node) = (self.world.g, self.path.graph().node(term));
        if let Op::Unknown(id) = node.op {
            return self.unknown(id, term, lane);
        }
        let first = self.value(node[0], lane);
        match (node.op, g.value(first)) {
            (Op::Ite, Some(holds)) => return self.value(node[2 - holds as usize], lane),
            (Op::And, Some(0)) => return first,
            _ => {}
        }
        let (mut operands, count) = ([first; Node::MAX_OPERANDS], node.operands().len());
        for at in 1..count {
            operands[at] = self.value(node[at], lane);
        }
        let operands = &operands[..count];
        if operands.iter().all(|&it| g.value(it).is_some()) {
            let numbers =
                std::array::from_fn(|at| operands.get(at).and_then(|&it| g.value(it)).unwrap_or(0));
            return g.constant(
                node.width,
                scalar::apply(node.op, node.width, g.width(first), &numbers),
            );
        }
        g.build_on_numbers(node.op, node.width, operands)
    }

    fn unknown(&mut self, id: UnknownId, term: Term, lane: usize) -> Term {
        let (world, g, lifted) = (self.world, self.world.g, self.path.graph());
        let node = lifted.node(term);
        let leaf = self.path.leaf_of(id);
        if let Leaf::Across(collective) = leaf {
            return self.across(collective, term, lane);
        }
        let mut operands = Vec::from_iter(node.operands().iter().map(|&it| self.value(it, lane)));
        let numbers: Option<Vec<u64>> = operands.iter().map(|&it| g.value(it)).collect();
        match (leaf, numbers) {
            // No lane uses what it has not loaded.
            (Leaf::Loaded, _) => return g.constant(node.width, 0),
            (Leaf::Choice, _) => {
                self.chosen.push((term, lane));
                let keys = [self.number as u64, lane as u64];
                return world.unknown(("choice", id.index()), Kind::Choice, node.width, &keys);
            }
            (Leaf::Garbage { seed, is_per_lane }, Some(numbers)) if world.is_one_run => {
                let bits = garbage_in((seed, is_per_lane), lane, numbers.into_iter());
                return g.constant(node.width, bits & mask(node.width));
            }
            (Leaf::Garbage { is_per_lane, .. }, _) if is_per_lane || operands.is_empty() => {
                let owner = if is_per_lane {
                    lane
                } else {
                    self.group.wave_of(lane)
                };
                operands.push(g.constant(32, owner as u64));
            }
            _ => {}
        }
        if let Some(&known) = self.shared.get(&id) {
            return g.build(Op::Unknown(known), node.width, &operands);
        }
        let mut unknown = lifted.unknown(id);
        // Such a name is only unique within its own graph.
        if unknown.name.contains('#') {
            unknown.name += &format!(" of unfolding {}", self.number);
        }
        let new = g.function(&unknown.name, unknown.kind, node.width, &operands);
        if let Op::Unknown(known) = g.node(new).op {
            self.shared.insert(id, known);
        }
        new
    }

    fn across(&mut self, collective: Collective, term: Term, lane: usize) -> Term {
        let (g, node) = (self.world.g, self.path.graph().node(term));
        let (first, size) = (self.group.wave_of(lane), self.group.wave_size);
        let number = |lane: usize| g.constant(LANE_BITS, lane as u64);
        if collective == Collective::At {
            let source = self.value(node[1], lane);
            if let Some(source) = g.value(source) {
                return self.value(node[0], first + source as usize);
            }
            return (1..size).fold(self.value(node[0], first), |rest, other| {
                g.ite(
                    g.eq(source, number(other)),
                    self.value(node[0], first + other),
                    rest,
                )
            });
        }
        if lane != first {
            return self.value(term, first);
        }
        let mut each = |lanes: std::ops::Range<usize>| {
            Vec::from_iter(lanes.map(|it| self.value(node[0], first + it)))
        };
        match collective {
            Collective::Ballot { is_high: false } => g.join(&each(0..32)),
            Collective::Ballot { is_high: true } => g.join(&each(32..64)),
            Collective::First => (each(0..size).into_iter().enumerate())
                .rfold(number(0), |later, (lane, holds)| {
                    g.ite(holds, number(lane), later)
                }),
            _ => g.any(each(0..size)),
        }
    }

    /// Adds each lane's copies of the choices and envelopes that the terms so far depend on.
    pub fn add_choices(&mut self, choices: &mut Vec<Choice>, envelopes: &mut Vec<Envelope>) {
        let lifted = &self.path.lifted;
        // A choice is copied when its first unknown is met, since that one selects the second.
        let by_unknown = lifted
            .choices
            .iter()
            .filter_map(|it| Some((it.gate.or(it.value)?, it)));
        let by_unknown = FxHashMap::from_iter(by_unknown);
        let by_value = FxHashMap::from_iter(lifted.envelopes.iter().map(|it| (it.value, it)));
        while let Some((unknown, lane)) = self.chosen.pop() {
            if let Some(&choice) = by_unknown.get(&unknown) {
                let [gate, value] =
                    [choice.gate, choice.value].map(|it| it.map(|it| self.value(it, lane)));
                choices.push(Choice {
                    gate,
                    value,
                    ..choice.clone()
                });
            }
            if let Some(&envelope) = by_value.get(&unknown) {
                let [value, center, applies] = [envelope.value, envelope.center, envelope.applies]
                    .map(|it| self.value(it, lane));
                envelopes.push(Envelope {
                    value,
                    center,
                    applies,
                    ..*envelope
                });
            }
        }
    }
}
