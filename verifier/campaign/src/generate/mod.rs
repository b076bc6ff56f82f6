//! The generator of small, well-typed float functions.
//!
//! A function grows from one input, a row of the table at a time. Each row takes a recent
//! value, and finds its other operands among new inputs, constants and earlier values. What
//! nothing has used by the end is returned or stored. An idiom is built exactly and then
//! mutated, with the same mutations that are applied to users' functions.
//!
//! Cases for `opt`, and cases about waves, draw on further rows, in the modules of those names.

mod constants;
mod control;
mod dice;
mod draft;
mod flow;
mod frame;
mod idioms;
mod mutate;
mod opt;
mod profile;
mod steps;
mod table;
mod wave;
mod weights;

use std::fmt;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use negzero_ir::Function;
use rand::rngs::SmallRng;
use rand::{RngCore, SeedableRng};

pub use profile::{Compiler, Profile};
pub use weights::{Statistics, Tally, Weights};

use dice::Dice;
use table::{Family, Row, What};

/// More bytes than a case draws.
const CASE_BYTES: usize = 1024;

/// A fuzzer's input that starts with this stands for a case about waves.
const WAVE_MARK: [u8; 4] = *b"wave";

/// A generated function.
#[derive(Clone, PartialEq)]
pub struct Case {
    /// The function. It passes [`Function::verify`], and prints as a whole module.
    pub function: Function,
    /// The rows of the table that were drawn for it, by their names in [`Weights`].
    pub rows: Vec<&'static str>,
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
    /// One for each row of the table.
    weights: Vec<u32>,
    /// The kind of case that it makes besides the plain ones, and a weight for each of its rows.
    further: Family,
    further_weights: Vec<u32>,
    originals: Vec<Function>,
}

impl Generator {
    /// A generator of new functions, with none to mutate. For `llc`, a share of them,
    /// `start.wave` in the weights, have cross-lane operations, divergence, loops and atomics.
    pub fn new(profile: Profile, weights: &Weights) -> Self {
        let further = match profile.compiler {
            Compiler::BuiltIn => Family::Plain,
            Compiler::Llvm(_) => Family::Wave,
        };
        Self::of(further, profile, weights)
    }

    /// A generator for `opt`. Its functions also have `undef`, loops, memory and attributes.
    pub fn for_opt(profile: Profile, weights: &Weights) -> Self {
        Self::of(Family::Opt, profile, weights)
    }

    fn of(further: Family, profile: Profile, weights: &Weights) -> Self {
        let weigh = |rows: &[Row]| rows.iter().map(|row| weights.get(row.name)).collect();
        Self {
            profile,
            weights: weigh(table::ROWS),
            further,
            further_weights: weigh(further.rows()),
            originals: Vec::new(),
        }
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
        let mut dice = Dice::new(&mut bytes, self, self.further);
        let is_wave = dice.row(|what| match *what {
            What::Wave(is_wave) => Some(is_wave),
            _ => None,
        });
        let mut case = self.complete(&[], seed, is_wave == Some(true));
        case.rows.extend(dice.rows);
        case.function.name = format!("case_{number}");
        case
    }

    /// The case that a fuzzer's bytes stand for, named `case`. Any bytes will do.
    ///
    /// libFuzzer starts with a few bytes, and lengthens them slowly. So they also seed the
    /// choices that come after their end, and even the shortest reach the whole table. Bytes
    /// that start with `wave` give a case about waves, where the compiler takes those.
    pub fn draw(&self, bytes: &mut Unstructured) -> Case {
        let given = bytes.bytes(bytes.len().min(CASE_BYTES)).unwrap_or_default();
        let mix = |seed: u64, &byte: &u8| seed.wrapping_mul(257).wrapping_add(byte.into());
        let marked = given.strip_prefix(&WAVE_MARK);
        let marked = marked.filter(|_| self.further == Family::Wave);
        let seed = given.iter().fold(1, mix);
        self.complete(marked.unwrap_or(given), seed, marked.is_some())
    }

    /// The case whose first choices are given, and whose others are random.
    fn complete(&self, given: &[u8], seed: u64, is_wave: bool) -> Case {
        let mut bytes = [0; CASE_BYTES];
        SmallRng::seed_from_u64(seed).fill_bytes(&mut bytes);
        bytes[..given.len()].copy_from_slice(given);
        let mut bytes = Unstructured::new(&bytes);
        let family = match self.further {
            Family::Wave if !is_wave => Family::Plain,
            further => further,
        };
        let mut dice = Dice::new(&mut bytes, self, family);
        let from_original = !self.originals.is_empty()
            && !is_wave
            && dice.row(|what| {
                if let What::Mutant(yes) = what {
                    Some(*yes)
                } else {
                    None
                }
            }) == Some(true);
        let mut function = if from_original {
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
        function.name = "case".to_owned();
        // A counterexample refers to the parameters by name.
        for (position, param) in function.params.iter().enumerate() {
            let name = &mut function.values[param.value.index()].name;
            if name.is_empty() {
                *name = format!("a{position}");
            }
        }
        Case {
            function,
            rows: dice.rows,
        }
    }
}
