//! Tells the failures that a compiler shares with an earlier one from those that are new.
//!
//! A failure is old only if the baseline fails on the same function and input, with the same
//! result. So the prover is asked again, for an input on which the new code is wrong and does not
//! give what the baseline's gives.

use negzero_llvm::is_same_error;
use negzero_prove::{Allowed, Beyond, Exemptions, Replay, Subject, replay, search_beyond};

use crate::check::Failure;
use crate::{Change, Check, LaunchReport, Lowering, Prover, Record, Settings, Sides, Verdict};

/// Runs two compilers side by side, so that one that hangs does not use up the other's time.
pub(crate) fn both<T: Send>(ours: impl FnOnce() -> T, theirs: impl FnOnce() -> T + Send) -> [T; 2] {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(crate::stack_bytes());
        let theirs = thread.spawn_scoped(scope, theirs).expect("a thread starts");
        let ours = ours();
        let theirs = theirs.join();
        [
            ours,
            theirs.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        ]
    })
}

impl Check {
    /// What the baseline compiler made of the same function, if there is a baseline.
    pub fn baseline(&self) -> Option<&Check> {
        self.baseline.as_deref()
    }

    /// Whether the baseline did not compile the function that this check is of. The two may read
    /// one text differently.
    pub(crate) fn baseline_misread(&self) -> bool {
        let theirs = self.baseline().and_then(Check::sides);
        (self.function())
            .is_some_and(|ours| theirs.is_none_or(|it| it.function.attrs != ours.attrs))
    }

    /// `record`, with what has changed since the baseline where either compiler fails.
    pub(crate) fn against_baseline(&self, record: Record, settings: &Settings) -> Record {
        let Some(baseline) = self.baseline() else {
            return record;
        };
        let has_same_code = || {
            let [ours, theirs] = [self, baseline].map(|it| it.sides().map(Sides::normalized));
            match (ours.map(|it| it.lowering), theirs.map(|it| it.lowering)) {
                (
                    Some(Lowering::Code {
                        program, layout, ..
                    }),
                    Some(Lowering::Code {
                        program: other,
                        layout: theirs,
                        ..
                    }),
                ) => program == other && layout == theirs,
                (ours, theirs) => ours.is_some() && ours == theirs,
            }
        };
        if has_same_code() {
            let is_wrong = record.verdict.is_wrong();
            return Record {
                base_verdict: is_wrong.then_some(record.verdict),
                change: is_wrong.then_some(Change::StillWrong),
                ..record
            };
        }
        // Only a failure of the baseline matters, so no long proof is sought.
        let mut quick = settings.clone();
        if quick.prover == Prover::Auto && !record.verdict.is_wrong() {
            quick.prover = Prover::Quick;
        }
        let base = baseline.decide(&quick);
        if record.verdict.is_wrong() {
            return self.compare_failure(record, baseline, &base, settings);
        }
        let is_fixed = self
            .sides()
            .is_some_and(|sides| match &base.counterexample {
                Some(_) if record.verdict.is_right() => true,
                Some(_) if base.shown_launch().is_some() => false,
                Some(old) => replay(&sides.subject(), &old.witness, settings)
                    .is_ok_and(|now| matches!(now.allowed, Allowed::Yes(_))),
                None => base.verdict == Verdict::Error,
            });
        Record {
            base_verdict: is_fixed.then_some(base.verdict),
            change: is_fixed.then_some(Change::Fixed),
            ..record
        }
    }

    /// The record of a failure, as newly or still wrong. `base` is the record of `earlier`. A
    /// failure that is new has a counterexample on which it is.
    pub(crate) fn compare_failure(
        &self,
        record: Record,
        earlier: &Check,
        base: &Record,
        settings: &Settings,
    ) -> Record {
        let marked = |record: Record, is_old: bool| Record {
            base_verdict: Some(base.verdict),
            change: Some(if is_old {
                Change::StillWrong
            } else {
                Change::NewlyWrong
            }),
            ..record
        };
        if let Some((ours, launch)) = record.shown_launch() {
            // The failure is old if the same launch fails in the same place, with the same value.
            let there = earlier.decide_launch(launch, settings);
            let symptom = |it: &LaunchReport| {
                let wrong = it
                    .wrong
                    .as_ref()
                    .map(|it| (it.buffer.clone(), it.index, it.actual.clone(), it.differing));
                (
                    wrong,
                    Vec::from_iter(it.faults.iter().map(|it| it.description.clone())),
                )
            };
            let is_old = there.verdict == Verdict::Miscompile
                && there.launch.as_ref().map(symptom) == Some(symptom(ours));
            return marked(record, is_old);
        }
        let (Some(ours), Some(theirs), Some(found)) =
            (self.sides(), earlier.sides(), &record.counterexample)
        else {
            let messages = record.reason.as_ref().zip(base.reason.as_ref());
            let is_old = [record.verdict, base.verdict] == [Verdict::Error; 2]
                && messages.is_some_and(|(ours, theirs)| is_same_error(ours, theirs));
            return marked(record, is_old);
        };
        // Each scalar alone may be excusable, where the baseline is right about them together.
        let earlier = Subject {
            llvm: ours.llvm,
            ..theirs.subject()
        };
        let there = replay(&earlier, &found.witness, settings);
        let differences = record.replay.as_ref().map(|it| &it.differences);
        let is_wrong_too = |there: Replay| {
            matches!(there.allowed, Allowed::No | Allowed::Unknown(_))
                || Some(&there.differences) == differences
        };
        if !there.is_ok_and(is_wrong_too) {
            return marked(record, false);
        }
        let mut exemptions = Exemptions::default();
        exemptions.baseline = Some(earlier.lowered);
        let search = || search_beyond(&ours.subject(), &exemptions, settings);
        match Failure::catch("the prover", search) {
            Ok(Beyond::Nothing) => marked(record, true),
            Ok(Beyond::Found(new)) => {
                marked(self.refute(&new.witness, settings).unwrap_or(record), false)
            }
            Ok(Beyond::CutShort) | Err(_) => marked(record, false),
        }
    }
}
