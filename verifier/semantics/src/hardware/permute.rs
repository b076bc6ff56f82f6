//! Which lane each lane reads: DPP, `permlane`, `ds_swizzle` and `ds_bpermute`.
//!
//! An instruction and its intrinsic are the same [`Fetch`], so a proof never has to look inside one.

use negzero_isa::Generation;
use negzero_term::{Graph, Term};

use crate::fact::Fact;
use crate::wave::{LANE_BITS, Wave};

/// What one lane gets from a permutation of the wave.
#[derive(Clone, Copy)]
pub(crate) struct Fetch {
    pub source: Term,
    /// Whether it gets that lane's value. If not, it gets zero.
    pub is_valid: Term,
    /// Whether the lane is written at all.
    pub writes: Term,
    /// The lanes that can be read.
    readable: Term,
}

impl Fetch {
    pub fn read(&self, g: &Graph, wave: &Wave, value: Term) -> Term {
        let theirs = wave.at(wave.assuming(self.readable, value), self.source);
        g.ite(self.is_valid, theirs, g.constant(g.width(value), 0))
    }
}

/// The fields of DPP beside its control.
#[derive(Clone, Copy)]
pub(crate) struct Controls {
    pub row_mask: u64,
    pub bank_mask: u64,
    /// Whether a lane without a valid source is written, with zero as that source.
    pub bound_ctrl: bool,
    /// Whether inactive lanes can be read.
    pub fetch_inactive: bool,
}

impl Controls {
    pub fn unmasked(bound_ctrl: bool, fetch_inactive: bool) -> Controls {
        Controls {
            row_mask: 0xf,
            bank_mask: 0xf,
            bound_ctrl,
            fetch_inactive,
        }
    }
}

/// One cross-lane operation, under the lanes that are `active` for it.
#[derive(Clone, Copy)]
pub(crate) struct Permuter<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    pub generation: Generation,
    pub active: Term,
}

