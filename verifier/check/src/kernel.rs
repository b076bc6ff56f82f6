//! Decides a kernel: for the launch that it is given, or else in general and on a few small launches.

use std::time::{Duration, Instant};

use negzero_ir::{CallingConv, Intrinsic};
use negzero_prove::{Prover, SMALL_LAUNCHES_WORK, Settings, decide_launch};
use negzero_semantics::Launch;

use crate::launch::{is_intricate, launches_of, record_of};
use crate::{LaunchReport, Lowering, Origin, Record, Sides, Verdict};

pub(crate) fn decide_given(
    origin: &Origin,
    sides: &Sides,
    launch: &Launch,
    settings: &Settings,
) -> Record {
    record_of(
        origin,
        sides,
        launch,
        decide_launch(&sides.subject(), launch, settings),
        false,
    )
}

/// Whether launches can show more than one work-item among its neighbours does.
fn is_launched(sides: &Sides, settings: &Settings) -> bool {
    use Intrinsic::{WorkgroupIdX, WorkitemIdX};
    let function = &sides.function;
    settings.prover == Prover::Auto
        && function.calling_conv == CallingConv::Kernel
        && matches!(&sides.lowering, Lowering::Code { layout, .. } if layout.exit == negzero_isa::convention::Exit::EndProgram)
        && function.calls_intrinsic(|it| matches!(it, WorkitemIdX | WorkgroupIdX))
}

/// The verdict for all inputs. Where there is no proof, a kernel is also run in some launches.
pub(crate) fn decide(origin: &Origin, sides: &Sides, settings: &Settings) -> Record {
    let general =
        |settings: &Settings| Record::of(origin, negzero_prove::decide(&sides.subject(), settings));
    if !is_launched(sides, settings) {
        return general(settings);
    }
    let start = Instant::now();
    let shares = if is_intricate(&sides.function) { 8 } else { 1 };
    let mut record = general(&settings.within(settings.timeout / shares));
    if record.verdict.is_right() {
        return record;
    }
    let deadline = start + settings.timeout.min(Duration::from_secs(1 << 30));
    let _limit = (shares == 1).then(|| settings.limit(SMALL_LAUNCHES_WORK));
    let (mut run, mut proved) = (0, 0);
    for launch in launches_of(sides.subject(), deadline) {
        let settings = settings.within(deadline.saturating_duration_since(Instant::now()) / 2);
        let decided = record_of(
            origin,
            sides,
            &launch,
            decide_launch(&sides.subject(), &launch, &settings),
            true,
        );
        let faults = decided.launch.iter().flat_map(|it| &it.faults);
        let [has_fault, has_fault_in_ir] =
            ["code", "ir"].map(|side| faults.clone().any(|it| it.side == side));
        match (record.verdict, decided.verdict) {
            (Verdict::Miscompile, Verdict::Miscompile) => {
                return Record {
                    launch: decided.launch.map(|it| LaunchReport {
                        is_needed: false,
                        ..it
                    }),
                    ..record
                };
            }
            (_, Verdict::Miscompile) => {
                return Record {
                    domain: None,
                    ..decided
                };
            }
            (Verdict::Miscompile, _) | (_, Verdict::Unsupported) => {}
            _ if has_fault_in_ir => {}
            (_, verdict) => {
                (run, proved) = (run + 1, proved + u32::from(verdict.is_right()));
                record.launch = record.launch.or(decided.launch.filter(|_| has_fault));
                if record.assumptions.is_empty() {
                    record.assumptions = decided.assumptions;
                }
            }
        }
    }
    if run > 0 {
        let reason = record.reason.unwrap_or_default();
        let reason = match record.verdict {
            Verdict::Unsupported => format!("no proof for all launches can do {reason}"),
            _ => reason,
        };
        record.reason = Some(format!(
            "{reason}; of {run} small launches, {proved} were proved and none failed"
        ));
        (record.verdict, record.method) = (Verdict::Tested, Some(crate::Method::Sample));
    }
    record
}
