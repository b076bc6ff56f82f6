//! Sets of bit patterns, as unions of ranges.

use crate::mask;

/// With more ranges than this, the narrowest gaps between them are filled.
const MOST_RANGES: usize = 16;

/// Some values of one width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueSet {
    width: u32,
    /// The first and last member of each range, in order, with gaps between them.
    ranges: Vec<(u64, u64)>,
}

impl ValueSet {
    pub fn single(width: u32, value: u64) -> ValueSet {
        ValueSet::of_values(width, [value])
    }

    pub fn all(width: u32) -> ValueSet {
        ValueSet::of_ranges(width, [(0, mask(width))])
    }

    /// A set that holds these values.
    pub fn of_values(width: u32, values: impl IntoIterator<Item = u64>) -> ValueSet {
        ValueSet::of_ranges(width, values.into_iter().map(|value| (value, value)))
    }

    /// A set that holds these ranges, each given by its first and last member.
    pub fn of_ranges(width: u32, ranges: impl IntoIterator<Item = (u64, u64)>) -> ValueSet {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_unstable();
        let close_gaps = |ranges: &mut Vec<(u64, u64)>, widest: u64| {
            ranges.dedup_by(|next, kept| {
                let joins = next.0.saturating_sub(kept.1) <= widest;
                if joins {
                    kept.1 = kept.1.max(next.1);
                }
                joins
            });
        };
        close_gaps(&mut ranges, 1);
        if ranges.len() > MOST_RANGES {
            let mut gaps = Vec::from_iter(ranges.windows(2).map(|pair| pair[1].0 - pair[0].1));
            gaps.sort_unstable();
            let widest = gaps[ranges.len() - MOST_RANGES - 1];
            close_gaps(&mut ranges, widest);
        }
        ValueSet { width, ranges }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// The first and last member of each range, in order.
    pub fn ranges(&self) -> impl Iterator<Item = (u64, u64)> + Clone {
        self.ranges.iter().copied()
    }

    /// The member, if there is just one.
    pub fn value(&self) -> Option<u64> {
        match self.ranges[..] {
            [(first, last)] if first == last => Some(first),
            _ => None,
        }
    }

    pub fn contains(&self, value: u64) -> bool {
        self.within(value, value).next().is_some()
    }

    pub fn meets(&self, other: &ValueSet) -> bool {
        (other.ranges()).any(|(first, last)| self.within(first, last).next().is_some())
    }

    pub fn union(&self, other: &ValueSet) -> ValueSet {
        ValueSet::of_ranges(self.width, self.ranges().chain(other.ranges()))
    }

    /// The parts of the ranges that lie from `low` to `high`.
    pub(super) fn within(&self, low: u64, high: u64) -> impl Iterator<Item = (u64, u64)> {
        let clipped = (self.ranges()).map(move |(first, last)| (first.max(low), last.min(high)));
        clipped.filter(|(first, last)| first <= last)
    }

    /// The number of members, or `u64::MAX` if there are more.
    pub(super) fn count(&self) -> u64 {
        let sizes = (self.ranges()).map(|(first, last)| (last - first).saturating_add(1));
        sizes.fold(0, u64::saturating_add)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = u64> + Clone {
        self.ranges().flat_map(|(first, last)| first..=last)
    }

    pub(super) fn least(&self) -> u64 {
        self.ranges[0].0
    }

    pub(super) fn greatest(&self) -> u64 {
        self.ranges[self.ranges.len() - 1].1
    }
}

/// Calls `each` with every way to pick one item from each of `lists`.
pub(super) fn for_each_pick<T: Copy>(lists: &[Vec<T>], mut each: impl FnMut(&[T])) {
    let mut pick = Vec::with_capacity(lists.len());
    for mut number in 0..lists.iter().map(Vec::len).product() {
        pick.clear();
        for list in lists {
            pick.push(list[number % list.len()]);
            number /= list.len();
        }
        each(&pick);
    }
}
