//! What libFuzzer's inputs stand for, and how new ones are made from them.
//!
//! The inputs that are made here are [`StoredCase`]s. Any other is raw bytes, which stand for the
//! generator's choices.

use std::cell::RefCell;
use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use negzero_check::{Compiler, Error, Flags};
use negzero_ir::Function;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::configurations::configurations;
use crate::corpus::{NotACase, StoredCase};
use crate::generate::{Case, Generator, Weights};
use crate::store::Configuration;

/// The shares of new inputs that owe nothing to the old one, and that get another configuration.
const FRESH: f64 = 0.4;
const MOVED: f64 = 0.3;
/// Coverage counts each trip of the compiler's loops, and so rewards cases for their size alone. An
/// offspring may have no more scalar operations than this, unless it has fewer than its parent.
const MOST_OPERATIONS: u32 = 10;
/// How many cases are tried for one that fits in libFuzzer's limit.
const ATTEMPTS: usize = 16;

thread_local! {
    /// The mutator reads each input that it makes, so that the target need not. Coverage of the
    /// reader would steer the fuzzer otherwise.
    static LAST_READ: RefCell<(Vec<u8>, Result<StoredCase, NotACase>)> = const { RefCell::new((Vec::new(), Err(NotACase::NoHeading))) };
}

/// An input for the built-in compiler. It prints as its function, for `cargo fuzz fmt`.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Arbitrary<'a> for Bytes<'a> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        bytes.bytes(bytes.len()).map(Bytes)
    }
}

impl Bytes<'_> {
    pub(super) fn stored(self) -> Result<StoredCase, NotACase> {
        LAST_READ.with_borrow_mut(|(bytes, read)| {
            if bytes != self.0 {
                (*bytes, *read) = (
                    self.0.to_vec(),
                    StoredCase::parse(&String::from_utf8_lossy(self.0)),
                );
            }
            read.clone()
        })
    }

    /// The case that they stand for as raw bytes.
    pub(super) fn drawn(self) -> Case {
        Case::arbitrary(&mut Unstructured::new(self.0)).expect("any bytes will do")
    }
}

impl fmt::Debug for Bytes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stored() {
            Err(NotACase::NoHeading) => self.drawn().fmt(f),
            _ => f.write_str(&String::from_utf8_lossy(self.0)),
        }
    }
}

/// A compiler's configurations, each with its generator.
#[derive(Debug)]
pub(super) struct Targets(pub Vec<(Configuration, Generator)>);

impl Targets {
    pub fn new(compiler: &Compiler) -> Result<Self, Error> {
        let with_generator = |configuration: Configuration| {
            let generator = configuration.generator(compiler, &Weights::default());
            (configuration, generator)
        };
        let all = configurations(compiler, &[], &[], &Flags::default())?;
        Ok(Targets(all.into_iter().map(with_generator).collect()))
    }

    /// Where a stored case is compiled. Its own flags never reach a compiler, so one from another
    /// target's corpus gets a configuration of its processor that takes it, if there is one.
    pub fn place_of(&self, case: &StoredCase) -> Option<&(Configuration, Generator)> {
        let same = self.0.iter().find(|it| it.0 == case.configuration);
        same.or_else(|| {
            self.0
                .iter()
                .find(|it| it.0.cpu == case.configuration.cpu && it.1.takes(&case.function))
        })
    }

    fn next(
        &self,
        parent: Option<&StoredCase>,
        rng: &mut SmallRng,
    ) -> Option<(&Configuration, Function)> {
        let other = self.0.choose(rng)?;
        let Some(parent) = parent.filter(|_| !rng.random_bool(FRESH)) else {
            return Some((&other.0, other.1.case(rng.random(), 0).function));
        };
        let (configuration, generator) =
            match rng.random_bool(MOVED) && other.1.takes(&parent.function) {
                true => other,
                false => self.place_of(parent)?,
            };
        let offspring = generator
            .offspring(&parent.function, rng.random())?
            .function;
        let most = MOST_OPERATIONS.max(operations(&parent.function).saturating_sub(1));
        (operations(&offspring) <= most).then_some((configuration, offspring))
    }

    /// Replaces the first `size` bytes of `data` by a new input of at most `most` bytes, and gives
    /// its size. That is 0 if none fits.
    pub fn mutate(&self, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
        let parent = Bytes(&data[..size]).stored().ok();
        let rng = &mut SmallRng::seed_from_u64(seed.into());
        let cases = (0..ATTEMPTS).filter_map(|_| self.next(parent.as_ref(), rng));
        let mut texts = cases.map(|(configuration, function)| {
            StoredCase::new(configuration.clone(), function).to_string()
        });
        let text = texts
            .find(|it| it.len() <= most.min(data.len()))
            .unwrap_or_default();
        data[..text.len()].copy_from_slice(text.as_bytes());
        Bytes(text.as_bytes()).stored().map_or(0, |_| text.len())
    }
}

fn operations(function: &Function) -> u32 {
    let results = function.instructions().map(|it| function.result_type(it));
    results.map(|it| it.lanes()).sum()
}

/// Says why an input that looks like a stored case is not run.
pub(super) fn pass_over(cause: &dyn fmt::Display) {
    eprintln!("warning: passing over an input: {cause}");
}
