//! Finds the first instruction at which the code diverges from the IR.
//!
//! The assembly does not say which register holds which IR value. That mapping is inferred by
//! running both sides on other inputs, the controls, on which the code is right. An instruction
//! that matches an IR value on all controls, but not on the failing input, is where the two
//! diverge. This guides a reader; no verdict rests on it.

use std::collections::BTreeMap;
use std::time::Instant;

use negzero_check::{Lowering, Sides};
use negzero_ir::{Constant, Operand, Type};
use negzero_isa::Instruction;
use negzero_prove::{Allowed, Bits, Named, Replay, Scalar, Witness};
use negzero_term::{Format, mask};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::code::{Code, PATIENCE};

/// How many other inputs are run, and how many of them must be right for a mapping to count.
const CONTROLS: usize = 48;
const FEWEST_CONTROLS: usize = 6;
/// Traces with more steps than this are not compared.
const MOST_STEPS: usize = 400;

/// How the steps of a replay's two traces belong together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// For each step of the code, the IR step that it computes.
    pub links: Vec<Option<Link>>,
    /// The first step of the code that differs from its IR step, or else the one that first holds
    /// the wrong result.
    pub parting: Option<usize>,
    /// The step that computes the wrong result, whether or not it matches an IR step.
    pub holder: Option<usize>,
}

/// The IR step that a step of the code computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// A position in the IR's trace.
    pub step: usize,
    /// Whether it does so on the failing input too.
    pub agrees: bool,
}

/// One way in which a register may hold an IR scalar.
#[derive(Clone, Copy)]
struct View {
    offset: u32,
    /// It is a 16-bit float, held as an f32 that is still to be rounded.
    is_wide: bool,
    /// Its sign or its truth is inverted.
    is_flipped: bool,
}

impl View {
    fn all(register: &Named, scalar: Scalar) -> Vec<View> {
        let width: u32 = register.scalars.iter().map(|it| it.width).sum();
        let last = if scalar.width == 1 {
            1
        } else {
            (width + 1).saturating_sub(scalar.width)
        };
        let fields = (0..last)
            .step_by(scalar.width.max(8) as usize)
            .map(|offset| (offset, false));
        let may_be_wide = scalar.format.is_some() && scalar.width == 16 && width == 32;
        let flips = [false, true]
            .into_iter()
            .take(1 + usize::from(scalar.format.is_some() || scalar.width == 1));
        let places = fields.chain(may_be_wide.then_some((0, true)));
        let views = |(offset, is_wide)| {
            flips.clone().map(move |is_flipped| View {
                offset,
                is_wide,
                is_flipped,
            })
        };
        places.flat_map(views).collect()
    }

    fn shows(self, register: &Named, scalar: Scalar) -> bool {
        let joined = register
            .scalars
            .iter()
            .rfold(0u128, |high, it| high << it.width | u128::from(it.bits));
        let low = joined.checked_shr(self.offset).unwrap_or(0) as u64;
        let held = match scalar.format {
            Some(format) if self.is_wide => format.from_f64(Format::F32.to_f64(low & mask(32))),
            None if scalar.width == 1 => u64::from(low != 0),
            _ => low & mask(scalar.width),
        };
        let held = held ^ (u64::from(self.is_flipped) << (scalar.width - 1));
        let is_nan = |bits| scalar.format.is_some_and(|format| format.is_nan(bits));
        scalar.poison || held == scalar.bits || is_nan(held) && is_nan(scalar.bits)
    }

    fn overlaps(self, other: View) -> bool {
        self.is_wide || other.is_wide || self.offset == other.offset
    }
}

