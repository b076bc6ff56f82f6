//! The generator of small, well-typed float functions.
//!
//! A function grows from one input, a row of the table at a time. Each row takes a recent
//! value, and finds its other operands among new inputs, constants and earlier values. What
//! nothing has used by the end is returned or stored. An idiom is built exactly and then
//! mutated, with the same mutations that are applied to users' functions.
//!
//! Cases for `opt`, about waves, with strict FP, and with a chip's own operations draw on further
//! rows, in the modules of those names.

mod chip;
mod constants;
mod control;
mod dice;
mod draft;
mod flow;
mod frame;
mod idioms;
mod mutate;
mod offspring;
mod opt;
mod profile;
mod steps;
mod strict;
mod table;
mod wave;
mod weights;

use std::fmt;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use negzero_ir::Function;
use negzero_isa::Target;
use rand::rngs::SmallRng;
use rand::{RngCore, SeedableRng};

pub use profile::{Compiler, Profile};
pub use weights::{Statistics, Tally, Weights};

use dice::Dice;
use table::{Family, What};

/// More bytes than a case draws.
const CASE_BYTES: usize = 1024;

/// A fuzzer's input that starts with one of these stands for a case of that kind.
const MARKS: [(&[u8], Family); 3] = [
    (b"wave", Family::Wave),
    (b"mode", Family::Strict),
    (b"chip", Family::Chip),
];

/// A generated function.
#[derive(Clone, PartialEq)]
pub struct Case {
    /// The function. It passes [`Function::verify`], and prints as a whole module.
    pub function: Function,
    /// The rows of the table that were drawn for it, by their names in [`Weights`].
    pub rows: Vec<&'static str>,
}

impl Case {
    pub(crate) fn new(mut function: Function, rows: Vec<&'static str>) -> Case {
        function.name = "case".to_owned();
        // A counterexample refers to the parameters by name.
        for position in 0..function.params.len() {
            let id = function.params[position].value.index();
            if function.values[id].name.is_empty() {
                let mut names = (position..).map(|number| format!("a{number}"));
                let free = names.find(|name| function.values.iter().all(|it| it.name != *name));
                function.values[id].name = free.unwrap_or_default();
            }
        }
        Case { function, rows }
    }
}

/// The function as a `.ll` file, which is what `cargo fuzz fmt` then prints.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "; {}\n{}", self.rows.join(" "), self.function)
    }
}

/// A case for the built-in compiler, with the default weights.
impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        static GENERATOR: LazyLock<Generator> =
            LazyLock::new(|| Generator::new(Profile::BUILT_IN, &Weights::default()));
        Ok(GENERATOR.draw(bytes))
    }
}

/// Makes cases for one profile, with one set of weights.
#[derive(Clone, Debug)]
pub struct Generator {
    profile: Profile,
    /// For each family, one for each of its rows. The plain rows come first.
    weights: [Vec<u32>; Family::ALL.len()],
    is_for_opt: bool,
    /// The intrinsics that the compiler takes for its processor.
    chip_calls: Vec<&'static chip::Call>,
    originals: Vec<Function>,
}

impl Generator {
    /// A generator of new functions, with none to mutate. For `llc`, a share of them,
    /// `start.wave` in the weights, have cross-lane operations, divergence, loops and atomics.
    /// Another, `start.strict`, have constrained intrinsics and change the rounding mode.
    pub fn new(profile: Profile, weights: &Weights) -> Self {
        let weigh = |family: Family| {
            let rows = table::ROWS.iter().chain(family.rows());
            rows.map(|row| weights.get(row.name)).collect()
        };
        Self {
            profile,
            weights: Family::ALL.map(weigh),
            is_for_opt: false,
            chip_calls: chip::calls(profile, |_| profile == Profile::EVERYTHING),
            originals: Vec::new(),
        }
    }

    /// A generator for `opt`. Its functions also have `undef`, loops, memory and attributes.
    pub fn for_opt(profile: Profile, weights: &Weights) -> Self {
        Self {
            is_for_opt: true,
            ..Self::new(profile, weights)
        }
    }

    /// Gives a share of the cases, `start.chip` in the weights, the narrow conversions and the
    /// dot and matrix products that this processor has.
    pub fn with_processor(self, target: &Target) -> Self {
        let instructions = negzero_semantics::listing(target);
        let chip_calls = chip::calls(self.profile, |call| call.suits(target, &instructions));
        Self { chip_calls, ..self }
    }

