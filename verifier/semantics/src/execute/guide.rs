//! One group as the guide of a lifting.
//!
//! At first only its ids decide conditions, so that the terms hold for any contents of the buffers.
//! Once a loop depends on what memory holds, the guide runs the tape as it is written, and decides
//! every condition. The path is then valid for those contents only.

use std::cell::RefCell;

use negzero_term::{Graph, Term};
use rustc_hash::FxHashMap;

use super::columns::{Column, Columns};
use super::group::Group;
use super::leaf::Leaf;
use super::storage::{Draft, Storage, operate};
use super::watch::{Turn, Watch};
use crate::launch::{Side, Tape};
use crate::wave::{Guide, Wave};

/// One side's memory, with how many operations of its tape have been made.
struct Follower<'a> {
    memory: Draft<'a>,
    watch: Watch<'a>,
    made: usize,
}

struct State<'a> {
    columns: Columns<'a>,
    /// The oldest condition that holds in these lanes, by whether it is uniform and whose loads it
    /// reads. Each side is emulated alone, so it cannot take a condition on the other's loads.
    first: FxHashMap<(Vec<bool>, bool, [bool; 2]), Term>,
    /// By side, whether a term depends on what it loads. This is kept once memory is followed.
    readers: FxHashMap<Term, [bool; 2]>,
    /// Each condition that was replaced, with its replacement.
    replaced: FxHashMap<Term, Term>,
    followers: Option<[Follower<'a>; 2]>,
    /// The conditions that were taken to be known.
    premises: Vec<Term>,
}

impl State<'_> {
    fn readers_of(&mut self, g: &Graph, term: Term) -> [bool; 2] {
        if self.followers.is_none() {
            return [false; 2];
        }
        if let Some(&known) = self.readers.get(&term) {
            return known;
        }
        let node = g.node(term);
        let gather = || {
            node.operands()
                .iter()
                .fold([false; 2], |[ir, code], &operand| {
                    let [in_ir, in_code] = self.readers_of(g, operand);
                    [ir || in_ir, code || in_code]
                })
        };
        let readers = stacker::maybe_grow(64 << 10, 2 << 20, gather);
        self.readers.insert(term, readers);
        readers
    }
}

pub(super) struct GroupGuide<'a> {
    g: &'a Graph,
    tape: &'a Tape,
    storage: &'a [Storage; 2],
    state: RefCell<State<'a>>,
}

impl<'a> GroupGuide<'a> {
    pub fn new(g: &'a Graph, group: Group<'a>, tape: &'a Tape, storage: &'a [Storage; 2]) -> Self {
        let state = State {
            columns: Columns::new(group, false),
            first: FxHashMap::default(),
            readers: FxHashMap::default(),
            replaced: FxHashMap::default(),
            followers: None,
            premises: Vec::new(),
        };
        GroupGuide {
            g,
            tape,
            storage,
            state: state.into(),
        }
    }

    /// What must hold in every lane of a group for the terms to be valid there.
    pub fn premises(&self) -> Vec<Term> {
        self.state.borrow().premises.clone()
    }

    pub fn follows_memory(&self) -> bool {
        self.state.borrow().followers.is_some()
    }

    fn follow_memory(&self) {
        let state = &mut *self.state.borrow_mut();
        let follower = |side: Side| {
            let mut watch = Watch::new(&self.tape.plan, side);
            watch.enter(&state.columns.group);
            Follower {
                memory: Draft::over(&self.storage[side as usize]),
                watch,
                made: 0,
            }
        };
        state.followers = Some(Side::BOTH.map(follower));
        state.columns = Columns::new(state.columns.group, true);
    }

    fn column(&self, wave: &Wave, condition: Term) -> Column {
        let (g, state) = (self.g, &mut *self.state.borrow_mut());
        let (leaf, group) = (|term| Leaf::of(g, wave, term), state.columns.group);
        let tapes = self.tape.operations.borrow();
        for (follower, tape) in state.followers.iter_mut().flatten().zip(tapes.iter()) {
            for position in follower.made..tape.len() {
                let numbers = |term| {
                    let column = state.columns.get(g, &leaf, term);
                    Vec::from_iter((0..group.lanes()).map(|lane| column.at(lane).unwrap_or(0)))
                };
                let operands = Vec::from_iter(tape[position].operands().into_iter().map(numbers));
                let turn = Turn {
                    group,
                    tape,
                    position,
                    lane: 0,
                };
                let found = operate(
                    g,
                    (&mut follower.memory, &mut follower.watch),
                    false,
                    turn,
                    &operands,
                );
                for (term, values) in tape[position].results().into_iter().flatten().zip(found) {
                    if g.value(term).is_none() {
                        let side = follower.watch.side;
                        state
                            .readers
                            .insert(term, [side == Side::Ir, side == Side::Code]);
                        (state.columns)
                            .set(term, Column::of(group.lanes(), |lane| Some(values[lane])));
                    }
                }
            }
            follower.made = tape.len();
        }
        state.columns.get(g, &leaf, condition)
    }
}

impl Guide for GroupGuide<'_> {
    fn settled(&self, wave: &Wave, condition: Term) -> Term {
        if let Some(&known) = self.state.borrow().replaced.get(&condition) {
            return known;
        }
        let (g, column) = (self.g, self.column(wave, condition));
        let state = &mut *self.state.borrow_mut();
        let settled = match column {
            Column::Unknown => return condition,
            Column::Same(holds) => g.bool(holds != 0),
            Column::Lanes(lanes) => {
                let Some(lanes) = lanes.iter().map(|it| Some((*it)? != 0)).collect() else {
                    return condition;
                };
                // An older term cannot hold the one that it replaces.
                let readers = state.readers_of(g, condition);
                let first = state
                    .first
                    .entry((lanes, wave.is_uniform(condition), readers));
                *first
                    .and_modify(|it| *it = condition.min(*it))
                    .or_insert(condition)
            }
        };
        if settled != condition {
            state.premises.push(g.eq(condition, settled));
            state.replaced.insert(condition, settled);
        }
        settled
    }

    fn repeats(&self, wave: &Wave, condition: Term) -> bool {
        let lanes = self.state.borrow().columns.group.lanes();
        let column = self.column(wave, condition);
        if (0..lanes).any(|lane| column.at(lane) == Some(1)) {
            return true;
        }
        if column != Column::Same(0) && !self.follows_memory() {
            self.follow_memory();
            return self.repeats(wave, condition);
        }
        self.state.borrow_mut().premises.push(self.g.not(condition));
        false
    }
}
