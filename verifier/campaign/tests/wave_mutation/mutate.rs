//! Changes a mask, EXEC, a DPP control or the kind of an operand in proved code, and holds each
//! proof of the result against runs of whole waves.

use std::collections::BTreeMap;
use std::time::Duration;

use negzero_campaign::generate::{Generator, Profile, Weights};
use negzero_check::{Compiler, Flags, Lowering, Prover, Settings, Sides, Toolchain};
use negzero_ir::{CallingConv, Type};
use negzero_isa::{
    Instruction, ItemKind, ModifierValue, OperandKind, Program, RegisterFile, SpecialRegister,
    Target,
};
use negzero_prove::{Allowed, Bits, Decision, Verdict, Witness, decide, replay};
use rand::rngs::SmallRng;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

const CONFIGURATIONS: [(&str, &[&str]); 5] = [
    ("gfx900", &[]),
    ("gfx1100", &[]),
    ("gfx1030", &["-mattr=+wavefrontsize64"]),
    ("gfx1200", &["-global-isel"]),
    ("fiji", &["-O0"]),
];

/// Parts of the mnemonics of operations on masks that can stand for each other.
const MASK_OPERATIONS: [&str; 6] = ["_and_", "_or_", "_xor_", "_andn2_", "_and_not1_", "_orn2_"];
const BRANCHES: [&str; 4] = ["execz", "execnz", "vccz", "vccnz"];
const DPP_SHIFTS: [&str; 3] = ["row_shl", "row_shr", "row_ror"];

/// How many waves are run for each mutant that is proved.
const WAVES: usize = 12;

/// What became of the mutants.
#[derive(Debug, Default)]
pub struct Tally {
    /// Mutants by verdict.
    pub counts: BTreeMap<String, u64>,
    /// How many of the miscompiles the runs of waves show too. It tells whether those can fail.
    pub shown_by_waves: u64,
    /// Each proof that a wave contradicts.
    pub faults: Vec<String>,
    /// Each mutant that is `tested`, though a wave shows it to be wrong.
    pub missed: Vec<String>,
}

fn swap_part(name: &mut String, family: &[&str], dice: &mut SmallRng) -> Option<()> {
    let own = family.iter().rfind(|part| name.contains(**part))?;
    *name = name.replacen(own, family.choose(dice)?, 1);
    Some(())
}

fn names_mask(instruction: &Instruction) -> bool {
    let text = instruction.to_string();
    text.contains("exec") || instruction.mnemonic.starts_with("s_") && text.contains("vcc")
}

fn change_mask(instruction: &mut Instruction, dice: &mut SmallRng) -> Option<()> {
    use SpecialRegister::{Exec, ExecLo, Vcc, VccLo};
    if dice.random() {
        let name = &mut instruction.mnemonic;
        return swap_part(name, &BRANCHES, dice)
            .or_else(|| swap_part(name, &MASK_OPERATIONS, dice));
    }
    let kind = &mut instruction.operands.choose_mut(dice)?.kind;
    *kind = match kind {
        _ if dice.random() => OperandKind::Integer(*[-1, 0, 1].choose(dice)?),
        OperandKind::Special(Exec) => OperandKind::Special(Vcc),
        OperandKind::Special(ExecLo) => OperandKind::Special(VccLo),
        OperandKind::Special(VccLo) => OperandKind::Special(ExecLo),
        _ => OperandKind::Special(*[Exec, ExecLo].choose(dice)?),
    };
    Some(())
}

fn change_dpp(instruction: &mut Instruction, dice: &mut SmallRng) -> Option<()> {
    let at = dice.random_range(0..instruction.modifiers.len());
    let modifier = &mut instruction.modifiers[at];
    match &mut modifier.value {
        _ if modifier.name == "bound_ctrl" => drop(instruction.modifiers.remove(at)),
        _ if dice.random_ratio(1, 4) => swap_part(&mut modifier.name, &DPP_SHIFTS, dice)?,
        ModifierValue::Integer(value) => *value ^= 1 << dice.random_range(0..4),
        ModifierValue::List(lanes) => *lanes.choose_mut(dice)? ^= 1 << dice.random_range(0..2),
        _ => return None,
    }
    Some(())
}

/// Gives a vector source the first lane's value, or takes a register of the other file for it.
fn change_file(program: &mut Program, at: usize, dice: &mut SmallRng) -> Option<()> {
    let mut copy = program.items[at].clone();
    let ItemKind::Instruction(instruction) = &mut program.items[at].kind else {
        return None;
    };
    let source = instruction.operands.get_mut(1..)?.choose_mut(dice)?;
    let OperandKind::Register(register) = &mut source.kind else {
        return None;
    };
    let own = *register;
    (register.file, register.index) = match own.file {
        RegisterFile::Vector if own.count == 1 => (RegisterFile::Scalar, 28),
        RegisterFile::Scalar => (RegisterFile::Vector, own.index),
        _ => return None,
    };
    if own.file == RegisterFile::Vector {
        let read = format!("v_readfirstlane_b32 s28, v{}", own.index);
        copy.kind = ItemKind::Instruction(read.parse().ok()?);
        program.items.insert(at, copy);
    }
    Some(())
}

fn mutated(program: &Program, dice: &mut SmallRng) -> Option<Program> {
    let (mut mutant, at) = (program.clone(), dice.random_range(0..program.items.len()));
    let ItemKind::Instruction(instruction) = &mut mutant.items[at].kind else {
        return None;
    };
    let is_dpp = ["row_mask", "dpp8"]
        .iter()
        .any(|it| instruction.to_string().contains(it));
    if is_dpp && dice.random_ratio(3, 4) {
        change_dpp(instruction, dice)?;
    } else if names_mask(instruction) && dice.random_ratio(1, 5) {
        mutant.items.remove(at);
    } else if names_mask(instruction) {
        change_mask(instruction, dice)?;
    } else if instruction.mnemonic.starts_with("v_") && dice.random_ratio(1, 4) {
        change_file(&mut mutant, at, dice)?;
    }
    (mutant != *program).then_some(mutant)
}