impl Permuter<'_> {
    fn number(&self, value: u64) -> Term {
        self.g.constant(LANE_BITS, value)
    }

    /// The lane's number, with `field` as its low bits.
    fn within(&self, field: Term) -> Term {
        self.g.insert(self.wave.lane, 0, field)
    }

    /// The entry of a table of `width`-bit entries that the low `index_bits` of the lane's number pick.
    fn entry(&self, table: Term, index_bits: u32, width: u32) -> Term {
        let g = self.g;
        let index = g.extract(self.wave.lane, 0, index_bits);
        let entry = |at: u32| g.extract(table, at * width, width);
        (1..1 << index_bits).fold(entry(0), |rest, at| {
            g.ite(g.equals(index, at.into()), entry(at), rest)
        })
    }

    fn fetch(&self, source: Term, in_range: Term, controls: Controls) -> Fetch {
        let (g, wave) = (self.g, self.wave);
        let readable = g.or(g.bool(controls.fetch_inactive), self.active);
        let is_valid = g.and(in_range, wave.at(readable, source));
        let enables = |mask: u64, low: u32| match mask {
            0xf => g.bool(true),
            _ => g.bit(
                g.lshr(g.constant(4, mask), g.zext(g.extract(wave.lane, low, 2), 4)),
                0,
            ),
        };
        let mut writes = g.or(is_valid, g.bool(controls.bound_ctrl));
        if self.generation <= Generation::Gfx10 {
            writes = g.or(writes, g.and(in_range, Fact::DppZeroesInactive.term(g)));
        }
        let writes = g.all([
            writes,
            enables(controls.row_mask, 4),
            enables(controls.bank_mask, 2),
        ]);
        Fetch {
            source,
            is_valid,
            writes,
            readable,
        }
    }

    /// Any lane, which gives zero if it is inactive.
    pub fn zero_if_inactive(&self, source: Term, fetch_inactive: bool) -> Fetch {
        self.fetch(
            source,
            self.g.bool(true),
            Controls::unmasked(true, fetch_inactive),
        )
    }

    /// DPP with this `dpp_ctrl`, if the generation has it.
    pub fn dpp(&self, control: u64, controls: Controls) -> Option<Fetch> {
        let (g, lane) = (self.g, self.wave.lane);
        let (column, count) = (g.extract(lane, 0, 4), control & 0xf);
        let by = g.constant(4, count);
        let (always, is_old) = (g.bool(true), self.generation <= Generation::Gfx9);
        let broadcast = |source: Term, has_source: Term| {
            (
                g.ite(has_source, source, lane),
                g.or(has_source, Fact::BroadcastReadsItself.term(g)),
            )
        };
        let (source, in_range) = match control {
            _ if self.generation < Generation::Gfx8 => return None,
            0..=0xff => (
                self.within(self.entry(g.constant(8, control), 2, 2)),
                always,
            ),
            0x101..=0x10f => (self.within(g.add(column, by)), g.not(g.carry(column, by))),
            0x111..=0x11f => (self.within(g.sub(column, by)), g.ule(by, column)),
            0x121..=0x12f => (self.within(g.sub(column, by)), always),
            0x130 if is_old => (g.offset(lane, 1), g.not(g.equals(lane, 63))),
            0x134 if is_old => (g.offset(lane, 1), always),
            0x138 if is_old => (g.offset(lane, -1), g.not(g.equals(lane, 0))),
            0x13c if is_old => (g.offset(lane, -1), always),
            0x140 => (g.xor(lane, self.number(15)), always),
            0x141 => (g.xor(lane, self.number(7)), always),
            0x142 if is_old => broadcast(
                g.offset(self.within(g.constant(4, 0)), -1),
                g.ule(self.number(16), lane),
            ),
            0x143 if is_old => broadcast(self.number(31), g.bit(lane, 5)),
            0x150..=0x15f if self.generation >= Generation::Gfx9 => (self.within(by), always),
            0x160..=0x16f if !is_old => (g.xor(lane, self.number(count)), always),
            _ => return None,
        };
        Some(self.fetch(source, in_range, controls))
    }

    /// DPP8, with three bits for each of eight lanes.
    pub fn dpp8(&self, selectors: u64, fetch_inactive: bool) -> Fetch {
        let source = self.within(self.entry(self.g.constant(24, selectors), 3, 3));
        self.zero_if_inactive(source, fetch_inactive)
    }

    /// The lane within a row that `permlane16` picks from its 64 bits of selectors.
    pub fn nibble(&self, selectors: Term) -> Term {
        self.entry(selectors, 4, 4)
    }

    /// `permlane16`, or `permlanex16` if it `crosses` to the other row of its pair.
    pub fn permlane16(&self, column: Term, crosses: bool, controls: Controls) -> Fetch {
        let source = self
            .g
            .xor(self.within(column), self.number(u64::from(crosses) << 4));
        let newest = Permuter {
            generation: Generation::Gfx12,
            ..*self
        };
        newest.fetch(source, self.g.bool(true), controls)
    }

    /// What `permlane16_swap` or `permlane32_swap` leaves in its two registers. Groups of `lanes`
    /// are exchanged: the odd ones of the first with the even ones of the second.
    ///
    /// The manual's pseudocode ignores EXEC. But AMD mended a real failure by keeping the swaps out
    /// of divergent branches (LLVM pull request 144423), so they heed it, as LLVM defines them.
    pub fn swap(&self, lanes: u32, [first, second]: [Term; 2], controls: Controls) -> [Term; 2] {
        let (g, wave) = (self.g, self.wave);
        let partner = g.xor(wave.lane, self.number(lanes.into()));
        let newest = Permuter {
            generation: Generation::Gfx12,
            ..*self
        };
        let fetch = newest.fetch(partner, g.bool(true), controls);
        let is_odd = g.bit(wave.lane, lanes.ilog2());
        let exchanged = |old, other| g.ite(fetch.writes, fetch.read(g, wave, other), old);
        [
            g.ite(is_odd, exchanged(first, second), first),
            g.ite(is_odd, second, exchanged(second, first)),
        ]
    }

    /// `ds_swizzle` with this offset, unless its meaning is disputed.
    pub fn swizzle(&self, offset: u64) -> Option<Fetch> {
        let g = self.g;
        let lane = g.extract(self.wave.lane, 0, 5);
        let field = |low: u32| g.constant(5, offset >> low);
        let has_modes = self.generation >= Generation::Gfx9;
        let source = match offset {
            ..0x8000 => g.xor(g.or(g.and(lane, field(0)), field(5)), field(10)),
            0x8000..0x8100 => g.insert(lane, 0, self.entry(g.constant(8, offset), 2, 2)),
            0xc000..0xe000 if has_modes && offset & 0x1f == 0 => match offset >> 10 & 1 {
                0 => g.add(lane, field(5)),
                _ => g.sub(lane, field(5)),
            },
            0xe000..=0xffff if has_modes => {
                let reversed = g.join(&[4, 3, 2, 1, 0].map(|at| g.bit(lane, at)));
                let kept = g.constant(5, (offset & 0x1f).count_ones().into());
                g.or(g.lshr(reversed, kept), g.and(lane, field(0)))
            }
            _ => return None,
        };
        Some(self.zero_if_inactive(self.within(source), false))
    }

    /// The lane that a byte address names. gfx10 and gfx11 keep within a half of a wave64.
    pub fn addressed(&self, address: Term) -> Term {
        let is_split = matches!(self.generation, Generation::Gfx10 | Generation::Gfx11);
        let bits = if is_split { 5 } else { self.wave.size.ilog2() };
        self.within(self.g.extract(address, 2, bits))
    }

    /// What `ds_permute` delivers: the value of the highest active lane that addresses this one.
    /// Also whether several do, since it is disputed which of those wins.
    pub fn pushed(&self, address: Term, value: Term) -> (Term, Term) {
        let (g, wave) = (self.g, self.wave);
        let [target, value] =
            [self.addressed(address), value].map(|it| wave.assuming(self.active, it));
        let (mut result, mut any, mut several) =
            (g.constant(g.width(value), 0), g.bool(false), g.bool(false));
        for lane in (0..wave.size).map(|lane| self.number(lane.into())) {
            let hits = g.and(
                wave.at(self.active, lane),
                g.eq(wave.at(target, lane), wave.lane),
            );
            result = g.ite(hits, wave.at(value, lane), result);
            (any, several) = (g.or(any, hits), g.or(several, g.and(any, hits)));
        }
        (result, several)
    }
}

/// `mbcnt`: `addend`, plus the bits that `mask` has for lower lanes in this half of the wave.
pub(crate) fn lower_lanes(g: &Graph, wave: &Wave, is_high: bool, mask: Term, addend: Term) -> Term {
    let (in_high, column) = (g.bit(wave.lane, 5), g.zext(g.extract(wave.lane, 0, 5), 32));
    let (below, whole) = match g.value(mask) {
        Some(0xffff_ffff) => (column, g.constant(32, 32)),
        _ => {
            let lower = g.not(g.shl(g.constant(32, u64::MAX), column));
            (g.count_ones(g.and(mask, lower)), g.count_ones(mask))
        }
    };
    let [below, whole] = [below, whole].map(|it| g.zext(it, 32));
    let count = match is_high {
        true => g.ite(in_high, below, g.constant(32, 0)),
        false => g.ite(in_high, whole, below),
    };
    g.add(count, addend)
}
