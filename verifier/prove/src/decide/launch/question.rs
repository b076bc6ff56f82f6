//! What every step of a launch's check starts from.

use std::time::Instant;

use negzero_semantics::{Emulation, Launched, Side, Stop};
use negzero_term::work;

use crate::choices::{Integers, contents};
use crate::decide::settings::Settings;
use crate::decide::steps::TOO_MUCH_WORK;

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub launched: &'a Launched<'a>,
    pub settings: &'a Settings,
    pub deadline: Instant,
}

/// Both sides on some contents.
pub(in crate::decide) struct Run {
    pub contents: Vec<Vec<u8>>,
    pub emulation: Emulation,
}

impl Run {
    pub fn has_fault(&self, side: Side) -> bool {
        self.emulation.faults.iter().any(|it| it.side == side)
    }

    /// A fill on which the IR has no fault, if its integers can be chosen so.
    pub fn of_fill(launched: &Launched, fill: u64) -> Result<Run, Stop> {
        use Integers::{Any, Small, Usual, Zero};
        let is_free =
            |it: &negzero_semantics::Buffer| it.contents.is_none() && it.element.format().is_none();
        let ranges: &[Integers] = match launched.launch.buffers.iter().any(is_free) {
            true if fill % 2 == 1 => &[Any, Usual, Small, Zero],
            true => &[Usual, Small, Zero],
            false => &[Usual],
        };
        let mut last = Err(Stop::Late);
        for &integers in ranges {
            let contents = contents(launched.launch, fill, integers);
            last = (launched.emulate(&contents, &Side::BOTH)).map(|emulation| Run {
                contents,
                emulation,
            });
            if last.as_ref().is_ok_and(|run| !run.has_fault(Side::Ir)) {
                break;
            }
        }
        last
    }
}

pub(in crate::decide) fn describe(stop: &Stop, settings: &Settings) -> String {
    match stop {
        Stop::Late if work::left() == 0 => TOO_MUCH_WORK.to_owned(),
        Stop::Late => settings.lateness(),
        other => other.to_string(),
    }
}
