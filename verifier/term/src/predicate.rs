//! The predicate of a comparison.
//!
//! Two floats stand in exactly one of four relations: equal, greater, less or unordered. A
//! predicate is the set of relations for which it is true, so the sixteen sets are LLVM's sixteen
//! `fcmp` conditions.

/// The relations between two numbers that make a comparison true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate(u8);

impl Predicate {
    pub const NEVER: Predicate = Predicate(0);
    pub const EQUAL: Predicate = Predicate(1);
    pub const GREATER: Predicate = Predicate(2);
    pub const LESS: Predicate = Predicate(4);
    /// Either operand is a NaN.
    pub const UNORDERED: Predicate = Predicate(8);
    pub const ORDERED: Predicate = Predicate::UNORDERED.negated();

    /// From LLVM's numbering of `fcmp`: 1 for equal, 2 for greater, 4 for less and 8 for unordered.
    /// Higher bits are ignored.
    pub const fn from_mask(mask: u8) -> Predicate {
        Predicate(mask & 15)
    }

    /// True where either is.
    pub const fn or(self, other: Predicate) -> Predicate {
        Predicate(self.0 | other.0)
    }

    /// True where this one is false.
    pub const fn negated(self) -> Predicate {
        Predicate::from_mask(!self.0)
    }

    /// Whether this one is true wherever `other` is.
    pub const fn contains(self, other: Predicate) -> bool {
        self.0 & other.0 == other.0
    }
}
