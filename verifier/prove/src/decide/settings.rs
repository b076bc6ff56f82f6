//! What the prover is asked to do.

use std::ops::Range;
use std::time::{Duration, Instant};

use negzero_term::work::{self, Limit};

use super::solver::Solver;

/// How hard to try, and with what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub prover: Prover,
    /// A backstop for one check. The ladder's own budgets count work and not time, and grow in
    /// step with a timeout that is longer than the default.
    pub timeout: Duration,
    /// What the last step hands its queries to.
    pub solver: Solver,
    /// The numbers of the sampled inputs that [`Prover::Sample`] and [`Prover::Screen`] try. The
    /// other provers start at 0.
    pub samples: Range<u64>,
    /// The whole check's timeout, where these are the settings for a part of it.
    whole: Option<Duration>,
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

impl Settings {
    /// The same budgets of work, for a part of a check that has only so much time.
    #[must_use]
    pub fn within(&self, timeout: Duration) -> Settings {
        Settings {
            timeout,
            whole: Some(self.whole_timeout()),
            ..self.clone()
        }
    }

    /// All of them that a verdict may depend on, unless it has to be worked out afresh.
    pub fn identity(&self) -> Option<String> {
        let own = (self.prover, self.whole_timeout(), &self.samples);
        Some(format!("{own:?} {}", self.solver.identity()?))
    }

    pub(super) fn with_prover(self, prover: Prover) -> Settings {
        Settings { prover, ..self }
    }

    fn whole_timeout(&self) -> Duration {
        self.whole.unwrap_or(self.timeout)
    }

    /// A budget of work that is stated for the default timeout.
    pub(super) fn scaled(&self, work: u64) -> u64 {
        let times = self.whole_timeout().div_duration_f64(DEFAULT_TIMEOUT);
        (work as f64 * times.max(1.0)) as u64
    }

    /// Holds this thread to a budget of work, which a longer timeout scales.
    pub fn limit(&self, work: u64) -> Limit {
        Limit::work(self.scaled(work))
    }

    /// When the time is up for something that starts now.
    pub(super) fn deadline(&self) -> Instant {
        let own = Instant::now() + self.timeout.min(Duration::from_secs(1 << 30));
        work::deadline().map_or(own, |outer| outer.min(own))
    }

    /// The reason for a verdict that the timeout has cut short.
    pub(super) fn lateness(&self) -> String {
        let seconds = self.whole_timeout().as_secs_f64();
        format!("the timeout of {seconds} s fired")
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            prover: Prover::Auto,
            timeout: DEFAULT_TIMEOUT,
            solver: Solver::default(),
            samples: 0..1024,
            whole: None,
        }
    }
}

/// Which steps of the ladder are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Prover {
    /// All of them.
    #[default]
    Auto,
    /// The plain encoding, straight to the solver: the baseline, and a second opinion.
    Z3,
    /// Emulation on sampled inputs. It finds miscompiles, and all else is `tested`.
    Sample,
    /// The same for a fuzzer: it gives up on an input that takes long to judge, and so may miss
    /// a miscompile that `Sample` finds.
    Screen,
    /// Everything but long sweeps and the solver, for fuzzing.
    Quick,
}
