//! Loads whose results have not been waited for.
//!
//! Vector memory returns in order, so waiting for a count of `n` completes all but the last `n`
//! operations. Scalar loads return in any order, and only a count of zero completes them.

use crate::amdgpu::interface::Location;

#[derive(Clone, Copy)]
struct Load {
    location: Location,
    /// The bits of the register that it fills.
    bits: u32,
    /// How many operations have joined the vector queue since; `None` for a scalar load.
    followers: Option<u32>,
}

#[derive(Clone, Default)]
pub(in crate::amdgpu) struct Outstanding {
    loads: Vec<Load>,
}

impl Outstanding {
    /// Counts an operation that joins the vector queue.
    pub fn issue_vector(&mut self) {
        let counts = self.loads.iter_mut().flat_map(|load| &mut load.followers);
        counts.for_each(|followers| *followers += 1);
    }

    pub fn expect(&mut self, location: Location, bits: u32, scalar: bool) {
        self.insert(Load {
            location,
            bits,
            followers: (!scalar).then_some(0),
        });
    }

    fn insert(&mut self, new: Load) {
        let same = |load: &&mut Load| (load.location, load.bits) == (new.location, new.bits);
        match self.loads.iter_mut().find(same) {
            Some(load) => load.followers = load.followers.min(new.followers),
            None => self.loads.push(new),
        }
    }

    /// Whether a load may yet change any of these bits.
    pub fn touches(&self, location: Location, bits: u32) -> bool {
        (self.loads.iter()).any(|load| load.location == location && load.bits & bits != 0)
    }

    /// Some register that a load may yet change.
    pub fn any(&self) -> Option<Location> {
        self.loads.first().map(|load| load.location)
    }

    pub fn join(&mut self, other: Outstanding) {
        other.loads.into_iter().for_each(|load| self.insert(load));
    }

    pub fn wait(&mut self, vector: Option<u32>, scalar: Option<u32>) {
        self.loads.retain(|load| match load.followers {
            Some(followers) => vector.is_none_or(|count| followers < count),
            None => scalar != Some(0),
        });
    }
}
