//! Sets of processors, grouped by the instructions that they have.
//!
//! Each group is one bit, in order of age, and a row names the groups that have it. `since` and
//! `ALL` end at the newest group that is written into them, so a group added after it starts with
//! no instructions.

use negzero_isa::{Processor, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::amdgpu) struct Chips(u64);

pub(in crate::amdgpu) const NONE: Chips = Chips(0);
pub(in crate::amdgpu) const GFX6: Chips = Chips(1);
pub(in crate::amdgpu) const GFX7: Chips = Chips(1 << 1);
pub(in crate::amdgpu) const GFX8: Chips = Chips(1 << 2);
/// With gfx902, gfx909 and gfx90c.
pub(in crate::amdgpu) const GFX900: Chips = Chips(1 << 3);
pub(in crate::amdgpu) const GFX904: Chips = Chips(1 << 4);
pub(in crate::amdgpu) const GFX906: Chips = Chips(1 << 5);
pub(in crate::amdgpu) const GFX908: Chips = Chips(1 << 6);
pub(in crate::amdgpu) const GFX90A: Chips = Chips(1 << 7);
pub(in crate::amdgpu) const GFX942: Chips = Chips(1 << 8);
pub(in crate::amdgpu) const GFX950: Chips = Chips(1 << 9);
/// With gfx1013.
pub(in crate::amdgpu) const GFX1010: Chips = Chips(1 << 10);
/// With gfx1012.
pub(in crate::amdgpu) const GFX1011: Chips = Chips(1 << 11);
pub(in crate::amdgpu) const GFX10_3: Chips = Chips(1 << 12);
pub(in crate::amdgpu) const GFX11_0: Chips = Chips(1 << 13);
pub(in crate::amdgpu) const GFX11_5: Chips = Chips(1 << 14);
pub(in crate::amdgpu) const GFX11_7: Chips = Chips(1 << 15);
pub(in crate::amdgpu) const GFX12_0: Chips = Chips(1 << 16);
pub(in crate::amdgpu) const GFX1250: Chips = Chips(1 << 17);
pub(in crate::amdgpu) const GFX13: Chips = Chips(1 << 18);

pub(in crate::amdgpu) const ALL: Chips = between(GFX6, GFX13);
pub(in crate::amdgpu) const GFX9: Chips = between(GFX900, GFX950);
pub(in crate::amdgpu) const GFX10_1: Chips = between(GFX1010, GFX1011);
pub(in crate::amdgpu) const GFX10: Chips = between(GFX10_1, GFX10_3);
pub(in crate::amdgpu) const GFX11: Chips = between(GFX11_0, GFX11_7);
/// gfx12 and what follows it.
pub(in crate::amdgpu) const GFX12: Chips = since(GFX12_0);
/// The chips with `minimum`, `maximum` and the `_num` names.
pub(in crate::amdgpu) const IEEE_2019: Chips = since(GFX11_7);
/// The chips with bf16 arithmetic, 64-bit literals and VOPD3.
pub(in crate::amdgpu) const SINCE_1250: Chips = since(GFX1250);
/// The chips whose scalar unit has float instructions.
pub(in crate::amdgpu) const SCALAR_FLOAT: Chips = since(GFX11_5);
/// The chips with `v_dual_` pairs.
pub(in crate::amdgpu) const DUAL: Chips = since(GFX11);
pub(in crate::amdgpu) const CDNA2: Chips = between(GFX90A, GFX950);
pub(in crate::amdgpu) const CDNA3: Chips = between(GFX942, GFX950);
pub(in crate::amdgpu) const PACKED_F32: Chips = Chips(CDNA2.0 | GFX1250.0);
pub(in crate::amdgpu) const WITH_SAMPLERS: Chips =
    Chips(until(GFX908).0 | between(GFX10, GFX12_0).0 | GFX13.0);
pub(in crate::amdgpu) const WITH_IMAGES: Chips = Chips(WITH_SAMPLERS.0 | GFX90A.0);

/// From the first of `first` to the last of `last`, in the order above.
pub(in crate::amdgpu) const fn between(first: Chips, last: Chips) -> Chips {
    Chips((2 << last.0.ilog2()) - (1 << first.0.trailing_zeros()))
}

pub(in crate::amdgpu) const fn since(first: Chips) -> Chips {
    between(first, GFX13)
}

pub(in crate::amdgpu) const fn until(last: Chips) -> Chips {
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
            Gfx1010 | Gfx1013 => GFX1010,
            Gfx1011 | Gfx1012 => GFX1011,
            Gfx1030 | Gfx1031 | Gfx1032 | Gfx1033 | Gfx1034 | Gfx1035 | Gfx1036 => GFX10_3,
            Gfx1100 | Gfx1101 | Gfx1102 | Gfx1103 => GFX11_0,
            Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153 | Gfx1154 => GFX11_5,
            Gfx1170 | Gfx1171 | Gfx1172 => GFX11_7,
            Gfx1200 | Gfx1201 => GFX12_0,
            Gfx1250 | Gfx1251 => GFX1250,
            Gfx1310 => GFX13,
        }
    }

    pub fn meets(self, other: Chips) -> bool {
        self & other != NONE
    }

    pub const fn without(self, other: Chips) -> Chips {
        Chips(self.0 & !other.0)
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
