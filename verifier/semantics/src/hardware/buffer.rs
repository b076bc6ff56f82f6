//! Where an access through a buffer descriptor goes, and whether it is in range.
//!
//! Swizzling, and the cases at the end of a buffer on which the sources disagree, are unknown
//! functions of the operands. An intrinsic and its instruction get the same ones, so a proof covers
//! them. A counterexample may not rest on one.

use negzero_isa::Generation;
use negzero_term::{Graph, Kind, Term};

use crate::address::{Address, Part};

/// The operands of an access, of 32 bits each.
#[derive(Clone, Copy)]
pub(crate) struct BufferOperands {
    pub descriptor: [Term; 4],
    pub index: Option<Term>,
    pub offset: Term,
    pub scalar_offset: Term,
    /// Whether the descriptor has gfx1250's layout.
    pub is_wide: bool,
}

/// What a descriptor says, each number as 64 bits.
struct Fields {
    base: Term,
    stride: Term,
    records: Term,
    /// Whether it is bound, and not swizzled.
    is_plain: Term,
    /// Whether `records` limits the bytes of an access without an index.
    counts_bytes: Term,
}

/// What a counterexample that needs an unknown function is said to rest on.
pub(crate) const UNSETTLED_BUFFER: &str =
    "where a buffer is swizzled, an atomic misses it, or the sources disagree on its end";

impl BufferOperands {
    /// The parts of an access of `size` bytes, each of at most `unit`. With them comes the
    /// condition under which one depends on an unknown function.
    pub fn parts(
        &self,
        g: &Graph,
        generation: Generation,
        size: u64,
        unit: u64,
    ) -> (Vec<Part>, Term) {
        let part = |start: u64| {
            let offset = g.offset(self.offset, start as i64);
            let (part, unsettled) =
                Self { offset, ..*self }.part(g, generation, unit.min(size - start));
            let start = start as usize;
            (Part { start, ..part }, unsettled)
        };
        let (parts, unsettled): (_, Vec<_>) = (0..size).step_by(unit as usize).map(part).unzip();
        (parts, g.any(unsettled))
    }

    fn fields(&self, g: &Graph, generation: Generation) -> Fields {
        let [low, high, records, flags] = self.descriptor;
        let wide = |term| g.zext(term, 64);
        if self.is_wide {
            let stride = wide(g.extract(flags, 12, 14));
            return Fields {
                base: wide(g.concat(g.extract(high, 0, 25), low)),
                stride,
                records: wide(g.join(&[g.extract(high, 25, 7), records, g.extract(flags, 0, 6)])),
                is_plain: g.and(
                    g.equals(g.extract(flags, 26, 6), 0),
                    g.equals(g.extract(flags, 6, 6), 0),
                ),
                counts_bytes: g.equals(stride, 0),
            };
        }
        let stride = wide(g.extract(high, 16, 14));
        let (format, counts_bytes) = match generation >= Generation::Gfx10 {
            true => (
                g.extract(flags, 12, 6),
                g.equals(g.extract(flags, 28, 2), 3),
            ),
            false => (g.extract(flags, 15, 4), g.equals(stride, 0)),
        };
        Fields {
            base: wide(g.concat(g.extract(high, 0, 16), low)),
            stride,
            records: wide(records),
            is_plain: g.all([
                g.equals(g.extract(high, 30, 2), 0),
                g.not(g.bit(flags, 23)),
                g.equals(g.extract(flags, 30, 2), 0),
                // A format of zero unbinds the buffer.
                g.not(g.equals(format, 0)),
            ]),
            counts_bytes,
        }
    }

    fn part(&self, g: &Graph, generation: Generation, size: u64) -> (Part, Term) {
        let Fields {
            base,
            stride,
            records,
            is_plain,
            counts_bytes,
        } = self.fields(g, generation);
        let wide = |term| g.zext(term, 64);
        let index = self.index.unwrap_or(g.constant(32, 0));
        let within = g.add(g.mul(wide(index), stride), wide(self.offset));
        let from_base = g.add(within, wide(self.scalar_offset));
        let fits = g.ule(g.offset(from_base, size as i64), records);
        let (is_inside, is_outside) = match self.index {
            Some(index) => {
                let fits_record = g.ule(g.offset(wide(self.offset), size as i64), stride);
                (
                    g.all([fits, fits_record, g.ult(wide(index), records)]),
                    g.equals(records, 0),
                )
            }
            None => {
                let is_past = g.ule(records, wide(self.offset));
                (g.and(counts_bytes, fits), g.and(counts_bytes, is_past))
            }
        };
        let operands = [
            g.join(&self.descriptor[..2]),
            g.join(&self.descriptor[2..]),
            g.concat(index, self.offset),
            self.scalar_offset,
        ];
        let form = if self.index.is_some() {
            "struct"
        } else {
            "raw"
        };
        let unknown = |what: &str, width| {
            g.function(
                &format!("{what} of a {form} buffer"),
                Kind::Input,
                width,
                &operands,
            )
        };
        let address = g.ite(
            is_plain,
            g.add(base, from_base),
            unknown("the swizzled address", 64),
        );
        let is_settled = g.and(is_plain, g.or(is_inside, is_outside));
        let applies = g.ite(
            is_settled,
            is_inside,
            unknown(&format!("the range check for {size} bytes"), 1),
        );
        let part = Part::whole(g, Address::global(address), size);
        (part.only_if(g, applies), g.not(is_settled))
    }
}
