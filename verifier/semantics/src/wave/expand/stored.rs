//! Finds what the lanes' stores have left at an address.

use std::rc::Rc;

use negzero_term::Term;
use rustc_hash::FxHashMap;

use super::Expansion;
use super::item::{Item, Placed};
use crate::address::distance;
use crate::wave::collective::Read;
use crate::wave::log::Order;

impl Expansion<'_> {
    fn placed(&mut self, log: usize, position: usize) -> Rc<Placed> {
        if let Some(known) = self.placed.get(&(log, position)) {
            return known.clone();
        }
        let g = self.g;
        let store = self.wave.logs.borrow()[log].stores.borrow()[position].clone();
        let mut lanes = Vec::new();
        for item in self.items() {
            let guard = self.in_item(store.guard, item);
            if g.value(guard) != Some(0) {
                lanes.push((item, guard, self.in_item(store.address.bits, item)));
            }
        }
        if store.order == Order::Descending {
            lanes.reverse();
        }
        let starts = Vec::from_iter(lanes.iter().map(|it| g.base_and_offset(it.2)));
        let base = starts.first().map(|it| it.0);
        let base = base.filter(|&base| starts.iter().all(|it| it.0 == base));
        let index = base.map(|base| {
            let mut turns = FxHashMap::<u64, Vec<usize>>::default();
            for (turn, &(_, _, address)) in lanes.iter().enumerate() {
                for at in 0..store.bytes.len() {
                    let (_, offset) = g.base_and_offset(g.offset(address, at as i64));
                    turns.entry(offset).or_default().push(turn);
                }
            }
            (base, turns)
        });
        let placed = Rc::new(Placed {
            store,
            lanes,
            index,
        });
        self.placed.insert((log, position), placed.clone());
        placed
    }

    /// What `reader` finds at `address`. Both that and `initial` are written out already.
    pub(super) fn stored(
        &mut self,
        read: Read,
        reader: Item,
        address: Term,
        initial: Term,
    ) -> Term {
        let (g, (base, offset)) = (self.g, self.g.base_and_offset(address));
        let mut newest_first = Vec::new();
        'stores: for position in read.turn.into_iter().chain((0..read.stores).rev()) {
            let space = self.wave.logs.borrow()[read.log].stores.borrow()[position]
                .address
                .space;
            if space != read.space {
                continue;
            }
            let placed = self.placed(read.log, position);
            let mut turns = match &placed.index {
                Some((own, turns)) if *own == base => {
                    turns.get(&offset).cloned().unwrap_or_default()
                }
                _ => Vec::from_iter(0..placed.lanes.len()),
            };
            if read.turn == Some(position) {
                // A lane that does not make the store has no turn, and its result is not used.
                let own = placed.lanes.iter().position(|it| it.0 == reader);
                turns.retain(|&turn| own.is_some_and(|own| turn < own));
            }
            self.comparisons += turns.len();
            if self.is_exhausted() {
                break;
            }
            for (item, guard, start) in turns.into_iter().rev().map(|turn| placed.lanes[turn]) {
                let gap = distance(g, address, start);
                for (byte, at) in placed.store.bytes.iter().zip(0..) {
                    let hit = g.and(guard, g.equals(gap, at));
                    if g.value(hit) == Some(0) {
                        continue;
                    }
                    let value = if read.is_poison {
                        byte.poison
                    } else {
                        byte.bits
                    };
                    newest_first.push((hit, self.in_item(value, item)));
                    if g.value(hit) == Some(1) || self.is_exhausted() {
                        break 'stores;
                    }
                }
            }
        }
        (newest_first.into_iter()).rfold(initial, |older, (hit, value)| g.ite(hit, value, older))
    }
}
