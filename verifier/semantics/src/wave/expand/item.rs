//! The lanes of a given wave or group, and where each makes a store.

use std::rc::Rc;

use negzero_term::Term;
use rustc_hash::FxHashMap;

use crate::wave::log::Store;

/// A lane of one of the waves of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub(super) wave: u32,
    pub(super) lane: Term,
}

/// The turns that cover each offset from a base.
type Turns = FxHashMap<u64, Vec<usize>>;

/// Where each lane makes one store.
pub(super) struct Placed {
    pub store: Rc<Store>,
    /// The lanes that may make it, in the order of their turns, each with its guard and address.
    pub lanes: Vec<(Item, Term, Term)>,
    /// If all those addresses have one base: that, and its turns.
    pub index: Option<(Option<Term>, Turns)>,
}
