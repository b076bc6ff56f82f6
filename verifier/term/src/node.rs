//! Terms, and the nodes that they name.
//!
//! A term is only an index into its graph, so it is cheap to copy and to compare. The node holds
//! the operation, the width and the operands.

use crate::Op;

/// A node of a [`Graph`]. Operands always have lower numbers than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub(crate) u32);

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operation with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub width: u32,
    pub(crate) arity: u8,
    pub(crate) operands: [Term; Node::MAX_OPERANDS],
}

impl Node {
    pub const MAX_OPERANDS: usize = 4;

    #[inline]
    pub fn operands(&self) -> &[Term] {
        &self.operands[..usize::from(self.arity)]
    }
}

impl std::ops::Index<usize> for Node {
    type Output = Term;

    fn index(&self, position: usize) -> &Term {
        &self.operands()[position]
    }
}
