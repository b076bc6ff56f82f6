//! A function's code, and the inputs on which it is wrong.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use negzero_check::{Check, Flags, Lowering, Sides};
use negzero_ir::Function;
use negzero_prove::{
    Allowed, Beyond, Exemptions, FIRST_ORDINARY_SAMPLE, Prover, Replay, ReplayError, Settings,
    Witness, replay_beyond, search_beyond,
};

use crate::input_class::{InputClass, Special};

/// Reduction and blame judge many small functions, and must not wait for a solver.
pub(crate) static SAMPLING: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    settings.prover = Prover::Sample;
    settings
});

/// How long gathering one piece of evidence goes on. Only code with long loops takes that long, and
/// a campaign has to end on time. Less evidence only makes a listed bug explain less.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2);

/// Samples miss the rare ordinary input, such as one that rounds twice, so a SAT solver looks too.
pub(crate) static QUICK: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    (settings.prover, settings.timeout) = (Prover::Quick, Duration::from_secs(100));
    // What it misses passes for a known bug, so it has the budgets of a long timeout.
    settings.within(PATIENCE)
});

/// A function and the code that it was compiled to.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    pub sides: Sides,
    /// The baseline's code. A result that it gives too does not count as wrong.
    baseline: Option<Box<Sides>>,
}

impl Code {
    pub fn new(sides: Sides) -> Code {
        Code {
            sides,
            baseline: None,
        }
    }

    pub fn of(check: &Check) -> Option<Code> {
        Some(Code {
            sides: check.sides()?.clone(),
            baseline: check
                .baseline()
                .and_then(Check::sides)
                .cloned()
                .map(Box::new),
        })
    }

    fn exemptions(&self) -> Exemptions<'_> {
        let mut exemptions = Exemptions::default();
        exemptions.baseline = self.baseline.as_ref().map(|it| it.subject().lowered);
        exemptions
    }

    pub fn replay(&self, witness: &Witness) -> Result<Replay, ReplayError> {
        negzero_prove::replay(&self.sides.subject(), witness, &SAMPLING)
    }

    /// The replay of an input, if the IR does not allow the code's result there.
    pub fn wrong_at(&self, witness: &Witness) -> Option<Replay> {
        let mut replay = self
            .replay(witness)
            .ok()
            .filter(|it| it.allowed == Allowed::No)?;
        if self.baseline.is_some() {
            let new = replay_beyond(
                &self.sides.subject(),
                &self.exemptions(),
                witness,
                &SAMPLING,
            );
            replay.differences = new.ok().filter(|it| it.allowed == Allowed::No)?.differences;
        }
        Some(replay)
    }

    /// Like [`wrong_at`](Self::wrong_at), for a witness that was found on other code. Where that
    /// was IR, the witness also holds its choices, such as the bits of a NaN. They are known by
    /// their places, which differ in this code, so a failing input is searched for again.
    pub fn wrong_like(&self, witness: &Witness) -> Option<Replay> {
        let has_choices =
            matches!(self.sides.lowering, Lowering::Ir { .. }) && !witness.registers.is_empty();
        self.wrong_at(witness)
            .or_else(|| has_choices.then(|| self.search(0))?)
    }

    /// An input on which the code is wrong, if this run of sampled inputs has one.
    pub fn search(&self, run: u64) -> Option<Replay> {
        let mut settings = SAMPLING.clone();
        let start = run * settings.samples.end + FIRST_ORDINARY_SAMPLE;
        settings.samples = start..start + settings.samples.end;
        self.wrong_outside(&InputClass::default(), &settings)
    }

    /// Searches for an input outside `class` on which the code is wrong.
    pub fn search_outside(&self, class: &InputClass, settings: &Settings) -> Beyond {
        let (mut exemptions, inputs) = (self.exemptions(), class.alternatives());
        exemptions.inputs = &inputs;
        match search_beyond(&self.sides.subject(), &exemptions, settings) {
            Beyond::Found(found) if self.baseline.is_some() => {
                Beyond::Found(self.wrong_at(&found.witness).map_or(found, Box::new))
            }
            other => other,
        }
    }

    /// The input that this finds.
    pub fn wrong_outside(&self, class: &InputClass, settings: &Settings) -> Option<Replay> {
        self.search_outside(class, settings).found()
    }

    /// The narrowest class that holds `wrong`, and every other failing input that is found.
    pub fn class_of(&self, wrong: &Replay) -> InputClass {
        let (mut class, mut next) = (InputClass::default(), Some(wrong.clone()));
        let start = Instant::now();
        // Each round adds a set that holds none of the others, and there are only so many.
        while let Some(wrong) = next.filter(|it| !class.holds(it)) {
            let mut needed = Special::met_in(&wrong);
            for special in Special::ALL {
                if !needed.contains(&special) || start.elapsed() > PATIENCE {
                    continue;
                }
                let unwanted = Special::ALL
                    .into_iter()
                    .filter(|it| *it == special || !needed.contains(it));
                let mut outside = class.clone();
                outside.0.extend(unwanted.map(|it| BTreeSet::from([it])));
                if let Some(plainer) = self.wrong_outside(&outside, &QUICK) {
                    needed = &needed & &Special::met_in(&plainer);
                }
            }
            class.0.retain(|set| !needed.is_subset(set));
            class.0.insert(needed);
            next = (!class.is_everything() && start.elapsed() <= PATIENCE)
                .then(|| self.wrong_outside(&class, &QUICK))
                .flatten();
        }
        class
    }

    /// The same code, to be checked against another source function of the same signature.
    pub fn standing_for(&self, function: &Function, flags: &Flags) -> Code {
        let mut code = self.clone();
        code.sides.function = flags.options().apply(function);
        code
    }

    /// The same source function, with other IR in place of its code.
    pub fn against_ir(&self, function: Function) -> Code {
        let target = match &self.sides.lowering {
            Lowering::Code { target, .. } => Some(target.clone()),
            Lowering::Ir { target, .. } => target.clone(),
        };
        let function = Box::new(function);
        Code::new(Sides {
            lowering: Lowering::Ir { function, target },
            ..self.sides.clone()
        })
    }
}
