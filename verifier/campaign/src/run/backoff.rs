//! Exponential backoff that decides which failures a time-limited campaign does not reduce.
//!
//! Reducing a failure costs as much as checking a hundred cases. So failures are first sorted into
//! buckets. Each time that one reduces to a known cause, twice as many of its bucket are skipped.

use std::collections::HashMap;

/// One failure in two to this power is always reduced, since a rare bug may share the bucket
/// of a common one.
const MOST_DOUBLINGS: u32 = 6;

/// The state of each bucket. Their number is bounded by the causes and the processors.
#[derive(Default)]
pub(super) struct Backoff(HashMap<String, Bucket>);

#[derive(Default)]
struct Bucket {
    doublings: u32,
    to_skip: u32,
}

impl Backoff {
    /// Counts a failure, and says whether it is to be reduced.
    pub fn admits(&mut self, bucket: &str) -> bool {
        let state = self.0.entry(bucket.to_owned()).or_default();
        let waiting = state.to_skip;
        state.to_skip = waiting.checked_sub(1).unwrap_or((1 << state.doublings) - 1);
        waiting == 0
    }

    /// Notes whether a failure that was reduced had a new cause.
    pub fn learn(&mut self, bucket: &str, is_new: bool) {
        let state = self.0.entry(bucket.to_owned()).or_default();
        if is_new {
            *state = Bucket::default();
        } else {
            state.doublings = MOST_DOUBLINGS.min(state.doublings + 1);
            state.to_skip = (1 << state.doublings) - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_cause_is_reduced_ever_more_seldom_until_a_new_one_shows() {
        let (mut backoff, mut reduced) = (Backoff::default(), Vec::new());
        for failure in 0..200 {
            if backoff.admits("common") {
                reduced.push(failure);
                backoff.learn("common", failure == 190);
            }
        }
        assert_eq!(reduced, [0, 2, 6, 14, 30, 62, 126, 190, 191, 193, 197]);
        assert!(backoff.admits("another"));
    }
}
