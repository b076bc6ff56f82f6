//! Choices, drawn from bytes. When the bytes run out, each is the first and plainest.

use arbitrary::Unstructured;

use super::chip::Call;
use super::table::{Family, ROWS, Row, What};
use super::{Generator, Profile};

pub(super) struct Dice<'d, 'bytes> {
    bytes: &'d mut Unstructured<'bytes>,
    generator: &'d Generator,
    pub family: Family,
    pub profile: Profile,
    /// If there are any, no other operations are drawn.
    pub only: &'static [&'static str],
    /// Whether only the rows that raw bytes know are drawn.
    pub is_frozen: bool,
    /// The rows drawn so far.
    pub rows: Vec<&'static str>,
}

impl<'d, 'bytes> Dice<'d, 'bytes> {
    pub fn new(
        bytes: &'d mut Unstructured<'bytes>,
        generator: &'d Generator,
        family: Family,
    ) -> Self {
        Self {
            bytes,
            generator,
            family,
            profile: generator.profile,
            only: &[],
            is_frozen: false,
            rows: Vec::new(),
        }
    }

    /// Whether the rows for `opt` can be drawn.
    pub fn is_for_opt(&self) -> bool {
        self.family == Family::Opt
    }

    pub fn generator(&self) -> &'d Generator {
        self.generator
    }

    pub fn chip_calls(&self) -> &'d [&'static Call] {
        &self.generator.chip_calls
    }

    pub fn bits(&mut self) -> u64 {
        self.bytes.arbitrary().unwrap_or(0)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        // A fixed number of bytes, so that changing one choice does not shift the later ones.
        (usize::from(self.bytes.arbitrary::<u16>().unwrap_or(0)) * bound) >> 16
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) >= 100 - chance
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let options: Vec<_> = options.into_iter().collect();
        (!options.is_empty()).then(|| self.pick(&options))
    }

    /// Draws by weight among the rows that `wanted` takes; `None` if they all weigh nothing.
    pub fn row<T>(&mut self, wanted: impl Fn(&'static What) -> Option<T>) -> Option<T> {
        let (family, only, is_frozen) = (self.family, self.only, self.is_frozen);
        let is_barred = |at: usize, row: &Row| {
            // Ordinary float operations have no place in a `strictfp` function.
            let is_unwanted = || {
                family == Family::Strict && at < ROWS.len()
                    || !only.is_empty() && !only.contains(&row.name)
            };
            is_frozen && !family.is_known_to_bytes(at)
                || matches!(row.what, What::Operation(..)) && is_unwanted()
        };
        let rows = (ROWS.iter().chain(self.family.rows()))
            .zip(&self.generator.weights[self.family as usize])
            .enumerate()
            .filter(|(at, (row, _))| wanted(&row.what).is_some() && !is_barred(*at, row))
            .map(|(_, weighed)| weighed);
        let mut point = self.below(rows.clone().map(|(_, &weight)| weight as usize).sum());
        for (row, &weight) in rows {
            match point.checked_sub(weight as usize) {
                Some(rest) => point = rest,
                None => {
                    self.rows.push(row.name);
                    return wanted(&row.what);
                }
            }
        }
        None
    }
}
