//! Inputs that tend to show bugs: special values, rounding ties, the function's own constants and
//! their neighbours, and values that repeat between arguments.
//!
//! A value depends only on the unknown, its arguments, the batch and the lane.

use std::cell::RefCell;
use std::sync::LazyLock;

use negzero_semantics::{Refinement, Role, format_of, scalar_types};
use negzero_term::batch::LANES;
use negzero_term::{Format, Graph, Kind, UnknownId, mask};
use rustc_hash::FxHashMap;

use super::random::SplitMix;
use crate::assignment::{decisive_terms, unknown_of};

/// Inputs that only one rare kind of bug needs come after this many lanes.
const COMMON_LANES: u64 = 1024;

/// The first sampled input whose floats are all ordinary numbers. So is every sixteenth after it.
pub const FIRST_ORDINARY_SAMPLE: u64 = 2;

/// Global buffers start at multiples of two to this power.
const BUFFER_BITS: u32 = 20;

/// The most columns of the first batch that are kept.
const MOST_KEPT: usize = 256;

/// For each of [`Format::ALL`], the magnitudes that always deserve a try.
static SPECIALS: LazyLock<[Vec<u64>; 4]> = LazyLock::new(|| Format::ALL.map(specials));

/// How an input's values are drawn.
#[derive(Clone, Copy)]
enum Distribution {
    Float(Format),
    Integer,
    Id,
    Pointer(u64),
    Memory,
    /// An undefined register.
    Garbage,
    /// Padding, a hidden argument or a mode.
    Environment,
    /// An approximation or a fact.
    Hardware,
}

pub(crate) struct Sampler<'g> {
    g: &'g Graph,
    distributions: FxHashMap<UnknownId, Distribution>,
    /// The formats that integers and memory may hold.
    formats: Vec<Format>,
    constants: Vec<(u32, u64)>,
    /// The number of the input in lane 0.
    origin: u64,
    /// Whether it draws only what a program would usually be given.
    is_ordinary: bool,
    /// Each reading of the IR is tried on the first batch, so its values are drawn only once.
    first_batch: RefCell<FxHashMap<Column, Vec<u64>>>,
}

/// An unknown, and what its value depends on in each lane.
type Column = (UnknownId, Vec<u64>);

/// Where the buffer lies that the pointer at `position` points to.
fn address(position: u64, width: u32) -> u64 {
    position << if width > 32 { BUFFER_BITS } else { 12 }
}

pub(super) fn specials(format: Format) -> Vec<u64> {
    let (infinity, normal, one) = (format.infinity(), format.smallest_normal(), format.one());
    let mut values = vec![
        0,
        0,
        0,
        0,
        infinity,
        infinity,
        format.nan(),
        format.nan(),
        infinity | 1,
        format.nan() - 1,
        format.sign_bit() - 1,
    ];
    values.extend([
        1,
        normal - 1,
        normal,
        normal / 2,
        infinity - 1,
        one,
        one,
        one - 1,
        one + 1,
        one - normal - 1,
    ]);
    let numbers = [
        0.25, 0.5, 1.5, 2.0, 2.5, 3.0, 255.0, 2048.0, 32768.0, 65504.0, 65520.0, 65536.0,
    ];
    let powers =
        [-25, -24, -14, 23, 24, 31, 32, 52, 63, 64, -126, -133].map(|power| 2f64.powi(power));
    values.extend(
        numbers
            .into_iter()
            .chain(powers)
            .map(|value| format.from_f64(value)),
    );
    values
}

impl<'g> Sampler<'g> {
    pub fn new(problem: &'g Refinement, origin: u64) -> Self {
        let g = &problem.graph;
        let mut distributions = FxHashMap::default();
        let leaves = problem
            .arguments
            .iter()
            .flat_map(|argument| argument.leaves.iter().zip(scalar_types(&argument.ty)));
        for ((&leaf, ty), position) in leaves.zip(1..) {
            let distribution = if ty.is_ptr() {
                Distribution::Pointer(position)
            } else {
                format_of(&ty).map_or(Distribution::Integer, Distribution::Float)
            };
            distributions.extend(unknown_of(g, leaf).map(|id| (id, distribution)));
        }
        for (&(theirs, own), count) in problem.other_inputs.iter().zip(1..) {
            let distribution = match unknown_of(g, own).and_then(|id| distributions.get(&id)) {
                // Each lane gets a buffer of its own, so that no two race. A private pointer keeps
                // only the low bits of the position.
                Some(Distribution::Pointer(position)) => {
                    Distribution::Pointer(position + (count << 8) + count % 31 + 1)
                }
                Some(&other) => other,
                None => continue,
            };
            distributions.extend(unknown_of(g, theirs).map(|id| (id, distribution)));
        }
        let mut formats = problem.formats.clone();
        formats.sort_unstable();
        formats.dedup();
        let cone = g.cone(&decisive_terms(problem));
        let constants = cone
            .iter()
            .filter_map(|&term| Some((g.width(term), g.value(term)?)));
        let constants = constants
            .filter(|&(width, value)| width >= 8 && value != 0)
            .chain([(32, 1)])
            .collect();
        Sampler {
            g,
            distributions,
            formats,
            constants,
            origin,
            is_ordinary: false,
            first_batch: RefCell::default(),
        }
    }