fn bits(width: u32, value: u64) -> Bits {
    Bits::join([(width, value & negzero_term::mask(width))])
}

/// A wave in which each lane has inputs of its own. They are often small, so that lanes part.
fn random_wave(sides: &Sides, size: u32, dice: &mut SmallRng) -> Witness {
    let (function, lane) = (&sides.function, dice.random_range(0..size));
    let exec = match function.calling_conv {
        CallingConv::Kernel => u64::MAX,
        _ => *[
            u64::MAX,
            dice.random(),
            dice.random::<u64>() & dice.random::<u64>(),
        ]
        .choose(dice)
        .expect("there are three"),
    };
    let mut witness = Witness::default();
    witness
        .workitem
        .insert("lane".to_owned(), bits(8, lane.into()));
    witness.workitem.insert("exec".to_owned(), bits(size, exec));
    for (position, param) in (0u64..).zip(&function.params) {
        let mut own = Vec::new();
        for (leaf, ty) in function.value_type(param.value).leaves().iter().enumerate() {
            for other in 0..size {
                let value = match ty {
                    Type::Ptr(_) => ((position + 1) << 24) + u64::from(other) * 256,
                    _ if dice.random() => dice.random(),
                    // Zero or two, of either sign.
                    Type::Float(_) => dice.random_range(0..4) << (ty.bits() - 2),
                    _ => dice.random_range(0..4),
                };
                let (width, name) = (
                    ty.bits(),
                    format!("argument {position}.{leaf} in lane {other}"),
                );
                match other == lane {
                    true => own.push((width, value & negzero_term::mask(width))),
                    false => drop(witness.registers.insert(name, bits(width, value))),
                }
            }
        }
        witness.args.push(Bits::join(own));
    }
    witness
}

fn settings(prover: Prover) -> Settings {
    let mut settings = Settings::default();
    (settings.prover, settings.timeout) = (prover, Duration::from_secs(2));
    settings
}

/// Mutant `number`: its verdict, and its text if a wave shows it to be wrong. Changes that give no
/// valid instruction are passed over.
fn examine(proved: &[Sides], number: u64) -> (Verdict, Option<String>) {
    let mut dice = SmallRng::seed_from_u64(number);
    loop {
        let mut sides = proved.choose(&mut dice).expect("some is proved").clone();
        let Lowering::Code {
            program, target, ..
        } = &mut sides.lowering
        else {
            continue;
        };
        let (Some(mutant), size) = (mutated(program, &mut dice), target.wave_size()) else {
            continue;
        };
        *program = mutant.clone();
        let (subject, settings) = (sides.subject(), settings(Prover::Auto));
        let Decision {
            verdict, reason, ..
        } = decide(&subject, &settings);
        if verdict == Verdict::Unsupported {
            continue;
        }
        let wrong = (0..WAVES).find_map(|_| {
            let witness = random_wave(&sides, size, &mut dice);
            let run = replay(&subject, &witness, &settings).ok()?;
            (run.allowed == Allowed::No).then_some(run.witness)
        });
        let function = &sides.function;
        let describe = |witness| {
            format!(
                "mutant {number} is {verdict:?}, {reason:?}:\n{function}\n{mutant}\n{witness:?}"
            )
        };
        return (verdict, wrong.map(describe));
    }
}

/// The code of `llc-22` for generated cases about waves, where it is proved.
fn proved_cases(cases: u64) -> Vec<Sides> {
    let llc = Compiler::Llc(Toolchain::open("llc-22").expect("llc-22 is installed"));
    let mut weights = Weights::default();
    weights.0.insert("start.lane".to_owned(), 0);
    let mut checks = Vec::new();
    for (seed, (cpu, flags)) in (0..).zip(CONFIGURATIONS) {
        let generation = Target::new(cpu).expect("it is a processor").generation();
        let profile = Profile {
            oldest: generation,
            newest: generation,
            global_isel: flags.contains(&"-global-isel"),
            ..Profile::llvm(22)
        };
        let generator = Generator::new(profile, &weights);
        let functions = Vec::from_iter((0..cases).map(|it| generator.case(seed, it).function));
        let flags = Flags::new(flags).expect("these are flags");
        checks.extend(llc.checks_of(&functions, cpu, &flags).expect("llc runs"));
    }
    let is_proved = |sides: &&Sides| {
        decide(&sides.subject(), &settings(Prover::Quick)).verdict == Verdict::Proved
    };
    let sides = checks.par_iter().filter_map(|it| it.sides());
    sides.filter(is_proved).cloned().collect()
}

/// Examines `count` mutants of the code for so many `cases` in each configuration.
pub fn wave_mutants(cases: u64, count: u64) -> Tally {
    let (proved, mut tally) = (proved_cases(cases), Tally::default());
    let numbers = (0..count).into_par_iter();
    for (verdict, wrong) in numbers.map(|it| examine(&proved, it)).collect::<Vec<_>>() {
        *tally.counts.entry(format!("{verdict:?}")).or_default() += 1;
        match verdict {
            Verdict::Proved | Verdict::Bounded => tally.faults.extend(wrong),
            Verdict::Miscompile => tally.shown_by_waves += u64::from(wrong.is_some()),
            _ => tally.missed.extend(wrong),
        }
    }
    tally
}