    /// The kind that is made when `family` is asked for.
    fn granted(&self, family: Family) -> Family {
        let is_made = match family {
            _ if self.is_for_opt => return Family::Opt,
            Family::Strict => self.profile.has_strict_fp(),
            Family::Chip => !self.chip_calls.is_empty(),
            _ => self.profile.compiler != Compiler::BuiltIn,
        };
        if is_made { family } else { Family::Plain }
    }

    /// Makes a share of the cases, `start.mutant` in the weights, mutants of these functions.
    /// Those that the profile lacks something for are left out.
    pub fn with_originals(self, mut originals: Vec<Function>) -> Self {
        originals.retain(|function| self.profile.takes(function));
        Self { originals, ..self }
    }

    /// The case with this number, named `case_NUMBER`. It depends on nothing but the
    /// arguments and the generator.
    pub fn case(&self, seed: u64, number: u64) -> Case {
        let stream = SmallRng::seed_from_u64(seed).next_u64();
        let seed = stream.wrapping_add(number);
        // The kind of case is drawn from bytes of its own.
        let bytes = SmallRng::seed_from_u64(!seed).next_u64().to_le_bytes();
        let mut bytes = Unstructured::new(&bytes);
        let mut dice = Dice::new(&mut bytes, self, Family::Plain);
        let mut family = self.granted(Family::Plain);
        for further in MARKS.map(|it| it.1) {
            if family == Family::Plain && self.granted(further) == further {
                dice.family = further;
                let is_drawn = dice.row(|what| match *what {
                    What::Start(is_drawn) => Some(is_drawn),
                    _ => None,
                });
                family = if is_drawn == Some(true) {
                    further
                } else {
                    family
                };
            }
        }
        let mut case = self.complete(None, seed, family);
        case.rows.extend(dice.rows);
        case.function.name = format!("case_{number}");
        case
    }

    /// The case that a fuzzer's bytes stand for, named `case`. Any bytes will do.
    ///
    /// libFuzzer starts with a few bytes, and lengthens them slowly. So they also seed the
    /// choices that come after their end, and even the shortest reach the whole table. Bytes
    /// that start with `wave`, `mode` or `chip` give a case about waves, with strict FP or with the
    /// processor's own operations, where the compiler takes those.
    pub fn draw(&self, bytes: &mut Unstructured) -> Case {
        let given = bytes.bytes(bytes.len().min(CASE_BYTES)).unwrap_or_default();
        let mix = |seed: u64, &byte: &u8| seed.wrapping_mul(257).wrapping_add(byte.into());
        let is_marked = |&(mark, family): &(&[u8], _)| {
            given.starts_with(mark) && self.granted(family) == family
        };
        let (mark, family) = MARKS
            .into_iter()
            .find(is_marked)
            .unwrap_or((&[], self.granted(Family::Plain)));
        self.complete(
            Some(&given[mark.len()..]),
            given.iter().fold(1, mix),
            family,
        )
    }

    /// The case whose first choices are a fuzzer's bytes, if there are any, and whose others are random.
    fn complete(&self, raw: Option<&[u8]>, seed: u64, family: Family) -> Case {
        let given = raw.unwrap_or_default();
        let mut bytes = [0; CASE_BYTES];
        SmallRng::seed_from_u64(seed).fill_bytes(&mut bytes);
        bytes[..given.len()].copy_from_slice(given);
        let mut bytes = Unstructured::new(&bytes);
        let mut dice = Dice::new(&mut bytes, self, family);
        dice.is_frozen = raw.is_some();
        let from_original = !self.originals.is_empty()
            && matches!(family, Family::Plain | Family::Opt)
            && dice.row(|what| {
                if let What::Mutant(yes) = what {
                    Some(*yes)
                } else {
                    None
                }
            }) == Some(true);
        let function = if from_original {
            let original = &self.originals[dice.below(self.originals.len())];
            // The rows for `opt` add blocks and allocas, which needs a function that is still growing.
            dice.family = Family::Plain;
            mutate::mutant(&mut dice, original)
        } else if dice.is_for_opt() {
            let function = frame::function(&mut dice);
            opt::with_promises(&mut dice, function)
        } else {
            frame::function(&mut dice)
        };
        Case::new(function, dice.rows)
    }
}