    /// A sampler of ordinary inputs: floats of moderate size, small integers and disjoint buffers.
    pub fn ordinary(&self) -> Sampler<'g> {
        Sampler {
            distributions: self.distributions.clone(),
            formats: self.formats.clone(),
            constants: self.constants.clone(),
            is_ordinary: true,
            first_batch: RefCell::default(),
            ..*self
        }
    }

    /// The values of an unknown that is not a choice, in the lanes from `first` on.
    pub fn fill(&self, id: UnknownId, arguments: &[&[u64]], first: u64, out: &mut [u64]) {
        negzero_term::work::spend(100 + 15 * out.len() as u64);
        let unknown = self.g.unknown(id);
        let distribution =
            self.distributions
                .get(&id)
                .copied()
                .unwrap_or_else(|| match Role::of(self.g, id) {
                    _ if unknown.kind != Kind::Input => Distribution::Hardware,
                    Role::Memory(_) => Distribution::Memory,
                    Role::Symbol => Distribution::Pointer(1 << 10 | id.index() as u64),
                    Role::Source => Distribution::Integer,
                    Role::WorkItemId | Role::WorkGroupId => Distribution::Id,
                    Role::Register | Role::Lane => Distribution::Garbage,
                    _ => Distribution::Environment,
                });
        let key = |at: usize| match distribution {
            Distribution::Memory => arguments[0][at] / 8,
            _ => (arguments.iter()).fold(id.index() as u64, |key, column| {
                key.rotate_left(23) ^ column[at]
            }),
        };
        let draw = |out: &mut [u64]| {
            for (at, out) in out.iter_mut().enumerate() {
                *out = self.draw(
                    distribution,
                    unknown.width,
                    self.origin + first + at as u64,
                    key(at),
                );
            }
        };
        let mut kept = self.first_batch.borrow_mut();
        if first == 0 && out.len() == LANES && kept.len() < MOST_KEPT {
            let keys = (0..LANES * arguments.len().min(1)).map(key).collect();
            out.copy_from_slice(kept.entry((id, keys)).or_insert_with(|| {
                let mut values = vec![0; LANES];
                draw(&mut values);
                values
            }));
        } else {
            draw(out);
        }
        if let Distribution::Memory = distribution {
            for (word, address) in out.iter_mut().zip(arguments[0]) {
                *word >>= address % 8 * 8;
            }
        }
    }

    /// One value; for memory, the whole word that holds it.
    fn draw(&self, distribution: Distribution, width: u32, lane: u64, key: u64) -> u64 {
        let mut rng = SplitMix::new(&[lane, key]);
        if self.is_ordinary {
            return self.draw_ordinary(distribution, width, lane, key);
        }
        match distribution {
            Distribution::Float(format) => self.float(format, lane, &mut rng),
            Distribution::Integer | Distribution::Id => self.integer(width, lane, &mut rng),
            // One lane in eight has every pointer alike.
            Distribution::Pointer(position) => {
                address(if lane % 8 == 7 { 1 } else { position }, width)
            }
            Distribution::Memory => self.integer(64, lane, &mut rng),
            Distribution::Garbage | Distribution::Environment => rng.bits(),
            Distribution::Hardware => rng.bits() * (lane % 2),
        }
    }

    fn draw_ordinary(&self, distribution: Distribution, width: u32, lane: u64, key: u64) -> u64 {
        let rng = &mut SplitMix::new(&[lane, key]);
        // A buffer holds one kind of value throughout.
        let owner = match distribution {
            Distribution::Memory => key >> (BUFFER_BITS - 3),
            _ => key,
        };
        let kind = &mut SplitMix::new(&[lane, owner, 0]);
        match distribution {
            Distribution::Float(format) => rng.ordinary_float(format, lane),
            Distribution::Id => rng.below(3).into(),
            Distribution::Pointer(position) => address(position, width),
            Distribution::Environment => rng.pick(&[0, 0, 1, 3, 64]),
            Distribution::Garbage | Distribution::Hardware => rng.bits(),
            Distribution::Integer | Distribution::Memory => {
                let is_memory = matches!(distribution, Distribution::Memory);
                let width = if is_memory { 64 } else { width };
                let fitting = self.formats.iter().filter(|format| format.width() <= width);
                let (fitting, integers) = (fitting.count(), if is_memory { 1 } else { 4 });
                if fitting > 0 && kind.below(8) >= integers {
                    let format = self.formats[kind.below(fitting as u32) as usize];
                    return (0..width / format.width()).fold(0, |packed, at| {
                        packed | rng.ordinary_float(format, lane) << (at * format.width())
                    });
                }
                let constant = rng.pick(&self.constants).1;
                let (small, count) = (rng.below(8).into(), rng.below(4096).into());
                let value = rng.pick(&[0, 1, small, small, count, count, constant, !small]);
                if is_memory {
                    value << 32 | small
                } else {
                    value
                }
            }
        }
    }

    /// The value of an unknown in one lane.
    pub fn value(&self, id: UnknownId, arguments: &[u64], lane: u64) -> u64 {
        let mut out = [0];
        self.fill(
            id,
            &arguments
                .iter()
                .map(std::slice::from_ref)
                .collect::<Vec<_>>(),
            lane,
            &mut out,
        );
        out[0]
    }

    fn float(&self, format: Format, lane: u64, rng: &mut SplitMix) -> u64 {
        let fraction = format.fraction_bits();
        let sign = rng.bits() & format.sign_bit();
        if format == Format::F16 && lane >= COMMON_LANES && lane % 32 == 30 {
            return sign | rng.pick(&SplitMix::new(&[lane]).just_short_of_a_tie());
        }
        let around_one = |rng: &mut SplitMix, spread: u32| {
            let spread = spread.min(format.bias() as u32);
            u64::from(format.bias() as u32 + rng.below(2 * spread + 1) - spread) << fraction
        };
        // Some lanes draw all their values in one way, so that several meet that need to.
        let way = match lane / 2 % 8 {
            0 => 0,
            1 => 8 + rng.below(3),
            2 => 11 + rng.below(2),
            _ => rng.below(16),
        };
        let magnitude = match way {
            0..=3 => rng.pick(&SPECIALS[format as usize]),
            4 | 5 => {
                let (width, bits) = rng.pick(&self.constants);
                let own = Format::ALL
                    .into_iter()
                    .chain([format])
                    .rfind(|own| (0..=1).contains(&own.width().wrapping_sub(width)));
                rng.near(
                    own.filter(|&own| own != format)
                        .map_or(bits, |own| format.from_f64(own.to_f64(bits))),
                )
            }
            6 | 7 => rng.near(self.float(format, 2, &mut SplitMix::new(&[lane]))),
            8 => around_one(rng, 3) | rng.bits() & mask(fraction),
            9 | 10 => around_one(rng, 18) | rng.bits() & mask(fraction),
            // Short significands, whose products and sums land on ties.
            11 => around_one(rng, 8) | rng.bits() & mask(fraction) & !mask(rng.below(fraction + 1)),
            12 => rng.bits() & !mask(rng.below(fraction + 1)),
            13 | 14 => {
                let kept = rng.pick(&[7, 10, 23, 2]);
                around_one(rng, 26) | rng.tie(fraction, kept)
            }
            _ => rng.bits() >> rng.pick(&[0, 0, 64 - fraction - 1]),
        };
        sign | format.magnitude(magnitude)
    }

    fn integer(&self, width: u32, lane: u64, rng: &mut SplitMix) -> u64 {
        let fitting = self
            .formats
            .iter()
            .filter(|format| format.width() <= width)
            .count();
        if fitting > 0 && rng.below(8) > 0 {
            let format = self.formats[rng.below(fitting as u32) as usize];
            return (0..width / format.width()).fold(0, |packed, at| {
                packed | self.float(format, lane, rng) << (at * format.width())
            });
        }
        let value = match rng.below(10) {
            0 | 1 => 0,
            2 => rng.below(40).into(),
            3 => {
                let constant = rng.pick(&self.constants).1;
                rng.near(constant)
            }
            4 => {
                let power = 1 << rng.below(width);
                rng.near(power)
            }
            5 | 6 => {
                let (length, kept) = (rng.below(width) + 1, rng.pick(&[8, 11, 24, 53]));
                rng.tie(length, kept) | 1 << (length - 1)
            }
            7 => rng.bits() >> rng.below(64),
            _ => return rng.bits(),
        };
        if rng.below(4) == 0 {
            value.wrapping_neg()
        } else {
            value
        }
    }
}
