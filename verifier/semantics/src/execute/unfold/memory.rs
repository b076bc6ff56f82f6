//! One side's memory as terms.

use negzero_term::Term;
use rustc_hash::FxHashMap;

use super::world::World;
use crate::execute::fault::Touch;
use crate::execute::watch::Spot;
use crate::launch::Side;

/// A byte that has been written.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The term that it is a part of, and which of its bytes.
    pub source: (Term, u32),
    pub poison: Term,
    pub writer: Touch,
    /// The position on the tape of the store, and where some lane has made that one.
    pub store: (usize, Term),
    /// How often it has been written.
    pub count: u32,
}

/// An atomic, as a proof compares it.
pub(super) struct Exchange {
    pub touch: Touch,
    pub spot: Spot,
    pub guard: Term,
    /// What a store or the host had left there, and what the atomic leaves. Each has its poison.
    pub before: [Term; 2],
    pub after: [Term; 2],
}

pub(super) struct Memory {
    pub side: Side,
    pub cells: FxHashMap<Spot, Cell>,
    pub exchanges: Vec<Exchange>,
}

impl Memory {
    pub fn new(side: Side) -> Memory {
        Memory {
            side,
            cells: FxHashMap::default(),
            exchanges: Vec::new(),
        }
    }

    /// Up to eight bytes, and a bit for each that is poison.
    pub fn read(&self, world: &World, spot: Spot, size: usize) -> [Term; 2] {
        let g = world.g;
        // A proof takes the `undef` in fresh LDS to be what the code finds there.
        let is_local = spot.object == world.plan.objects.len();
        let fresh = g.bool(is_local && self.side == Side::Ir && world.is_one_run);
        let (mut runs, mut flags) = (Vec::<(Term, u32, u32)>::new(), Vec::new());
        for spot in (0..size).map(|at| spot.after(at)) {
            let ((term, byte), poison) = match self.cells.get(&spot) {
                Some(cell) => (cell.source, cell.poison),
                None => (world.initial(self.side, spot), fresh),
            };
            flags.push(poison);
            match runs.last_mut() {
                Some((last, first, count)) if *last == term && *first + *count == byte => {
                    *count += 1
                }
                _ => runs.push((term, byte, 1)),
            }
        }
        let run = |&(term, first, count): &(Term, u32, u32)| g.extract(term, 8 * first, 8 * count);
        let poison = match flags.iter().all(|&it| g.value(it) == Some(0)) {
            true => g.constant(size as u32, 0),
            false => g.join(&flags),
        };
        [g.join(&Vec::from_iter(runs.iter().map(run))), poison]
    }

    /// Replaces bytes, whatever they held.
    pub fn write(
        &mut self,
        world: &World,
        spot: Spot,
        [bits, poison]: [Term; 2],
        writer: Touch,
        store: (usize, Term),
    ) {
        let g = world.g;
        let none = (g.value(poison) == Some(0)).then(|| g.bool(false));
        for at in 0..g.width(poison) {
            let spot = spot.after(at as usize);
            let cell = Cell {
                source: (bits, at),
                poison: none.unwrap_or_else(|| g.bit(poison, at)),
                writer,
                store,
                count: self.cells.get(&spot).map_or(0, |it| it.count) + 1,
            };
            self.cells.insert(spot, cell);
        }
    }
}
