//! Which failures a campaign with a limit on time passes over.
//!
//! Reducing a failure costs as much as checking a hundred cases. So each time that failures of one
//! look turn out to have a cause that is known, twice as many of them are passed over as before.

use std::collections::HashMap;

/// One failure in two to this power is always reduced, since a rare bug may look like a common one.
const MOST_DOUBLINGS: u32 = 6;

/// The looks that failures have had. There are no more of them than of causes and processors.
#[derive(Default)]
pub(super) struct Backoff(HashMap<String, Turn>);

#[derive(Default)]
struct Turn {
    doublings: u32,
    to_pass_over: u32,
}

impl Backoff {
    /// Counts a failure, and says whether it is to be reduced.
    pub fn admits(&mut self, look: &str) -> bool {
        let turn = self.0.entry(look.to_owned()).or_default();
        let waiting = turn.to_pass_over;
        turn.to_pass_over = waiting.checked_sub(1).unwrap_or((1 << turn.doublings) - 1);
        waiting == 0
    }

    /// Notes whether a failure that was reduced had a new cause.
    pub fn learn(&mut self, look: &str, is_new: bool) {
        let turn = self.0.entry(look.to_owned()).or_default();
        if is_new {
            *turn = Turn::default();
        } else {
            turn.doublings = MOST_DOUBLINGS.min(turn.doublings + 1);
            turn.to_pass_over = (1 << turn.doublings) - 1;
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
