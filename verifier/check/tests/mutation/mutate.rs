//! Changes one thing in proved assembly, and holds the prover's verdict against other evidence.

use std::collections::BTreeMap;
use std::time::Duration;

use negzero_check::{Check, Lowering, Prover, Settings, Sides};
use negzero_isa::{Instruction, ItemKind, Modifier, ModifierValue, OperandKind, Program};
use negzero_prove::{Allowed, Verdict, decide, replay};
use rand::rngs::SmallRng;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

/// Parts of mnemonics that can stand for each other.
const SIBLINGS: &[&[&str]] = &[
    &["_add_", "_sub_", "_mul_", "_min_", "_max_"],
    &["_and_", "_or_", "_xor_"],
    &[
        "_lt_", "_le_", "_gt_", "_ge_", "_eq_", "_nlt_", "_ngt_", "_lg_", "_neq_", "_u_", "_o_",
    ],
    &["_trunc_", "_floor_", "_ceil_", "_rndne_", "_fract_"],
    &["_fma_", "_mad_", "_med3_"],
    &["_lshlrev_", "_lshrrev_"],
    &["_f16", "_f32"],
];

/// Sampled inputs that the ladder itself never tries.
const INDEPENDENT_SAMPLES: std::ops::Range<u64> = 1 << 32..(1 << 32) + 16_384;
/// One proved mutant in this many also goes to plain Z3.
const Z3_EVERY: u64 = 10;

/// What became of the mutants.
#[derive(Debug, Default)]
pub struct Tally {
    /// Mutants by verdict, and the second opinions that Z3 finished.
    pub counts: BTreeMap<String, u64>,
    /// A description of each verdict that other evidence contradicts.
    pub faults: Vec<String>,
}

fn change(instruction: &mut Instruction, dice: &mut SmallRng) -> Option<()> {
    match dice.random_range(0..6) {
        0 => {
            let source = instruction.operands.get_mut(1..)?.choose_mut(dice)?;
            *if dice.random() {
                &mut source.neg
            } else {
                &mut source.abs
            } ^= true;
        }
        1 => {
            let count = Some(instruction.operands.len()).filter(|&count| count > 2)?;
            instruction
                .operands
                .swap(dice.random_range(1..count), dice.random_range(1..count));
        }
        2 | 3 => match &mut instruction.operands.choose_mut(dice)?.kind {
            OperandKind::Register(register) => register.index ^= 1 << dice.random_range(0..2),
            OperandKind::Integer(value) => {
                *value ^= 1 << *[0, 1, 4, 15, 16, 22, 31].choose(dice)?
            }
            OperandKind::Float(value) => *value = *[-*value, 0.5, 1.0, 2.0, 4.0].choose(dice)?,
            _ => return None,
        },
        4 => {
            let name = &instruction.mnemonic;
            let found = SIBLINGS
                .iter()
                .flat_map(|&family| family.iter().map(move |part| (family, part)));
            let found: Vec<_> = found.filter(|(_, part)| name.contains(**part)).collect();
            let (family, part) = found.choose(dice)?;
            instruction.mnemonic = name.replacen(**part, family.choose(dice)?, 1);
        }
        _ => match instruction
            .modifiers
            .choose_mut(dice)
            .map(|modifier| &mut modifier.value)
        {
            Some(ModifierValue::List(selection)) => *selection.choose_mut(dice)? ^= 1,
            Some(ModifierValue::Identifier(selection)) if selection.contains("WORD") => {
                *selection = (*["WORD_0", "WORD_1", "DWORD"].choose(dice)?).to_owned();
            }
            _ if instruction.mnemonic.starts_with("v_pk_") => {
                let sources = (1..instruction.operands.len()).map(|_| dice.random_range(0..2));
                instruction.modifiers.push(Modifier {
                    name: "op_sel".to_owned(),
                    value: ModifierValue::List(sources.collect()),
                });
            }
            _ => instruction.modifiers.push(Modifier {
                name: "clamp".to_owned(),
                value: ModifierValue::Flag,
            }),
        },
    }
    Some(())
}

pub fn mutated(program: &Program, dice: &mut SmallRng) -> Option<Program> {
    let mut mutant = program.clone();
    let at = dice.random_range(0..mutant.items.len());
    match &mut mutant.items[at].kind {
        ItemKind::Instruction(_) | ItemKind::Dual(_) if dice.random_ratio(1, 8) => {
            drop(mutant.items.remove(at))
        }
        ItemKind::Instruction(instruction) => change(instruction, dice)?,
        ItemKind::Dual(pair) => change(pair.choose_mut(dice)?, dice)?,
        _ => return None,
    }
    (mutant != *program).then_some(mutant)
}

fn settings(prover: Prover, seconds: f64) -> Settings {
    let mut settings = Settings::default();
    (settings.prover, settings.timeout) = (prover, Duration::from_secs_f64(seconds));
    settings.samples = INDEPENDENT_SAMPLES;
    settings
}

/// Mutant `number`: what to count it as, and whether its verdict was contradicted. Changes that
/// give no valid instruction are passed over.
fn examine(proved: &[&Sides], number: u64) -> (Vec<String>, Option<String>) {
    let mut dice = SmallRng::seed_from_u64(number);
    loop {
        let mut sides = (*proved.choose(&mut dice).expect("some check is proved")).clone();
        let Lowering::Code { program, .. } = &mut sides.lowering else {
            continue;
        };
        let Some(mutant) = mutated(program, &mut dice) else {
            continue;
        };
        *program = mutant.clone();
        let subject = sides.subject();
        let decision = decide(&subject, &settings(Prover::Auto, 0.5));
        let mut counted = vec![format!("{:?}", decision.verdict)];
        let contradicted = match (decision.verdict, decision.counterexample) {
            (Verdict::Unsupported, _) => continue,
            (Verdict::Miscompile, witness) => {
                let replayed = witness
                    .and_then(|found| replay(&subject, &found.witness, &Settings::default()).ok());
                replayed.is_none_or(|replayed| replayed.allowed != Allowed::No)
            }
            (Verdict::Tested, _) => false,
            (Verdict::Proved | Verdict::Bounded, _) => {
                let mut opinions = vec![decide(&subject, &settings(Prover::Sample, 10.0)).verdict];
                if number.is_multiple_of(Z3_EVERY) {
                    opinions.push(decide(&subject, &settings(Prover::Z3, 0.3)).verdict);
                    counted.push(format!("Z3 says {:?}", opinions[1]));
                }
                opinions.contains(&Verdict::Miscompile)
            }
        };
        return (
            counted,
            contradicted.then(|| {
                format!(
                    "mutant {number} is {:?}:\n{}\n{mutant}",
                    decision.verdict, sides.function
                )
            }),
        );
    }
}

/// Examines `count` mutants of the assembly that is proved among `checks`.
pub fn mutants_of(checks: &[Check], count: u64) -> Tally {
    let is_proved = |sides: &&Sides| {
        matches!(sides.lowering, Lowering::Code { .. })
            && decide(&sides.subject(), &settings(Prover::Quick, 10.0)).verdict == Verdict::Proved
    };
    let proved: Vec<&Sides> = checks
        .par_iter()
        .filter_map(Check::sides)
        .filter(is_proved)
        .collect();
    let examined: Vec<_> = (0..count)
        .into_par_iter()
        .map(|number| examine(&proved, number))
        .collect();
    let mut tally = Tally::default();
    for (counted, fault) in examined {
        counted
            .into_iter()
            .for_each(|key| *tally.counts.entry(key).or_default() += 1);
        tally.faults.extend(fault);
    }
    tally
}
