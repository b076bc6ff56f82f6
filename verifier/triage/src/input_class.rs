//! The class of input that a bug needs: the special floats without which the code is right.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use negzero_prove::{Prover, Replay, Scalar, Settings};
use negzero_term::Class;
use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::input::{is_denormal, is_nan};

/// Samples miss the rare ordinary input, such as one that rounds twice, so a SAT solver looks too.
pub(crate) static QUICK: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    settings.prover = Prover::Quick;
    settings
});

/// A float that compilers treat apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Special {
    Nan,
    Denormal,
    Infinity,
    Zero,
}

impl Special {
    const ALL: [Special; 4] = [Self::Nan, Self::Denormal, Self::Infinity, Self::Zero];

    pub fn of(scalar: &Scalar) -> Option<Special> {
        let format = scalar.format.filter(|_| !scalar.poison)?;
        match format.to_f64(scalar.bits) {
            _ if is_nan(scalar) => Some(Special::Nan),
            _ if is_denormal(scalar) => Some(Special::Denormal),
            0.0 => Some(Special::Zero),
            value => value.is_infinite().then_some(Special::Infinity),
        }
    }

    /// Those among the arguments and the results of the IR.
    pub fn met_in(replay: &Replay) -> BTreeSet<Special> {
        let values = replay.arguments.iter().chain(&replay.source_trace);
        values
            .flat_map(|it| &it.scalars)
            .filter_map(Special::of)
            .collect()
    }

    fn class(self) -> Class {
        match self {
            Special::Nan => Class::Nan,
            Special::Denormal => Class::Denormal,
            Special::Infinity => Class::Infinite,
            Special::Zero => Class::Zero,
        }
    }
}

/// The inputs on which the IR meets all the special floats of one of these sets. With an empty
/// set among them that is every input, and with no set it is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InputClass(pub(crate) BTreeSet<BTreeSet<Special>>);

impl InputClass {
    /// The narrowest class that holds `wrong`, and every other failing input that is found.
    pub(crate) fn needed_by(code: &Code, wrong: &Replay) -> InputClass {
        let (mut class, mut next) = (InputClass::default(), Some(wrong.clone()));
        // Each round adds a set that holds none of the others, and there are only so many.
        while let Some(wrong) = next.filter(|it| !class.holds(it)) {
            let mut needed = Special::met_in(&wrong);
            for special in Special::ALL {
                if !needed.contains(&special) {
                    continue;
                }
                let unwanted = Special::ALL
                    .into_iter()
                    .filter(|it| *it == special || !needed.contains(it));
                let mut outside = class.clone();
                outside.0.extend(unwanted.map(|it| BTreeSet::from([it])));
                if let Some(plainer) = code.wrong_outside(&outside, &QUICK) {
                    needed = &needed & &Special::met_in(&plainer);
                }
            }
            class.0.retain(|set| !needed.is_subset(set));
            class.0.insert(needed);
            next = (!class.is_everything())
                .then(|| code.wrong_outside(&class, &QUICK))
                .flatten();
        }
        class
    }

    pub(crate) fn everything() -> InputClass {
        InputClass(BTreeSet::from([BTreeSet::new()]))
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.0.iter().any(BTreeSet::is_empty)
    }

    pub(crate) fn holds(&self, replay: &Replay) -> bool {
        let met = Special::met_in(replay);
        self.0.iter().any(|set| set.is_subset(&met))
    }

    pub(crate) fn alternatives(&self) -> Vec<Vec<Class>> {
        let classes = |set: &BTreeSet<Special>| set.iter().map(|it| it.class()).collect();
        self.0.iter().map(classes).collect()
    }
}
