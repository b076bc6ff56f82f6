//! Byte-addressed memory, as a list of stores over unknown initial contents.
//!
//! A load goes through the stores from the newest to the oldest. A store that may hit the same byte
//! becomes a selection, and one that surely does ends the search. If none surely does, the byte is
//! an unknown function of its address, which both sides share.
//!
//! What other threads and callees write comes into the same list. A proof knows nothing of it, so
//! there it is a new unknown function of the address. In a given wave it is what the lanes store.

use std::cell::Cell;
use std::rc::Rc;

use negzero_term::{Graph, Term};

use crate::Unsupported;
use crate::address::{Address, AddressSpace, Byte, same_address};
use crate::role::Role;
use crate::symbols::Table;
use crate::wave::{Log, Order};

/// Where the stack pointer stands at entry, as a lane's byte address. Code is taken not to
/// depend on its value. The caller's objects lie below it, stack arguments and the frame above.
pub(crate) const STACK_POINTER: u64 = 0x10_0000;

/// Where a result that is too large for registers goes: above the caller's other objects.
pub(crate) const RESULT_POINTER: u64 = 0xc_0000;

/// How often a byte that is read may be held against one that was written. That is quadratic.
const MOST_COMPARISONS: u64 = 16_000_000;
/// What a comparison counts for if the two may be the same byte, and so leave terms behind.
const ALIAS_WEIGHT: u64 = 32;

#[derive(Clone, Copy, Debug)]
struct Write {
    address: Address,
    byte: Byte,
    guard: Term,
}

/// The bytes that somebody else may have written.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reach {
    /// All of global memory and LDS.
    Shared,
    /// The stack, from the first address to the last.
    Private(Term, Term),
}

#[derive(Clone, Debug)]
enum Entry {
    Write(Write),
    /// Where `guard` holds, the bytes are from here on the unknown ones that are named after `event`.
    Refresh {
        guard: Term,
        reach: Reach,
        event: String,
    },
    /// So many stores of the log become visible, from all lanes.
    Exchange(usize),
}

/// What memory holds before the function runs, where that is not simply unknown.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub tables: Vec<Table>,
    /// The bases of addresses whose bytes never change.
    pub constant_bases: Vec<Term>,
    /// Whether LDS is poison. That is more than the `undef` that it holds when a kernel starts, so
    /// it is for counterexamples only.
    pub is_local_poison: bool,
}

/// The stores to every address space, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    entries: Vec<Entry>,
    contents: Rc<Contents>,
    /// In a given wave whose lanes share memory, the stores that they all make.
    log: Option<Rc<Log>>,
    comparisons: Cell<u64>,
}

impl Memory {
    pub fn new(contents: Contents, log: Option<Rc<Log>>) -> Memory {
        Memory {
            contents: Rc::new(contents),
            log,
            ..Memory::default()
        }
    }

    /// Writes `bytes` from `address` upward, where `guard` holds.
    pub fn store(
        &mut self,
        g: &Graph,
        address: Address,
        bytes: impl IntoIterator<Item = Byte>,
        guard: Term,
    ) {
        self.store_in_order(
            g,
            address,
            bytes.into_iter().collect(),
            guard,
            Order::Ascending,
        );
    }

    /// The same, where lanes that meet at an address take turns in this order.
    pub fn store_in_order(
        &mut self,
        g: &Graph,
        address: Address,
        bytes: Vec<Byte>,
        guard: Term,
        order: Order,
    ) {
        for (&byte, offset) in bytes.iter().zip(0..) {
            self.entries.push(Entry::Write(Write {
                address: address.offset(g, offset),
                byte,
                guard,
            }));
        }
        if let Some(log) = self.log.as_ref().filter(|_| address.space.is_shared()) {
            log.push(address, bytes, guard, order);
        }
    }

    /// Lets somebody else write anything. Both sides get the same bytes for the same `event`.
    pub fn refresh(&mut self, guard: Term, reach: Reach, event: &str) {
        let event = event.to_owned();
        self.entries.push(Entry::Refresh {
            guard,
            reach,
            event,
        });
    }

    /// In a given wave, shows each lane what all lanes have stored so far.
    pub fn exchange(&mut self) {
        (self.entries).extend(self.log.iter().map(|log| Entry::Exchange(log.len())));
    }

