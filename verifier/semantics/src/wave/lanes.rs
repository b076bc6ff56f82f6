//! The waves that a check is about.

/// The waves that a check is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lanes {
    /// Any lane, under any EXEC, among any neighbours.
    Any,
    /// Lane 0 alone, with any work-item id.
    Lone,
    /// One lane, among the lanes of `exec`. They hold consecutive work-items.
    Given { lane: u32, exec: u64 },
    /// One work-item of a group of so many, which fill their waves in order.
    Group { item: u32, items: u32 },
}

impl Lanes {
    /// The most work-items in a group.
    pub const MOST_ITEMS: u32 = 1024;

    /// How many lanes run. For [`Self::Any`] that is not known, and it is zero.
    pub fn count(self) -> u32 {
        match self {
            Lanes::Any => 0,
            Lanes::Lone => 1,
            Lanes::Given { exec, .. } => exec.count_ones(),
            Lanes::Group { items, .. } => items,
        }
    }
}
