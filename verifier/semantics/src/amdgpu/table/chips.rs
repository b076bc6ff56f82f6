//! Sets of processors, grouped by the instructions that they have.
//!
//! Each group is one bit, in order of age, and a row names the groups that have it. `since` and
//! `ALL` end at the newest group that is written into them, so a group added after it starts with
//! no instructions.

use negzero_isa::{Processor, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chips(u64);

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
    /// The group of the target's processor. There is no wildcard here, so that a new processor
    /// does not compile until someone has said which instructions it has.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn of(target: &Target) -> Chips {
        use Processor::*;
        match target.processor() {
            Gfx600 | Gfx601 | Gfx602 => GFX6,
            Gfx700 | Gfx701 | Gfx702 | Gfx703 | Gfx704 | Gfx705 => GFX7,
            Gfx801 | Gfx802 | Gfx803 | Gfx805 | Gfx810 => GFX8,
            Gfx900 | Gfx902 | Gfx909 | Gfx90c => GFX900,
            Gfx904 => GFX904,
            Gfx906 => GFX906,
            Gfx908 => GFX908,
            Gfx90a => GFX90A,
            Gfx940 | Gfx941 | Gfx942 => GFX942,
            Gfx950 => GFX950,
            Gfx1010 | Gfx1011 | Gfx1012 | Gfx1013 => GFX10_1,
            Gfx1030 | Gfx1031 | Gfx1032 | Gfx1033 | Gfx1034 | Gfx1035 | Gfx1036 => GFX10_3,
            Gfx1100 | Gfx1101 | Gfx1102 | Gfx1103 => GFX11_0,
            Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153 => GFX11_5,
            Gfx1200 | Gfx1201 => GFX12,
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
