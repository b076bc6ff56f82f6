//! A whole wave, described by the terms of one arbitrary lane.
//!
//! All lanes run one program, so a term over "this lane's" inputs describes each of them. The lane's
//! number is an unknown, and so is whether it is active on entry. What involves other lanes is a
//! [`Collective`] of such a term: its value in another lane, or the mask of the lanes where it holds.
//!
//! Most collectives cancel while the code runs. This lane's bit of `ballot(c)` is `c`, and a value
//! that no lane's input reaches is the same in all lanes. Then the two sides are as small as those of
//! a machine with one lane. The collectives that are left are written out by `expand`, either for
//! every wave at once or for one given wave.

mod assuming;
mod collective;
mod diagram;
mod expand;
mod guide;
mod lanes;
mod log;
mod masks;

use std::cell::RefCell;
use std::rc::Rc;

use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::FxHashMap;

use crate::role::{self, Role};
pub(crate) use collective::Collective;
use collective::{Collectives, collective_term};
use diagram::Diagrams;
pub(crate) use expand::{Expansion, Item};
pub use lanes::Lanes;
pub(crate) use log::{Log, Order};

/// The width of a lane's number.
pub(crate) const LANE_BITS: u32 = 6;

/// The name of the unknown that numbers the lane, which a witness lists too.
pub const LANE: &str = "lane";

pub(crate) fn lane_unknown(g: &Graph) -> Term {
    role::per_lane(g, Role::Lane.variable(g, LANE, LANE_BITS))
}

bitflags::bitflags! {
    /// What a term depends on, outside the first operands of its collectives.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Traits: u8 {
        /// An input that each lane has for itself.
        const VARIES = 1;
        /// A choice, which each lane may make for itself.
        const CHOSEN = 2;
        /// Which lanes are active.
        const MASKED = 4;
        /// The lane's number.
        const NUMBERED = 8;
        /// A collective.
        const COLLECTIVE = 16;
    }
}

/// The work-group that a launch is lifted for.
pub(crate) trait Guide {
    /// A condition that holds in the same lanes of the group.
    fn settled(&self, wave: &Wave, condition: Term) -> Term;

    /// Whether a loop goes on in some lane, even if that depends on what memory holds.
    fn repeats(&self, wave: &Wave, condition: Term) -> bool;
}

pub(crate) struct Wave<'g> {
    g: &'g Graph,
    pub guide: Option<&'g dyn Guide>,
    /// 32 or 64.
    pub size: u32,
    /// This lane's number.
    pub lane: Term,
    /// Whether this lane is active on entry.
    pub entered: Term,
    /// The unknown behind `lane`, and the one that numbers a second arbitrary lane.
    lane_unknown: Term,
    second_lane: Term,
    /// The size that the graph had when this wave was made.
    number: usize,
    collectives: Collectives,
    logs: RefCell<Vec<Rc<Log>>>,
    /// Those of each term, by its index, as far as they have been asked for.
    traits: RefCell<Vec<Traits>>,
    diagrams: RefCell<Diagrams>,
    /// By premise and term.
    simplified: RefCell<FxHashMap<(Term, Term), Term>>,
    /// By the term that holds a mask, the position of the mask in it, and the half of the wave.
    own_bits: RefCell<FxHashMap<(Term, u32, bool), Term>>,
}

impl<'g> Wave<'g> {
    pub fn new(g: &'g Graph, size: u32) -> Self {
        // It comes first, so that it lies at the bottom of every decision diagram.
        let entered = role::per_lane(g, g.variable("active on entry", Kind::Input, 1));
        let lane_unknown = lane_unknown(g);
        let mut wave = Wave {
            g,
            guide: None,
            size,
            lane: lane_unknown,
            entered,
            lane_unknown,
            second_lane: g.variable("another lane", Kind::Input, LANE_BITS),
            number: g.size(),
            collectives: Rc::default(),
            logs: RefCell::default(),
            traits: RefCell::default(),
            diagrams: RefCell::default(),
            simplified: RefCell::default(),
            own_bits: RefCell::default(),
        };
        wave.lane = wave.lane_number(lane_unknown);
        wave
    }

    pub fn new_log(&self) -> Rc<Log> {
        let mut logs = self.logs.borrow_mut();
        let log = Rc::new(Log::new(logs.len(), self.number, self.collectives.clone()));
        logs.push(log.clone());
        log
    }

    /// Any number, modulo the size of the wave.
    pub fn lane_number(&self, number: Term) -> Term {
        (self.g).zext(self.g.zext(number, self.size.ilog2()), LANE_BITS)
    }

    fn collect(&self, collective: Collective, width: u32, operands: &[Term]) -> Term {
        collective_term(
            self.g,
            (self.number, &self.collectives),
            collective,
            width,
            operands,
        )
    }

    pub fn collective(&self, term: Term) -> Option<Collective> {
        match self.g.node(term).op {
            Op::Unknown(id) => self.collectives.borrow().get(&id).copied(),
            _ => None,
        }
    }

