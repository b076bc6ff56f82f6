//! Counts this thread's work, and tells long loops when to stop.
//!
//! A unit is about a nanosecond on a current processor. It is counted from steps and not read from
//! a clock, so a limit on work ends at the same point on every machine. A deadline is the backstop.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The units in about a millisecond.
pub const MILLISECOND: u64 = 1_000_000;

/// The work between two looks at the clock.
const CLOCK_INTERVAL: u64 = MILLISECOND / 16;

#[derive(Clone, Copy)]
struct Ends {
    work: u64,
    time: Option<Instant>,
}

const ENDLESS: Ends = Ends {
    work: u64::MAX,
    time: None,
};

thread_local! {
    static DONE: Cell<u64> = const { Cell::new(0) };
    static ENDS: Cell<Ends> = const { Cell::new(ENDLESS) };
    /// What [`done`] will have come to when the clock is next read.
    static NEXT_LOOK: Cell<u64> = const { Cell::new(0) };
}

/// Counts some work.
#[inline]
pub fn spend(units: u64) {
    DONE.set(DONE.get().saturating_add(units));
}

/// All that this thread has spent.
pub fn done() -> u64 {
    DONE.get()
}

/// What the limits in force leave.
pub fn left() -> u64 {
    ENDS.get().work.saturating_sub(done())
}

/// The earliest deadline in force.
pub fn deadline() -> Option<Instant> {
    ENDS.get().time
}

/// Whether that deadline has passed.
pub fn is_late() -> bool {
    deadline().is_some_and(|time| Instant::now() >= time)
}

/// Whether the work or the time has run out. It is cheap enough for an inner loop, and once it has
/// said yes it does so until the limit ends.
#[inline]
pub fn is_over() -> bool {
    // So that a loop which counts nothing else still comes to look at the clock.
    spend(8);
    if done() >= NEXT_LOOK.get() {
        if is_late() {
            return true;
        }
        NEXT_LOOK.set(done().saturating_add(CLOCK_INTERVAL));
    }
    left() == 0
}

/// Holds this thread to a limit until it is dropped. Limits nest, and the tightest counts.
#[must_use]
pub struct Limit {
    outer: Ends,
    /// What the count goes back to, for work that is set apart.
    count: Option<u64>,
}

impl Limit {
    fn new(ends: Ends, count: Option<u64>) -> Limit {
        NEXT_LOOK.set(0);
        let outer = ENDS.replace(ends);
        Limit { outer, count }
    }

    /// At most so many more units.
    pub fn work(units: u64) -> Limit {
        let outer = ENDS.get();
        let work = outer.work.min(done().saturating_add(units));
        Limit::new(Ends { work, ..outer }, None)
    }

    /// At most so much more time.
    pub fn time(span: Duration) -> Limit {
        let outer = ENDS.get();
        let both = outer
            .time
            .into_iter()
            .chain(Instant::now().checked_add(span));
        let time = both.min();
        Limit::new(Ends { time, ..outer }, None)
    }

    /// No limit and no count, for work that this thread may do on behalf of another.
    pub fn apart() -> Limit {
        Limit::new(ENDLESS, Some(done()))
    }
}

impl Drop for Limit {
    fn drop(&mut self) {
        ENDS.set(self.outer);
        DONE.set(self.count.unwrap_or(done()));
        NEXT_LOOK.set(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts_until_it_is_dropped() {
        let _outer = Limit::work(1000);
        {
            let _inner = Limit::work(100);
            let _looser = Limit::work(5000);
            spend(100);
            assert!(is_over());
        }
        assert_eq!(left(), 892);
        {
            let _apart = Limit::apart();
            spend(5000);
            assert!(!is_over());
        }
        assert_eq!(left(), 892);
        let _late = Limit::time(Duration::ZERO);
        let _longer = Limit::time(Duration::MAX);
        assert!(is_over() && is_over() && left() > 0);
    }
}
