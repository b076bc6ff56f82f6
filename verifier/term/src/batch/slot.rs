//! The columns that hold values, one for each lane.

/// The size of a column's lanes. A value fills the low bits of its lane, and the rest are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    #[default]
    U16,
    U32,
    U64,
}

impl Size {
    pub fn holding(width: u32) -> Size {
        match width {
            ..=16 => Size::U16,
            17..=32 => Size::U32,
            _ => Size::U64,
        }
    }

    /// How many 16-bit columns take the same room.
    pub fn units(self) -> usize {
        1 << self as usize
    }
}

/// Evaluates `$body` with `$lane` naming the integer type of a [`Size`].
macro_rules! with_lane {
    ($size:expr, $lane:ident => $body:expr) => {
        match $size {
            $crate::batch::slot::Size::U16 => {
                type $lane = u16;
                $body
            }
            $crate::batch::slot::Size::U32 => {
                type $lane = u32;
                $body
            }
            $crate::batch::slot::Size::U64 => {
                type $lane = u64;
                $body
            }
        }
    };
}
pub(super) use with_lane;

/// A column. Lowering numbers each one; allocation makes `place` an offset in 16-bit columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Slot {
    pub place: u32,
    pub size: Size,
}