    /// The bytes that this lane finds at its turn in an atomic. That atomic's store has to follow,
    /// after `skipped` others.
    pub fn load_in_turn(
        &self,
        g: &Graph,
        guard: Term,
        (address, size): (Address, u64),
        skipped: usize,
    ) -> Vec<Byte> {
        let Some(log) = self.log.as_ref().filter(|_| address.space.is_shared()) else {
            return self.load_under(g, guard, address, size);
        };
        let byte = |offset: u64| {
            let address = address.offset(g, offset as i64);
            let turn = Some(log.len() + skipped);
            log.read(g, log.len(), turn, address, self.initial(g, address))
        };
        (0..size).map(byte).collect()
    }

    /// Marks the present state, for [`Self::earlier`].
    pub fn moment(&self) -> usize {
        self.entries.len()
    }

    /// The memory as it was at this moment.
    pub fn earlier(&self, moment: usize) -> Memory {
        Memory {
            entries: self.entries[..moment].to_vec(),
            contents: self.contents.clone(),
            log: self.log.clone(),
            comparisons: self.comparisons.clone(),
        }
    }

    /// Counts the reads of a copy from [`Self::earlier`] against this memory's limit.
    pub fn count_work_of(&self, copy: &Memory) {
        self.comparisons
            .update(|count| count.max(copy.comparisons.get()));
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
        Unsupported::if_out_of_work(line)?;
        if self.comparisons.get() > MOST_COMPARISONS {
            let limit = format!("memory accesses that need over {MOST_COMPARISONS} comparisons");
            return Err(Unsupported::new(limit, line));
        }
        Ok(())
    }

    /// The address of each byte that may have been written.
    pub fn written(&self) -> impl Iterator<Item = Address> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Write(write) => Some(write.address),
            _ => None,
        })
    }

    fn initial(&self, g: &Graph, address: Address) -> Byte {
        let space = address.space;
        let unknown = Role::Memory(space).function(g, space.name(), 8, &[address.bits]);
        let tables = self.contents.tables.iter();
        Byte {
            bits: tables.fold(unknown, |other, table| table.byte(g, address, other)),
            poison: g.bool(space == AddressSpace::Local && self.contents.is_local_poison),
        }
    }

    /// Whether `address` is within `reach`.
    fn reaches(&self, g: &Graph, reach: Reach, address: Address) -> Term {
        let base = g.base_and_offset(address.bits).0;
        match (reach, address.space.is_shared()) {
            (Reach::Shared, true) => {
                g.bool(base.is_none_or(|base| !self.contents.constant_bases.contains(&base)))
            }
            (Reach::Private(first, last), false) => {
                g.and(g.ule(first, address.bits), g.ule(address.bits, last))
            }
            _ => g.bool(false),
        }
    }

    fn byte(&self, g: &Graph, guard: Term, address: Address) -> Byte {
        let (mut maybe, mut certain, space) = (Vec::new(), None, address.space);
        let happens = |other: Term| g.or(g.bool(other == guard), other);
        for entry in self.entries.iter().rev() {
            self.comparisons.update(|count| count + 1);
            if self.comparisons.get() > MOST_COMPARISONS || negzero_term::work::is_over() {
                break;
            }
            let (hit, byte) = match (entry, &self.log) {
                (Entry::Write(write), _) if write.address.space == space => {
                    let is_same = same_address(g, write.address.bits, address.bits);
                    (g.and(happens(write.guard), is_same), write.byte)
                }
                (
                    Entry::Refresh {
                        guard,
                        reach,
                        event,
                    },
                    _,
                ) => {
                    let hit = g.and(happens(*guard), self.reaches(g, *reach, address));
                    if g.value(hit) == Some(0) {
                        continue;
                    }
                    let name = format!("{} after {event}", space.name());
                    let bits = Role::Memory(space).function(g, &name, 8, &[address.bits]);
                    (hit, Byte::defined(g, bits))
                }
                (&Entry::Exchange(stores), Some(log)) if space.is_shared() => {
                    let initial = self.initial(g, address);
                    (g.bool(true), log.read(g, stores, None, address, initial))
                }
                _ => continue,
            };
            match g.value(hit) {
                Some(0) => {}
                Some(_) => {
                    certain = Some(byte);
                    break;
                }
                None => {
                    self.comparisons.update(|count| count + ALIAS_WEIGHT);
                    maybe.push((hit, byte));
                }
            }
        }
        let oldest = certain.unwrap_or_else(|| self.initial(g, address));
        maybe
            .into_iter()
            .rev()
            .fold(oldest, |older, (hit, newer)| Byte {
                bits: g.ite(hit, newer.bits, older.bits),
                poison: g.ite(hit, newer.poison, older.poison),
            })
    }
}
