//! The values that terms have in the lanes of one group, as far as its ids decide them.

use std::rc::Rc;

use negzero_term::{Graph, Node, Op, Term, mask, scalar};

use super::group::Group;
use super::leaf::{Leaf, garbage_in, over_wave};
use crate::wave::Collective;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Unknown,
    Same(u64),
    Lanes(Rc<[Option<u64>]>),
}

impl Column {
    pub fn of(lanes: usize, value: impl FnMut(usize) -> Option<u64>) -> Column {
        let values: Rc<[Option<u64>]> = (0..lanes).map(value).collect();
        match values.iter().all(|it| *it == values[0]) {
            true => values[0].map_or(Column::Unknown, Column::Same),
            false => Column::Lanes(values),
        }
    }

    #[inline]
    pub fn at(&self, lane: usize) -> Option<u64> {
        match self {
            Column::Unknown => None,
            Column::Same(value) => Some(*value),
            Column::Lanes(values) => values[lane],
        }
    }
}

pub(super) struct Columns<'a> {
    pub group: Group<'a>,
    /// By term.
    known: Vec<Option<Column>>,
    /// Whether the IR is read plainly, the hardware has no error, and garbage has its usual bits.
    is_plain: bool,
}

impl<'a> Columns<'a> {
    pub fn new(group: Group<'a>, is_plain: bool) -> Self {
        Columns {
            group,
            known: Vec::new(),
            is_plain,
        }
    }

    pub fn set(&mut self, term: Term, column: Column) {
        if self.known.len() <= term.index() {
            self.known.resize(term.index() + 1, None);
        }
        self.known[term.index()] = Some(column);
    }

    /// The value of `term` in one lane, if it is known.
    #[inline]
    pub fn at(
        &mut self,
        g: &Graph,
        leaf: &dyn Fn(Term) -> Leaf,
        term: Term,
        lane: usize,
    ) -> Option<u64> {
        match self.known.get(term.index()) {
            Some(Some(known)) => known.at(lane),
            _ => self.get(g, leaf, term).at(lane),
        }
    }

    pub fn get(&mut self, g: &Graph, leaf: &dyn Fn(Term) -> Leaf, term: Term) -> Column {
        if let Some(Some(known)) = self.known.get(term.index()) {
            return known.clone();
        }
        let column = stacker::maybe_grow(128 << 10, 4 << 20, || self.computed(g, leaf, term));
        self.set(term, column.clone());
        column
    }

    fn computed(&mut self, g: &Graph, leaf: &dyn Fn(Term) -> Leaf, term: Term) -> Column {
        let (node, lanes) = (g.node(term), self.group.lanes());
        let mut operand = |at: usize| self.get(g, leaf, node[at]);
        match node.op {
            Op::Const(value) => return Column::Same(value),
            Op::Unknown(_) => return self.unknown(g, leaf, term),
            Op::Ite => {
                return match operand(0) {
                    Column::Unknown => Column::Unknown,
                    Column::Same(holds) => operand(2 - holds as usize),
                    condition => {
                        let arms = [operand(2), operand(1)];
                        Column::of(lanes, |lane| arms[condition.at(lane)? as usize].at(lane))
                    }
                };
            }
            _ => {}
        }
        // One operand decides these, whatever the other is.
        let absorbing = match node.op {
            Op::And => Some(0),
            Op::Or => Some(mask(node.width)),
            _ => None,
        };
        let mut operands = Vec::with_capacity(node.operands().len());
        for at in 0..node.operands().len() {
            match operand(at) {
                Column::Unknown if absorbing.is_none() => return Column::Unknown,
                Column::Same(value) if Some(value) == absorbing => return Column::Same(value),
                column => operands.push(column),
            }
        }
        let first_width = g.width(node[0]);
        let in_lane = |lane: usize| {
            let mut values = [0; Node::MAX_OPERANDS];
            for (slot, column) in values.iter_mut().zip(&operands) {
                match column.at(lane) {
                    Some(value) => *slot = value,
                    None => {
                        return absorbing
                            .filter(|_| operands.iter().any(|it| it.at(lane) == absorbing));
                    }
                }
            }
            Some(scalar::apply(node.op, node.width, first_width, &values))
        };
        let varies = operands.iter().any(|it| matches!(it, Column::Lanes(_)));
        Column::of(if varies { lanes } else { 1 }, in_lane)
    }

    fn unknown(&mut self, g: &Graph, leaf: &dyn Fn(Term) -> Leaf, term: Term) -> Column {
        let (node, group, is_plain) = (g.node(term), self.group, self.is_plain);
        let (lanes, size) = (group.lanes(), group.wave_size);
        let mut operands =
            || Vec::from_iter(node.operands().iter().map(|&it| self.get(g, leaf, it)));
        match leaf(term) {
            Leaf::Id(id) => Column::of(lanes, |lane| Some(id.value(&group, lane))),
            Leaf::Across(Collective::At) => {
                let operands = operands();
                let source = |lane| Some(group.wave_of(lane) + operands[1].at(lane)? as usize);
                Column::of(lanes, |lane| operands[0].at(source(lane)?))
            }
            Leaf::Across(collective) => {
                let operand = operands().swap_remove(0);
                let wave = |first| over_wave(collective, size, |lane| operand.at(first + lane));
                let waves = Vec::from_iter((0..lanes).step_by(size).map(wave));
                Column::of(lanes, |lane| waves[lane / size])
            }
            Leaf::Choice | Leaf::Hardware if is_plain => Column::Same(0),
            Leaf::Garbage { seed, is_per_lane } if is_plain => {
                let operands = operands();
                Column::of(lanes, |lane| {
                    let arguments = operands.iter().map(|it| it.at(lane).unwrap_or(0));
                    Some(garbage_in((seed, is_per_lane), lane, arguments) & mask(node.width))
                })
            }
            _ => Column::Unknown,
        }
    }
}
