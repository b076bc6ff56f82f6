//! The reduction loop: propose edits, compile them in a batch, and keep the smallest that fails.

use negzero_ir::{Function, Type, ValueId};
use negzero_llvm::{error_signature, is_hang};
use negzero_prove::{Allowed, Mismatch, Replay};
use negzero_term::work::{self, Limit, MILLISECOND};
use rustc_hash::FxHashSet;

use super::edit::Edit;
use super::propose;
use super::test_case::{TestCase, size};
use crate::code::Code;
use crate::failure::{Failure, Symptom, mismatch};
use crate::number::constant_of;
use crate::setup::{NoCode, Probe, Setup};
use crate::{classify, input};

/// Up to this many instructions, each is tried on its own.
const SMALL: usize = 16;
/// Up to this many, removing and simplifying share a round.
const TINY: usize = 3;
/// A large function is first cut into this many runs.
const RUNS: usize = 6;
/// The most instructions that one round hands to the compiler.
const ROUND_SIZE: usize = 4000;
/// The most candidates for a crash that one run of the compiler is tried on.
const MOST_PROBED: usize = 48;
/// The work that judging a candidate gets, beside a few times that of the whole function. One that
/// takes more is no simpler.
const CANDIDATE_WORK: u64 = 100 * MILLISECOND;
/// The most runs of a compiler that keep failing by running out of time.
const MOST_TIMEOUTS: u32 = 6;

/// The smallest form of a failure, named `@f` and with its values numbered. It depends on
/// nothing but the arguments. A failure that does not show again comes back as it is.
pub fn reduce(setup: &Setup, failure: &Failure) -> Failure {
    let Some(mut reducer) = Reducer::new(setup, failure) else {
        return failure.clone();
    };
    reducer.isolate();
    reducer.normalise();
    let function = &mut reducer.best.test_case.function;
    (function.name, function.line) = ("f".to_owned(), 0);
    function
        .blocks
        .iter_mut()
        .for_each(|block| block.name.clear());
    let params = function.params.iter().map(|param| param.value).enumerate();
    let results = function
        .instructions()
        .filter_map(|it| it.result)
        .enumerate();
    let params = params.map(|(position, id)| (id, format!("a{position}")));
    let results = results.map(|(position, id)| (id, format!("v{position}")));
    for (id, name) in params.chain(results).collect::<Vec<_>>() {
        function.values[id.index()].name = name;
    }
    reducer.failure()
}

/// A test case that has been seen to fail.
#[derive(Clone)]
struct Confirmed {
    test_case: TestCase,
    symptom: Symptom,
    /// Absent where the compiler fails.
    code: Option<Code>,
}

struct Candidate {
    test_case: TestCase,
    edits: Vec<Edit>,
}

pub(crate) struct Reducer<'a> {
    setup: &'a Setup,
    best: Confirmed,
    /// The kinds of mismatch that a new input may give. While this is empty, the input is fixed.
    wanted: Vec<Mismatch>,
    /// Edits that did not keep the failure, here or on a larger function.
    refuted: FxHashSet<Edit>,
    timeouts: u32,
    /// What it took to see the first function fail.
    replay_work: u64,
}

impl<'a> Reducer<'a> {
    /// Compiles the function again; `None` if it then does not fail.
    pub fn new(setup: &'a Setup, failure: &Failure) -> Option<Self> {
        let (function, start) = (failure.function.clone(), work::done());
        let best = match &failure.symptom {
            Symptom::Wrong(replay) => {
                let code = setup.compile_one(&function).ok()?;
                let replay = code.wrong_like(&replay.witness)?;
                Confirmed::wrong(function, replay, code)
            }
            symptom => Confirmed {
                test_case: TestCase::new(function, None),
                symptom: symptom.clone(),
                code: None,
            },
        };
        Some(Reducer {
            setup,
            best,
            wanted: Vec::new(),
            refuted: FxHashSet::default(),
            timeouts: 0,
            replay_work: work::done() - start,
        })
    }

    /// Removes all that the failure does not need, on the input that it has.
    pub fn isolate(&mut self) {
        self.run();
    }

    /// Continues with edits that change values, and so may need a new failing input.
    pub fn normalise(&mut self) {
        let mut cost = None;
        while let (Symptom::Wrong(replay), Some(code)) = (&self.best.symptom, &self.best.code)
            && cost.replace(self.best.test_case.cost()) != cost
        {
            let classes = classify::by_majority(code)
                .into_iter()
                .chain([classify::of_input(code, replay)]);
            let wanted: Vec<_> = classes.map(|it| it.kind).collect();
            if wanted.iter().all(|kind| self.wanted.contains(kind)) {
                break;
            }
            // On plain arguments, values are inexact only where the bug needs them to be.
            let (function, plain) = (
                self.best.test_case.function.clone(),
                input::simplify(code, replay),
            );
            (self.best, self.wanted) = (Confirmed::wrong(function, plain, code.clone()), wanted);
            self.refuted.retain(|edit| !edit.changes_values());
            self.run();
        }
    }

