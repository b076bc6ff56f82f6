//! Pipeline hazards: pairs of instructions that software must keep some way apart.
//!
//! The emulator runs each instruction to its end, so it cannot see one. The text is searched for
//! them instead, backward from each instruction along every way that leads to it. A path that
//! reaches a hazard is not proved.

mod rules;
mod step;

use negzero_isa::{Generation, Program, Target};
use rustc_hash::FxHashMap;

use super::blocks;
use super::machine::Hazard;
use super::table::chips::Chips;
use rules::{RULES, Rule};
use step::Step;

/// No rule needs more wait states than this, or more than the second without a matrix instruction.
const MOST_STATES: [u32; 2] = [20, 5];

/// What a verdict says of the hazards that were not looked for.
pub(super) fn unchecked(target: &Target) -> Option<&'static str> {
    match target.generation() {
        Generation::Gfx9 => None,
        Generation::Gfx11 | Generation::Gfx12 => {
            Some("pipeline hazards were not checked, but for those of matrix instructions")
        }
        _ => Some("pipeline hazards were not checked"),
    }
}

/// How far apart two instructions are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Distance {
    states: u32,
    /// Only the vector ALU's instructions count between those of WMMA.
    vector_instructions: u32,
}

/// The hazard at each item that has one.
pub(super) fn find(program: &Program, target: &Target) -> FxHashMap<usize, Hazard> {
    let is_matrix = |name: &str| name.starts_with("v_mfma") || name.starts_with("v_wmma");
    let has_matrix = program.instructions().any(|it| is_matrix(&it.mnemonic));
    let (chip, is_gfx9) = (Chips::of(target), target.generation() == Generation::Gfx9);
    if !is_gfx9 && !has_matrix {
        return FxHashMap::default();
    }
    let rules = Vec::from_iter(RULES.iter().filter(|it| it.chips.meets(chip)));
    let steps = Vec::from_iter(program.items.iter().map(|it| Step::of(it, target)));
    let predecessors = blocks::predecessors(program, target);
    let most = MOST_STATES[usize::from(!has_matrix)];
    let at = |position: usize| {
        let second = steps[position].as_ref()?;
        let mut pending = Vec::from_iter(
            predecessors[position]
                .iter()
                .map(|&it| (it, Distance::default())),
        );
        let (mut seen, mut found) = (Vec::new(), None);
        while let Some((earlier, mut distance)) = pending.pop() {
            if let Some(first) = &steps[earlier] {
                for hazard in rules
                    .iter()
                    .filter_map(|it| broken(it, [first, second], distance))
                {
                    if !hazard.is_disputed {
                        return Some(hazard);
                    }
                    found = Some(hazard);
                }
                match is_gfx9 {
                    true => distance.states += first.states,
                    false => distance.vector_instructions += u32::from(first.is_vector()),
                }
            }
            let is_near = distance.states.max(distance.vector_instructions) < most;
            let is_fork = predecessors[earlier].iter().any(|&it| it + 1 != earlier);
            if is_near && !(is_fork && seen.contains(&(earlier, distance))) {
                seen.extend(is_fork.then_some((earlier, distance)));
                pending.extend(predecessors[earlier].iter().map(|&it| (it, distance)));
            }
        }
        found
    };
    (0..steps.len())
        .filter_map(|position| Some((position, at(position)?)))
        .collect()
}

fn broken(rule: &Rule, [first, second]: [&Step; 2], distance: Distance) -> Option<Hazard> {
    let (needed, given) = (
        (rule.needs)(first, second),
        distance.states + distance.vector_instructions,
    );
    let unit = if first.version.0 == 9 {
        "wait states"
    } else {
        "vector instructions"
    };
    (given < needed).then(|| Hazard {
        reason: format!(
            "a hazard: {}, with {given} of the {needed} {unit} that `{}` needs after line {}",
            rule.what, second.instruction.mnemonic, first.line
        ),
        is_disputed: rule.is_disputed,
    })
}
