//! In a launch, one work-group guides the lifting, since most of its conditions are known.
//!
//! A condition on ids and scalar arguments is replaced by a constant, or by an earlier condition
//! that holds in the same lanes. So loops end by themselves, and their masks stay small. The guide
//! notes each replacement, and the terms are valid for every group in which those all hold.

use negzero_term::Term;

use super::Wave;

impl Wave<'_> {
    pub fn is_guided(&self) -> bool {
        self.guide.is_some()
    }

    pub fn settled(&self, condition: Term) -> Term {
        match self.guide {
            Some(guide) if self.g.value(condition).is_none() => guide.settled(self, condition),
            _ => condition,
        }
    }

    /// `condition`, or false if it holds in no lane of the guiding group.
    pub fn unless_never(&self, condition: Term) -> Term {
        match self.settled(condition) {
            never if self.g.value(never) == Some(0) => never,
            _ => condition,
        }
    }

    /// Whether some lane takes a backward branch. Nothing without a guide.
    pub fn repeats(&self, condition: Term) -> Option<bool> {
        Some(self.guide?.repeats(self, condition))
    }
}