/// Maps the code's steps to the IR's in `wrong`, a replay of `sides`.
pub fn explain(sides: &Sides, wrong: &Replay) -> Explanation {
    let (source, target) = (&wrong.source_trace, &wrong.target_trace);
    if source.len().max(target.len()) > MOST_STEPS {
        let links = vec![None; target.len()];
        return Explanation {
            links,
            parting: None,
            holder: holder(sides, wrong),
        };
    }
    let controls = controls(sides, wrong);
    let mappings: Vec<_> = (0..target.len())
        .map(|at| mappings_of(wrong, &controls, at))
        .collect();
    let links: Vec<_> = (0..target.len())
        .map(|at| link_of(&mappings[at], &mappings[at + 1..]))
        .collect();
    let differing = links
        .iter()
        .position(|link| link.is_some_and(|link| !link.agrees));
    let is_unlinked_result = |&at: &usize| links[at].is_none() && holds_result(wrong, at);
    let parting = differing.or_else(|| (0..target.len()).rfind(is_unlinked_result));
    Explanation {
        links,
        parting,
        holder: holder(sides, wrong),
    }
}

fn holds_result(wrong: &Replay, at: usize) -> bool {
    let register = &wrong.target_trace[at];
    wrong.differences.first().is_some_and(|first| {
        let mut views = View::all(register, first.actual).into_iter();
        views.any(|view| !view.is_flipped && view.shows(register, first.actual))
    })
}

/// The last step that holds the wrong result, and does not only move it if one does more.
fn holder(sides: &Sides, wrong: &Replay) -> Option<usize> {
    let holders =
        Vec::from_iter((0..wrong.target_trace.len()).filter(|&at| holds_result(wrong, at)));
    let computes = |&&at: &&usize| {
        let instruction = instruction_of(sides, &wrong.target_trace[at]);
        instruction.is_some_and(|it| {
            !["mov_", "load", "readfirstlane"]
                .iter()
                .any(|word| it.mnemonic.contains(word))
        })
    };
    holders.iter().rfind(computes).or(holders.last()).copied()
}

/// The instruction of a step of the code, or the first of a pair.
pub(crate) fn instruction_of<'s>(sides: &'s Sides, step: &Named) -> Option<&'s Instruction> {
    let Lowering::Code { program, .. } = &sides.lowering else {
        return None;
    };
    let item = program.items.iter().rfind(|item| item.line == step.line)?;
    item.kind.instructions().first()
}

/// The opcode of the instruction at which the sides part on `wrong`, or else of the last one.
pub(crate) fn parting_opcode(sides: &Sides, wrong: &Replay) -> Option<String> {
    matches!(sides.lowering, Lowering::Code { .. }).then_some(())?;
    let last = wrong.target_trace.len().checked_sub(1);
    let step = &wrong.target_trace[explain(sides, wrong).parting.or(last)?];
    Some(instruction_of(sides, step)?.mnemonic.clone())
}

/// A part of a register that holds one IR scalar in all the controls.
struct Mapping {
    view: View,
    /// The position in the IR's trace, with None for an argument, and the lane.
    scalar: (Option<usize>, usize),
    /// Whether it holds it on the failing input too.
    agrees: bool,
}

fn values(run: &Replay) -> impl Iterator<Item = &Named> {
    run.arguments.iter().chain(&run.source_trace)
}

fn mappings_of(wrong: &Replay, controls: &[Replay], at: usize) -> Vec<Mapping> {
    let register = &wrong.target_trace[at];
    // One bit of a number would match a truth value by chance.
    let may_be_mask = !register.name.starts_with('v') || register.name.starts_with("vcc");
    let mut others: Vec<_> = controls.iter().map(values).collect();
    let mut mappings = Vec::new();
    for (position, value) in values(wrong).enumerate() {
        let others: Vec<&Named> = others.iter_mut().filter_map(Iterator::next).collect();
        for (lane, &scalar) in value.scalars.iter().enumerate() {
            let runs = controls
                .iter()
                .zip(&others)
                .map(|(run, value)| (&run.target_trace[at], value.scalars[lane]));
            let runs: Vec<_> = runs.filter(|(_, scalar)| !scalar.poison).collect();
            let differs_from = |bits: u64| runs.iter().any(|(_, other)| other.bits != bits);
            let tells = runs.len() >= FEWEST_CONTROLS
                && match scalar.width {
                    1 => may_be_mask && differs_from(scalar.bits),
                    _ => differs_from(runs[0].1.bits),
                };
            let views = View::all(register, scalar).into_iter();
            let views = views.filter(|view| {
                tells
                    && runs
                        .iter()
                        .all(|&(register, scalar)| view.shows(register, scalar))
            });
            mappings.extend(views.map(|view| Mapping {
                view,
                scalar: (position.checked_sub(wrong.arguments.len()), lane),
                agrees: view.shows(register, scalar),
            }));
        }
    }
    mappings
}

