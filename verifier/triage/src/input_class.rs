//! The class of input that a bug needs: the special floats without which the code is right.

use std::collections::BTreeSet;

use negzero_prove::{Replay, Scalar};
use negzero_term::{Class, Format};
use serde::{Deserialize, Serialize};

pub(crate) fn is_denormal(scalar: &Scalar) -> bool {
    let is_it =
        |format: Format| (1..format.smallest_normal()).contains(&format.magnitude(scalar.bits));
    !scalar.poison && scalar.format.is_some_and(is_it)
}

pub(crate) fn is_nan(scalar: &Scalar) -> bool {
    !scalar.poison && scalar.format.is_some_and(|it| it.is_nan(scalar.bits))
}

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
    pub const ALL: [Special; 4] = [Self::Nan, Self::Denormal, Self::Infinity, Self::Zero];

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
