//! Byte-addressed memory, as a list of stores over unknown initial contents.
//!
//! A load goes through the stores from the newest to the oldest. A store that may hit the same byte
//! becomes a selection, and one that surely does ends the search. If none surely does, the byte is
//! an unknown function of its address, which both sides share.

use std::cell::Cell;

use negzero_term::{Graph, Term};

use crate::Unsupported;
use crate::address::Address;
use crate::role::Role;

/// Where the stack pointer stands at entry, as a lane's byte address. Code is taken not to
/// depend on its value. The caller's objects lie below it, stack arguments and the frame above.
pub(crate) const STACK_POINTER: u64 = 0x10_0000;

/// Where a result that is too large for registers goes: above the caller's other objects.
pub(crate) const RESULT_POINTER: u64 = 0xc_0000;

/// How often a byte that is read may be held against one that was written. That is quadratic.
const MOST_COMPARISONS: u64 = 16_000_000;
/// What a comparison counts for if the two may be the same byte, and so leave terms behind.
const ALIAS_WEIGHT: u64 = 32;

/// A byte in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Byte {
    pub bits: Term,
    pub poison: Term,
}

#[derive(Clone, Copy, Debug)]
struct Write {
    address: Address,
    byte: Byte,
    guard: Term,
}

/// The stores to every address space, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    writes: Vec<Write>,
    comparisons: Cell<u64>,
}

impl Memory {
    /// Writes `bytes` from `address` upward, where `guard` holds.
    pub fn store(
        &mut self,
        g: &Graph,
        address: Address,
        bytes: impl IntoIterator<Item = Byte>,
        guard: Term,
    ) {
        for (byte, offset) in bytes.into_iter().zip(0..) {
            self.writes.push(Write {
                address: address.offset(g, offset),
                byte,
                guard,
            });
        }
    }

    pub fn load(&self, g: &Graph, address: Address, size: u64) -> Vec<Byte> {
        self.load_under(g, g.bool(true), address, size)
    }

    /// Bytes that are right wherever `guard` holds.
    pub fn load_under(&self, g: &Graph, guard: Term, address: Address, size: u64) -> Vec<Byte> {
        (0..size)
            .map(|offset| self.byte(g, guard, address.offset(g, offset as i64)))
            .collect()
    }

    /// The bits of the bytes alone, for memory that holds no poison.
    pub fn bits(&self, g: &Graph, address: Address, size: u64) -> Vec<Term> {
        let bytes = self.load(g, address, size);
        bytes.iter().map(|byte| byte.bits).collect()
    }

    /// Fails if reading has taken too much work. What was read since then means nothing.
    pub fn check_limit(&self, line: u32) -> Result<(), Unsupported> {
        if self.comparisons.get() > MOST_COMPARISONS {
            let limit = format!("memory accesses that need over {MOST_COMPARISONS} comparisons");
            return Err(Unsupported::new(limit, line));
        }
        Ok(())
    }

    /// The address of each byte that may have been written.
    pub fn written(&self) -> impl Iterator<Item = Address> {
        self.writes.iter().map(|write| write.address)
    }

    fn byte(&self, g: &Graph, guard: Term, address: Address) -> Byte {
        let mut maybe = Vec::new();
        let mut certain = None;
        for write in self.writes.iter().rev() {
            self.comparisons.update(|count| count + 1);
            if self.comparisons.get() > MOST_COMPARISONS {
                break;
            }
            if write.address.space != address.space {
                continue;
            }
            let happens = g.or(g.bool(write.guard == guard), write.guard);
            let hit = g.and(happens, same_address(g, write.address.bits, address.bits));
            match g.value(hit) {
                Some(0) => {}
                Some(_) => {
                    certain = Some(write.byte);
                    break;
                }
                None => {
                    self.comparisons.update(|count| count + ALIAS_WEIGHT);
                    maybe.push((hit, write.byte));
                }
            }
        }
        let oldest = certain.unwrap_or_else(|| {
            let space = address.space;
            Byte {
                bits: Role::Memory(space).function(g, space.name(), 8, &[address.bits]),
                poison: g.bool(false),
            }
        });
        maybe
            .into_iter()
            .rev()
            .fold(oldest, |older, (hit, newer)| Byte {
                bits: g.ite(hit, newer.bits, older.bits),
                poison: g.ite(hit, newer.poison, older.poison),
            })
    }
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

fn same_address(g: &Graph, a: Term, b: Term) -> Term {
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