/// On ordinary inputs many values are equal, such as a number and its clamp. So a mapping that
/// fails on the failing input counts only if no later step holds that value, and if this step is
/// either the last one mapped to the value or matches no other value.
fn link_of(mappings: &[Mapping], later: &[Vec<Mapping>]) -> Option<Link> {
    let is_broken = |mapping: &&Mapping| {
        let mut again = later
            .iter()
            .flatten()
            .filter(|other| other.scalar == mapping.scalar)
            .peekable();
        let matches_other_value = mappings
            .iter()
            .any(|other| other.agrees && mapping.view.overlaps(other.view));
        let is_held = mappings
            .iter()
            .any(|other| other.agrees && other.scalar == mapping.scalar);
        !is_held
            && (again.peek().is_none() || !matches_other_value)
            && again.all(|other| !other.agrees)
    };
    let closest = |mapping: &&Mapping| (mapping.view.is_flipped, mapping.scalar);
    let broken = mappings
        .iter()
        .filter(|mapping| mapping.scalar.0.is_some())
        .filter(is_broken);
    let whole = mappings.iter().filter(|mapping| mapping.agrees);
    let mapping = broken.min_by_key(closest).or(whole.min_by_key(closest))?;
    Some(Link {
        step: mapping.scalar.0?,
        agrees: mapping.agrees,
    })
}

/// Runs that take the same path as `wrong`, and on which both sides agree.
fn controls(sides: &Sides, wrong: &Replay) -> Vec<Replay> {
    let (code, mut random) = (Code::new(sides.clone()), SmallRng::seed_from_u64(0));
    let constants = sides.function.operands().filter_map(Operand::as_constant);
    let constants: Vec<Constant> = constants.flat_map(Constant::leaves).collect();
    let path = |run: &Replay| {
        let steps = run.source_trace.iter().chain(&run.target_trace);
        steps
            .map(|step| (step.line, step.value, step.scalars.len()))
            .collect::<Vec<_>>()
    };
    let start = Instant::now();
    let runs = (0..CONTROLS).take_while(|_| start.elapsed() <= PATIENCE);
    let runs = runs.filter_map(|_| {
        let mut witness = wrong.witness.clone();
        for ((bits, argument), param) in witness
            .args
            .iter_mut()
            .zip(&wrong.arguments)
            .zip(&sides.function.params)
        {
            if !sides
                .function
                .value_type(param.value)
                .leaves()
                .iter()
                .any(Type::is_ptr)
            {
                let scalars = argument.scalars.iter();
                *bits = Bits::join(
                    scalars.map(|it| (it.width, other_value(*it, &constants, &mut random))),
                );
            }
        }
        let mut bytes =
            |bits: &Bits| Bits::join((0..bits.width() / 8).map(|_| (8, random.random())));
        let memory: BTreeMap<_, _> = witness
            .memory
            .iter()
            .map(|(address, bits)| (address.clone(), bytes(bits)))
            .collect();
        code.replay(&Witness { memory, ..witness }).ok()
    });
    let is_control = |run: &Replay| {
        matches!(run.allowed, Allowed::Yes(_))
            && run.differences.is_empty()
            && path(run) == path(wrong)
    };
    runs.filter(is_control).collect()
}

/// Mostly an ordinary number; sometimes one of the function's constants, to reach both ways of a
/// comparison.
fn other_value(scalar: Scalar, constants: &[Constant], random: &mut SmallRng) -> u64 {
    let constant = constants
        .choose(random)
        .filter(|it| it.ty().bits() == scalar.width);
    match (constant.and_then(Constant::bits), scalar.format) {
        (Some(bits), _) if random.random_ratio(1, 6) => bits,
        (_, Some(format)) => format.from_f64(random.random_range(-12.0..12.0)),
        (_, None) => random.random::<u64>() & mask(scalar.width),
    }
}
