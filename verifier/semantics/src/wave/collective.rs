//! The terms that stand for functions of all lanes.

use std::cell::RefCell;
use std::rc::Rc;

use negzero_term::{Graph, Kind, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use crate::address::AddressSpace;

/// A function of all lanes. Its first operand is a term that each lane evaluates for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collective {
    /// The mask of the lanes in which it holds, for this half of the wave.
    Ballot { is_high: bool },
    /// Whether it holds in any lane.
    Any,
    /// The same in a condition that is only to be ruled out. As the lane is arbitrary, a proof
    /// need ask only this one.
    AnyToRuleOut,
    /// The lowest lane in which it holds, or else lane 0.
    First,
    /// Its value in the lane that the second operand numbers.
    At,
    /// The byte that the lanes' stores have left at an address. Here the operands are this lane's:
    /// the address, and the byte that it held on entry.
    Stored(Read),
}

pub(super) type Collectives = Rc<RefCell<FxHashMap<UnknownId, Collective>>>;

/// The term for a collective. `wave` tells apart the waves that share a graph.
pub(super) fn collective_term(
    g: &Graph,
    (wave, known): (usize, &Collectives),
    collective: Collective,
    width: u32,
    operands: &[Term],
) -> Term {
    let name = format!("{collective:?} of {width} bits in wave {wave}");
    let term = g.function(&name, Kind::Input, width, operands);
    if let Op::Unknown(id) = g.node(term).op {
        known.borrow_mut().insert(id, collective);
    }
    term
}

/// What a load sees of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Read {
    pub log: usize,
    pub space: AddressSpace,
    /// How many stores all lanes have made.
    pub stores: usize,
    /// For an atomic, its own store, which the lanes before this one have made.
    pub turn: Option<usize>,
    /// Whether it asks for the poison of the byte, and not for its bits.
    pub is_poison: bool,
}
