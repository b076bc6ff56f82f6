//! The stores that the lanes of a given wave or group make to the memory that they share.
//!
//! All lanes make one store before any makes the next. That is one way in which they may run, and
//! it gives the only result if they do not race.

use std::cell::RefCell;
use std::rc::Rc;

use negzero_term::{Graph, Term};

use super::collective::{Collective, Collectives, Read, collective_term};
use crate::address::{Address, Byte};

/// The order in which the lanes make one store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Ascending,
    Descending,
}

/// A store, in the terms of one arbitrary lane.
#[derive(Debug)]
pub(super) struct Store {
    pub address: Address,
    pub bytes: Vec<Byte>,
    pub guard: Term,
    pub order: Order,
}

#[derive(Debug)]
pub(crate) struct Log {
    number: usize,
    wave: usize,
    collectives: Collectives,
    pub(super) stores: RefCell<Vec<Rc<Store>>>,
}

impl Log {
    /// The log with this number, of the wave whose collectives these are.
    pub(super) fn new(number: usize, wave: usize, collectives: Collectives) -> Self {
        Log {
            number,
            wave,
            collectives,
            stores: RefCell::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.stores.borrow().len()
    }

    pub fn push(&self, address: Address, bytes: Vec<Byte>, guard: Term, order: Order) {
        self.stores.borrow_mut().push(Rc::new(Store {
            address,
            bytes,
            guard,
            order,
        }));
    }

    /// The byte at `address` after so many `stores`, and at this lane's `turn` in another.
    pub fn read(
        &self,
        g: &Graph,
        stores: usize,
        turn: Option<usize>,
        address: Address,
        initial: Byte,
    ) -> Byte {
        let (log, space, made) = (self.number, address.space, self.stores.borrow());
        // The last store that can matter names the read, so that equal reads are one term.
        let last = made[..stores]
            .iter()
            .rposition(|it| it.address.space == space);
        if last.or(turn).is_none() {
            return initial;
        }
        let part = |is_poison, initial: Term| {
            let read = Read {
                log,
                space,
                stores: last.map_or(0, |last| last + 1),
                turn,
                is_poison,
            };
            let (wave, operands) = ((self.wave, &self.collectives), [address.bits, initial]);
            collective_term(
                g,
                wave,
                Collective::Stored(read),
                g.width(initial),
                &operands,
            )
        };
        Byte {
            bits: part(false, initial.bits),
            poison: part(true, initial.poison),
        }
    }
}
