//! Loads that leave what they read in LDS, some time between their start and the wait for them.
//!
//! Each is modelled as two stores: of garbage when it starts, and of its data at the wait. So an
//! access in between gets no usable value, or races with one of the two.

use negzero_term::{Graph, Term};

use crate::wave::Wave;

/// The bytes that a lane writes for a load of `size`, where M0 gives the address.
pub(crate) fn written_size(size: u32) -> u32 {
    size.max(4)
}

/// Where this lane writes them, from the address of the first lane's.
pub(crate) fn lane_address(g: &Graph, wave: &Wave, base: Term, size: u32) -> Term {
    let stride = written_size(size).next_power_of_two();
    g.add(
        base,
        g.mul(g.zext(wave.lane, 32), g.constant(32, stride.into())),
    )
}

/// Whether an address is so far beyond any LDS that the write is dropped. Triton masks lanes so.
pub(crate) fn is_dropped(g: &Graph, address: Term) -> Term {
    g.not(g.equals(g.extract(address, 24, 8), 0))
}
