//! Sets of processors, grouped by the instructions that they have.

use negzero_isa::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chips(u16);

pub(super) const NONE: Chips = Chips(0);
pub(super) const GFX6: Chips = Chips(1);
pub(super) const GFX7: Chips = Chips(1 << 1);
pub(super) const GFX8: Chips = Chips(1 << 2);
/// With gfx902, gfx909 and gfx90c.
pub(super) const GFX900: Chips = Chips(1 << 3);
pub(super) const GFX904: Chips = Chips(1 << 4);
pub(super) const GFX906: Chips = Chips(1 << 5);
pub(super) const GFX908: Chips = Chips(1 << 6);
pub(super) const GFX90A: Chips = Chips(1 << 7);
pub(super) const GFX942: Chips = Chips(1 << 8);
pub(super) const GFX950: Chips = Chips(1 << 9);
pub(super) const GFX10_1: Chips = Chips(1 << 10);
pub(super) const GFX10_3: Chips = Chips(1 << 11);
pub(super) const GFX11_0: Chips = Chips(1 << 12);
pub(super) const GFX11_5: Chips = Chips(1 << 13);
pub(super) const GFX12: Chips = Chips(1 << 14);

pub(super) const ALL: Chips = between(GFX6, GFX12);
pub(super) const GFX9: Chips = between(GFX900, GFX950);
pub(super) const GFX10: Chips = between(GFX10_1, GFX10_3);
pub(super) const GFX11: Chips = between(GFX11_0, GFX11_5);
/// The chips whose scalar unit has float instructions.
pub(super) const SCALAR_FLOAT: Chips = since(GFX11_5);
/// The chips with `v_dual_` pairs.
pub(super) const DUAL: Chips = since(GFX11);
/// The chips with packed f32.
pub(super) const CDNA2: Chips = between(GFX90A, GFX950);

/// From the first of `first` to the last of `last`, in the order above.
pub(super) const fn between(first: Chips, last: Chips) -> Chips {
    Chips((2 << last.0.ilog2()) - (1 << first.0.trailing_zeros()))
}

pub(super) const fn since(first: Chips) -> Chips {
    between(first, GFX12)
}

pub(super) const fn until(last: Chips) -> Chips {
    between(GFX6, last)
}

impl Chips {
    pub fn of(target: &Target) -> Chips {
        match target.version() {
            (..=6, ..) => GFX6,
            (7, ..) => GFX7,
            (8, ..) => GFX8,
            (9, 0, 4) => GFX904,
            (9, 0, 6) => GFX906,
            (9, 0, 8) => GFX908,
            (9, 0, 10) => GFX90A,
            (9, 0, _) => GFX900,
            (9, ..=4, _) => GFX942,
            (9, ..) => GFX950,
            (10, ..=1, _) => GFX10_1,
            (10, ..) => GFX10_3,
            (11, 0, _) => GFX11_0,
            (11, ..) => GFX11_5,
            (12.., ..) => GFX12,
        }
    }

    pub fn meets(self, other: Chips) -> bool {
        self & other != NONE
    }

    /// These chips if `condition` holds, and otherwise none.
    pub fn when(self, condition: bool) -> Chips {
        if condition { self } else { NONE }
    }
}

impl std::ops::BitOr for Chips {
    type Output = Chips;

    fn bitor(self, other: Chips) -> Chips {
        Chips(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Chips {
    type Output = Chips;

    fn bitand(self, other: Chips) -> Chips {
        Chips(self.0 & other.0)
    }
}
