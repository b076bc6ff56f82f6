//! Address spaces, and addresses in them.
//!
//! Each space is a separate array of bytes, so addresses in two spaces never alias, whatever their
//! bits are.

use negzero_term::{Graph, Kind, Term};

/// A memory of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AddressSpace {
    /// Reached by 64-bit addresses: global and constant pointers, and flat ones outside the
    /// apertures.
    Global,
    /// The lane's own stack, reached by 32-bit addresses.
    Private,
    /// LDS, which a work-group shares. It is reached by 32-bit addresses.
    Local,
}

impl AddressSpace {
    /// Also the name of the unknown function from an address to the byte that it holds on entry.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Private => "private",
            Self::Local => "local",
        }
    }

    /// Whether other threads can reach it.
    pub(crate) fn is_shared(self) -> bool {
        self != Self::Private
    }

    /// The space behind pointers of this LLVM address space, unless it is flat or not modelled.
    pub(crate) fn numbered(number: u32) -> Option<AddressSpace> {
        match number {
            1 | 4 => Some(Self::Global),
            3 => Some(Self::Local),
            5 => Some(Self::Private),
            _ => None,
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

/// One of the places that an access goes to. A flat access has one for each space, and an access to
/// a buffer one for each dword.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub address: Address,
    /// Where its bytes start among those of the whole access.
    pub start: usize,
    pub size: u64,
    /// Whether memory is reached.
    pub applies: Term,
    /// Whether a load takes its bytes, unless a later part gives them. Other bytes are zero.
    pub is_taken: Term,
}

impl Part {
    /// All of an access.
    pub fn whole(g: &Graph, address: Address, size: u64) -> Part {
        Part {
            address,
            start: 0,
            size,
            applies: g.bool(true),
            is_taken: g.bool(true),
        }
    }

    /// This part, where `condition` holds.
    pub fn only_if(self, g: &Graph, condition: Term) -> Part {
        Part {
            applies: g.and(self.applies, condition),
            is_taken: g.and(self.is_taken, condition),
            ..self
        }
    }

    /// Its share of the bytes of the whole access.
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.size as usize
    }
}

/// The two windows of 4 GiB through which flat addresses reach LDS and the stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Apertures {
    local: Term,
    private: Term,
    /// Where each lane's stack has flat addresses of its own: the high word of the first lane's.
    scratch_base: Option<Term>,
}

/// The low bits of a high word that number the lane there.
const LANE_FIELD: u32 = 26;

impl Apertures {
    /// `lane` is given where the stacks are told apart by it, and has as many bits as the wave needs.
    pub fn new(g: &Graph, is_known: bool, lane: Option<Term>) -> Apertures {
        // The hardware keeps 16 bits of each. Two of them are fixed, so that the apertures are
        // apart from each other and from the null pointer.
        let high_word = |name, mark: u64| {
            let free = match is_known {
                true => g.constant(14, 0),
                false => g.variable(name, Kind::Input, 14),
            };
            g.concat(free, g.constant(18, mark << 16))
        };
        let (local, private) = (
            high_word("aperture of LDS", 1),
            high_word("aperture of the stack", 2),
        );
        let Some(lane) = lane else {
            return Apertures {
                local,
                private,
                scratch_base: None,
            };
        };
        let top = g.insert(
            g.extract(private, LANE_FIELD, 32 - LANE_FIELD),
            5,
            g.bool(true),
        );
        let base = g.concat(top, g.constant(LANE_FIELD, 0));
        Apertures {
            local: g.insert(local, 31, g.bool(false)),
            // The lane's number ends one bit below the top of its field, whatever the wave's size.
            private: g.insert(base, LANE_FIELD - 1 - g.width(lane), lane),
            scratch_base: Some(base),
        }
    }

    pub fn scratch_base(&self) -> Option<Term> {
        self.scratch_base
    }

    /// Whether a flat address lies in this space, for any lane.
    pub fn spans(&self, g: &Graph, space: AddressSpace, flat: Term) -> Term {
        let top = |word| g.extract(word, LANE_FIELD, 32 - LANE_FIELD);
        match self.scratch_base {
            Some(base) if space == AddressSpace::Private => {
                g.eq(top(g.extract(flat, 32, 32)), top(base))
            }
            _ => self.holds(g, space, flat),
        }
    }

    /// The high word of the flat addresses of LDS or of the stack.
    pub fn high_word(&self, space: AddressSpace) -> Term {
        match space {
            AddressSpace::Local => self.local,
            _ => self.private,
        }
    }

    /// Whether a flat address lies in this space.
    pub fn holds(&self, g: &Graph, space: AddressSpace, flat: Term) -> Term {
        let is_at = |word| g.eq(g.extract(flat, 32, 32), word);
        match space {
            AddressSpace::Global => g.not(g.or(
                is_at(self.local),
                self.spans(g, AddressSpace::Private, flat),
            )),
            _ => is_at(self.high_word(space)),
        }
    }

    /// The parts of an access at `offset` from a flat address, which alone decides the space.
    pub fn split(&self, g: &Graph, flat: Term, offset: i64, size: u64) -> Vec<Part> {
        use AddressSpace::{Global, Local, Private};
        let part = |space| {
            let bits = g.zext(flat, if space == Global { 64 } else { 32 });
            let address = Address { space, bits }.offset(g, offset);
            let part = Part::whole(g, address, size).only_if(g, self.holds(g, space, flat));
            let is_taken = g.or(g.bool(space == Global), part.is_taken);
            Part { is_taken, ..part }
        };
        let parts = [Global, Private, Local].map(part).into_iter();
        parts.filter(|it| g.value(it.applies) != Some(0)).collect()
    }
}

/// A byte in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Byte {
    pub bits: Term,
    pub poison: Term,
}

impl Byte {
    pub fn poison(g: &Graph) -> Byte {
        Byte {
            bits: g.constant(8, 0),
            poison: g.bool(true),
        }
    }

    pub fn defined(g: &Graph, bits: Term) -> Byte {
        Byte {
            bits,
            poison: g.bool(false),
        }
    }
}

/// `a - b` as a term that all addresses with the same two bases share, and a constant.
pub(crate) fn distance(g: &Graph, a: Term, b: Term) -> Term {
    let ((a_base, a_offset), (b_base, b_offset)) = (g.base_and_offset(a), g.base_and_offset(b));
    let base = |base: Option<Term>| base.unwrap_or_else(|| g.constant(g.width(a), 0));
    g.offset(
        g.sub(base(a_base), base(b_base)),
        a_offset.wrapping_sub(b_offset) as i64,
    )
}

/// Whether two runs of bytes, each an address and a size, have a byte in common.
pub(crate) fn overlaps(
    g: &Graph,
    (a, a_size): (Address, u64),
    (b, b_size): (Address, u64),
) -> Term {
    if a.space != b.space {
        return g.bool(false);
    }
    let gap = g.offset(distance(g, a.bits, b.bits), a_size as i64 - 1);
    g.ult(
        gap,
        g.constant(g.width(gap), (a_size + b_size).saturating_sub(1)),
    )
}

pub(crate) fn same_address(g: &Graph, a: Term, b: Term) -> Term {
    let (a, b) = if g.base_and_offset(a).0 < g.base_and_offset(b).0 {
        (b, a)
    } else {
        (a, b)
    };
    match g.base_and_offset(distance(g, a, b)) {
        (None, offset) => g.bool(offset == 0),
        (Some(difference), offset) => g.equals(difference, offset.wrapping_neg()),
    }
}