    fn traits(&self, term: Term) -> Traits {
        if let Some(&known) = self.traits.borrow().get(term.index()) {
            return known;
        }
        let (g, mut traits) = (self.g, self.traits.borrow_mut());
        for next in g.terms_from(traits.len()) {
            let node = g.node(next);
            let inherited =
                |operands: &[Term]| operands.iter().map(|it| traits[it.index()]).collect();
            let own = match node.op {
                Op::Unknown(_) if next == self.entered => Traits::VARIES | Traits::MASKED,
                Op::Unknown(_) if next == self.lane_unknown => Traits::VARIES | Traits::NUMBERED,
                Op::Unknown(id) => match self.collective(next) {
                    Some(Collective::Any) => Traits::COLLECTIVE | Traits::MASKED,
                    Some(Collective::Stored(_)) => {
                        Traits::COLLECTIVE | Traits::VARIES | inherited(node.operands())
                    }
                    Some(_) => Traits::COLLECTIVE | inherited(&node.operands()[1..]),
                    None if role::is_per_lane(g, id) => Traits::VARIES | inherited(node.operands()),
                    None if role::is_chosen(g, id) => Traits::CHOSEN,
                    None => inherited(node.operands()),
                },
                _ => inherited(node.operands()),
            };
            traits.push(own);
        }
        traits[term.index()]
    }

    /// Whether a term plainly has one value in all lanes.
    pub fn is_uniform(&self, term: Term) -> bool {
        !self.traits(term).contains(Traits::VARIES)
    }

    /// Whether a term depends on where its lane is, or on what other lanes hold.
    pub fn involves_others(&self, term: Term) -> bool {
        (self.traits(term)).intersects(Traits::COLLECTIVE | Traits::NUMBERED)
    }

    /// `value` as the lane with this number has it.
    pub fn at(&self, mut value: Term, lane: Term) -> Term {
        let (g, lane) = (self.g, self.lane_number(lane));
        // This is what reads an SGPR back from the lane that it was spilled to.
        if g.value(lane).is_some() {
            value = self.renumbered(value, lane, &mut FxHashMap::default());
        }
        if self.is_uniform(value) || lane == self.lane {
            return value;
        }
        self.collect(Collective::At, g.width(value), &[value, lane])
    }

    fn renumbered(&self, term: Term, lane: Term, done: &mut FxHashMap<Term, Term>) -> Term {
        if term == self.lane_unknown {
            return lane;
        }
        if !self.traits(term).contains(Traits::NUMBERED) || self.collective(term).is_some() {
            return term;
        }
        if let Some(&known) = done.get(&term) {
            return known;
        }
        let new = self.rebuilt(term, |operand| self.renumbered(operand, lane, done));
        done.insert(term, new);
        new
    }

    /// `term` with other operands. It is the step of every recursion over terms, which may be deep.
    fn rebuilt(&self, term: Term, operand: impl FnMut(Term) -> Term) -> Term {
        let node = self.g.node(term);
        let operands = || Vec::from_iter(node.operands().iter().copied().map(operand));
        let operands = stacker::maybe_grow(256 << 10, 4 << 20, operands);
        self.g.build(node.op, node.width, &operands)
    }

    /// `value` as the lowest of the `active` lanes has it. Without any, as lane 0 does.
    pub fn in_first(&self, active: Term, value: Term) -> Term {
        let (g, active) = (self.g, self.canonical(active));
        let (some, seen) = (self.any(active), self.assuming(active, value));
        let first = match self.is_uniform(seen) {
            true => seen,
            false => self.at(seen, self.collect(Collective::First, LANE_BITS, &[active])),
        };
        match g.value(some) {
            Some(1) => first,
            _ => g.ite(some, first, self.at(value, g.constant(LANE_BITS, 0))),
        }
    }

    /// `terms` on the premise that this lane is the lowest that is active on entry, and where that
    /// premise fails if it still matters. Nothing if no term asks for that lane.
    pub fn as_first(&self, terms: &[Term]) -> Option<(Vec<Term>, Term)> {
        let g = self.g;
        if !terms.iter().any(|&term| self.involves_others(term)) {
            return None;
        }
        let first = self.collect(Collective::First, LANE_BITS, &[self.entered]);
        let own = g.transform(terms, |term, operands| match self.collective(term)? {
            Collective::At if operands[1] == self.lane_number(first) => Some(operands[0]),
            _ => Some(term),
        });
        let matters = own.iter().any(|&term| self.involves_others(term));
        Some((
            own,
            g.and(g.bool(matters), g.ne(self.lane_number(first), self.lane)),
        ))
    }

    /// A condition that can be ruled out only if `condition` holds in no lane, active or not.
    pub fn in_some_lane(&self, condition: Term) -> Term {
        match self.is_guided() {
            true => self.any(condition),
            false => self.at(self.canonical(condition), self.second_lane),
        }
    }

    /// Whether a loop of the IR, or else of the code, has made the masks too costly to go on with
    /// after so many trips. The IR runs first, and must leave most of the work to the code.
    pub fn cuts_loop_short(&self, trips: u32, is_ir: bool) -> bool {
        const FEWEST_TRIPS: u32 = 5;
        trips > FEWEST_TRIPS && self.diagrams.borrow().has_used(if is_ir { 32 } else { 8 })
    }

    /// Whether the lane masks have grown past what is worth following.
    pub fn is_exhausted(&self) -> bool {
        self.diagrams.borrow().is_exhausted()
    }
}
