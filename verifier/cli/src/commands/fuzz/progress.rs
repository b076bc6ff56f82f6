//! How far a campaign has come.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use negzero_campaign::store::{Campaign, Limit};

use crate::text;

/// How often progress is shown on a terminal, and in a log.
const TERMINAL_PERIOD: Duration = Duration::from_millis(200);
const LOG_PERIOD: Duration = Duration::from_secs(30);

/// One line on standard error: rewritten on a terminal, and repeated now and then in a log.
pub struct Progress {
    is_terminal: bool,
    shown: Instant,
}

impl Progress {
    pub fn new() -> Self {
        Progress {
            is_terminal: io::stderr().is_terminal(),
            shown: Instant::now(),
        }
    }

    pub fn clear(&self) -> io::Result<()> {
        write!(
            io::stderr(),
            "{}",
            if self.is_terminal { "\r\x1b[K" } else { "" }
        )
    }

    pub fn show(&mut self, campaign: &Campaign) -> io::Result<()> {
        let (period, end) = if self.is_terminal {
            (TERMINAL_PERIOD, "")
        } else {
            (LOG_PERIOD, "\n")
        };
        if self.shown.elapsed() < period {
            return Ok(());
        }
        self.shown = Instant::now();
        let (cases, seconds) = (campaign.statistics.cases() as f64, campaign.seconds);
        let done = match campaign.plan.limit {
            Limit::Cases(limit) => cases * f64::from(campaign.shard.count()) / limit as f64,
            Limit::Seconds(limit) => seconds / limit as f64,
        };
        let (percent, rate) = (100.0 * done.min(1.0), cases / seconds);
        let causes = text::count(campaign.statistics.causes.len(), "cause");
        self.clear()?;
        write!(
            io::stderr(),
            "{percent:3.0}%  {seconds:.0} s  {cases} cases  {rate:.0} a second  {causes}{end}"
        )
    }
}