    /// The failure so far, on the plainest input that shows it.
    pub fn failure(&self) -> Failure {
        let function = self.best.test_case.function.clone();
        let symptom = match (&self.best.symptom, &self.best.code) {
            (Symptom::Wrong(replay), Some(code)) => {
                let code = code.standing_for(&function, &self.setup.flags);
                Symptom::Wrong(Box::new(input::simplify(&code, replay)))
            }
            (symptom, _) => symptom.clone(),
        };
        Failure { function, symptom }
    }

    fn run(&mut self) {
        let coarsest = |size: usize| if size > SMALL { size / RUNS } else { 1 };
        let (mut grain, mut promising, mut is_stale) = (usize::MAX, Vec::new(), false);
        while self.timeouts < MOST_TIMEOUTS {
            grain = grain.min(coarsest(size(&self.best.test_case.function)));
            let candidates = self.candidates(grain, &std::mem::take(&mut promising));
            if !candidates.is_empty() {
                let mut kept = self.try_all(candidates).into_iter();
                if let Some((best, _)) = kept.next() {
                    promising = kept.flat_map(|(_, edits)| edits).collect();
                    (self.best, is_stale) = (best, true);
                }
            } else if grain > 1 {
                grain /= 2;
            } else if std::mem::take(&mut is_stale) {
                self.refuted.clear();
            } else {
                break;
            }
        }
    }

    /// The next round, smallest first. Edits that each worked alone are also tried together.
    fn candidates(&mut self, grain: usize, promising: &[Edit]) -> Vec<Candidate> {
        let best = &self.best.test_case;
        let mut candidates = Vec::new();
        let (mut test_case, mut edits) = (best.clone(), Vec::new());
        for edit in promising.iter().filter(|edit| edit.shown().is_none()) {
            if let Some(next) = test_case.edited(edit) {
                test_case = next;
                edits.push(edit.clone());
                let (test_case, edits) = (test_case.clone(), edits.clone());
                candidates.push(Candidate { test_case, edits });
            }
        }
        // Try all the edits together, and then all but the last 1, 2, 4 and so on.
        candidates.retain(|candidate| {
            let omitted = edits.len() - candidate.edits.len();
            candidate.edits.len() > 1 && (omitted == 0 || omitted.is_power_of_two())
        });
        let has_combinations = !candidates.is_empty();

        let mut edits = propose::removals(&best.function, grain);
        // Simplifying code that is about to go would waste the compiler's time.
        let is_spent = |edit: &Edit| self.refuted.contains(edit) || best.edited(edit).is_none();
        if grain == 1 && (size(&best.function) <= TINY || edits.iter().all(is_spent)) {
            // Each format is rounded by code of its own, so another format would be another bug.
            let rounds = matches!(&self.best.symptom, Symptom::Wrong(replay) if mismatch(replay) == Mismatch::Rounding)
                && classify::denormal_modes(&best.function).next().is_none();
            edits.extend(propose::simplifications(&best.function, !rounds));
        }
        if has_combinations {
            edits.retain(|edit| !promising.contains(edit));
        }
        let (mut seen, mut room) = (FxHashSet::default(), ROUND_SIZE);
        for edit in edits {
            if room == 0 || self.refuted.contains(&edit) {
                continue;
            }
            let test_case = best.edited(&edit);
            match test_case.filter(|it| seen.insert((it.function.to_string(), it.witness().args))) {
                Some(test_case) => {
                    room = room.saturating_sub(size(&test_case.function));
                    candidates.push(Candidate {
                        test_case,
                        edits: vec![edit],
                    });
                }
                None => drop(self.refuted.insert(edit)),
            }
        }
        candidates.sort_by_cached_key(|candidate| candidate.test_case.cost());
        candidates
    }

    /// The candidates that still fail, smallest first, with their edits.
    fn try_all(&mut self, candidates: Vec<Candidate>) -> Vec<(Confirmed, Vec<Edit>)> {
        if self.best.code.is_none() {
            return Vec::from_iter(self.first_to_fail(candidates));
        }
        let functions = candidates.iter().map(|it| it.test_case.function.clone());
        let batch = self.setup.compile(functions.collect());
        let mut kept = Vec::new();
        for (candidate, code) in candidates.into_iter().zip(batch) {
            if self.stops() {
                break;
            }
            let _limit = Limit::work(CANDIDATE_WORK + self.replay_work.saturating_mul(4));
            match code
                .ok()
                .and_then(|code| self.still_wrong(&candidate, code))
            {
                Some(confirmed) => kept.push((confirmed, candidate.edits)),
                None => self.refute(candidate),
            }
        }
        kept
    }

