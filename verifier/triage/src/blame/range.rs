//! The range of passes that a bug has been narrowed to.

use std::fmt;

const KERNEL_ARGUMENTS: &str = "amdgpu-lower-kernel-arguments";
const SELECTORS: [&str; 2] = ["amdgpu-isel", "instruction-select"];

/// Where a bug has been shown to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blame {
    /// In one of these passes, in the order in which they run. Each of them changes the function.
    Passes {
        names: Vec<String>,
        /// The last output that is right, unless that is the source.
        before: Option<Dump>,
        /// The first output that is wrong, unless that is the assembly.
        after: Option<Dump>,
    },
    /// Why nothing could be checked.
    Unknown(String),
}

/// The function as a pass leaves it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    pub pass: String,
    pub text: String,
}

impl Blame {
    /// The passes among which the bug is; none if nothing could be checked.
    pub fn passes(&self) -> &[String] {
        match self {
            Blame::Passes { names, .. } => names,
            Blame::Unknown(_) => &[],
        }
    }

    /// Whether this range is unknown, or shares a pass with `other`.
    pub(crate) fn covers(&self, other: &Blame) -> bool {
        self.passes().is_empty()
            || other
                .passes()
                .iter()
                .any(|pass| self.passes().contains(pass))
    }

    /// The pass as a cause names it. The end of a range depends on the target, so only its start
    /// is used.
    pub(crate) fn key(&self) -> String {
        // IR cannot be checked once a kernel's arguments are lowered to loads. A range therefore
        // often starts at that lowering, although it is not at fault.
        let passes = self.passes();
        let selector = passes
            .iter()
            .find(|pass| SELECTORS.contains(&pass.as_str()));
        let first = match passes.first() {
            Some(first) if first == KERNEL_ARGUMENTS => selector.or(Some(first)),
            first => first,
        };
        first.map_or("unknown pass".to_owned(), |pass| {
            format!("right until {pass}")
        })
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.passes()) {
            (Blame::Unknown(reason), _) => write!(f, "unknown: {reason}"),
            (_, [first, .., last]) => write!(
                f,
                "one of {} passes, from {first} to {last}",
                self.passes().len()
            ),
            (_, passes) => f.write_str(&passes.concat()),
        }
    }
}
