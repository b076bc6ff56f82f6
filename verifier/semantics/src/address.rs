//! Address spaces, and addresses in them.
//!
//! Each space is a separate array of bytes, so addresses in two spaces never alias, whatever their
//! bits are.

use negzero_term::{Graph, Term};

/// A memory of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AddressSpace {
    /// Reached by 64-bit addresses. Flat and constant pointers are taken to point here.
    Global,
    /// The lane's own stack, reached by 32-bit addresses.
    Private,
}

impl AddressSpace {
    /// Also the name of the unknown function from an address to the byte that it holds on entry.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Private => "private",
        }
    }
}

/// The place of one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub space: AddressSpace,
    pub bits: Term,
}

impl Address {
    pub fn global(bits: Term) -> Address {
        Address {
            space: AddressSpace::Global,
            bits,
        }
    }

    pub fn private(bits: Term) -> Address {
        Address {
            space: AddressSpace::Private,
            bits,
        }
    }

    pub fn offset(self, g: &Graph, bytes: i64) -> Address {
        Address {
            bits: g.offset(self.bits, bytes),
            ..self
        }
    }
}