    /// One candidate on which the compiler still fails. It stops at the first such function of a module.
    fn first_to_fail(&mut self, mut candidates: Vec<Candidate>) -> Option<(Confirmed, Vec<Edit>)> {
        let mut probes = !matches!(&self.best.symptom, Symptom::Error(message) if is_hang(message));
        while !candidates.is_empty() && !self.stops() {
            let some = candidates
                .iter()
                .take(MOST_PROBED)
                .map(|it| &it.test_case.function);
            let some = Vec::from_iter(some);
            let at = match (probes && some.len() > 1).then(|| self.setup.first_failure(&some)) {
                Some(Probe::AllCompile) => {
                    candidates
                        .drain(..some.len())
                        .for_each(|it| self.refute(it));
                    continue;
                }
                Some(Probe::FailsOn(at)) => at,
                Some(Probe::Unclear) | None => {
                    probes = false;
                    0
                }
            };
            let candidate = candidates.remove(at);
            if let Some(confirmed) = self.still_fails(&candidate) {
                return Some((confirmed, candidate.edits));
            }
            self.refute(candidate);
        }
        None
    }

    /// Whether the time is up. Judging code with long loops can take longer than compiling it.
    fn stops(&mut self) -> bool {
        if self.setup.is_late() {
            self.timeouts = MOST_TIMEOUTS;
        }
        self.timeouts >= MOST_TIMEOUTS
    }

    fn refute(&mut self, mut candidate: Candidate) {
        if candidate.edits.len() == 1 {
            self.refuted.extend(candidate.edits.pop());
        }
    }

    fn still_fails(&mut self, candidate: &Candidate) -> Option<Confirmed> {
        let Err(NoCode::Failed(message)) = self.setup.compile_one(&candidate.test_case.function)
        else {
            return None;
        };
        self.timeouts += u32::from(is_hang(&message));
        matches!(&self.best.symptom, Symptom::Error(first) if error_signature(first) == error_signature(&message)).then(
            || Confirmed {
                test_case: candidate.test_case.clone(),
                symptom: Symptom::Error(message),
                code: None,
            },
        )
    }

    fn still_wrong(&self, candidate: &Candidate, code: Code) -> Option<Confirmed> {
        let Symptom::Wrong(before) = &self.best.symptom else {
            return None;
        };
        let Candidate { test_case, edits } = candidate;
        let returns = test_case.function.return_type != Type::Void;
        let is_same = |replay: &Replay| match edits[0].shown().filter(|_| returns) {
            Some(_) if matches!(edits[0], Edit::ShowExcess(_)) => !self.wanted.is_empty(),
            Some(id) => self.accounts_for(id, replay, before),
            // Overlapping stores are compared in the first one's type, so erasing a store may
            // change the kind of mismatch.
            None if matches!(edits[0], Edit::Erase(_)) => true,
            None => mismatch(replay) == mismatch(before) || mismatch(before) == Mismatch::Memory,
        };
        let may_search = !self.wanted.is_empty() && edits.iter().any(Edit::changes_values);
        let search = || {
            let majority = classify::by_majority(&code).filter(|it| self.wanted.contains(&it.kind));
            majority.map(|it| it.replay)
        };
        let replay = code.wrong_like(&test_case.witness()).filter(is_same);
        let replay = replay.or_else(|| may_search.then(search)?)?;
        Some(Confirmed::wrong(test_case.function.clone(), replay, code))
    }

    /// Whether the wrong value that `inner` shows for `id` is why the whole function is wrong:
    /// given that value, the IR would allow what the code computes.
    fn accounts_for(&self, id: ValueId, inner: &Replay, outer: &Replay) -> bool {
        let mut patched = self.best.test_case.function.clone();
        let (Some(code), Some(wrong)) = (
            &self.best.code,
            constant_of(patched.value_type(id), &inner.actual),
        ) else {
            return false;
        };
        patched.replace_uses(id, &wrong.into());
        let place = |replay: &Replay| replay.differences.first().map(|it| it.place.clone());
        let replay = code
            .standing_for(&patched, &self.setup.flags)
            .replay(&outer.witness);
        replay.is_ok_and(|replay| replay.allowed != Allowed::No || place(&replay) != place(outer))
    }
}

impl Confirmed {
    fn wrong(function: Function, replay: Replay, code: Code) -> Self {
        Confirmed {
            test_case: TestCase::new(function, Some(&replay)),
            symptom: Symptom::Wrong(Box::new(replay)),
            code: Some(code),
        }
    }
}
