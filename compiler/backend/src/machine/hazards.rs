//! Inserts `s_nop` between the instructions that gfx9's pipeline needs some way apart.
//!
//! Only what this compiler selects is covered. The validator has a table of its own, so that each
//! checks the other.

use negzero_isa::{Generation, Instruction, Register, RegisterFile};

use super::opcode::Form;
use super::{Code, Counter, Inst, Kind, Place};
use crate::context::Context;

/// No pair needs more wait states.
const MOST_STATES: u32 = 5;

const TRANSCENDENTAL: [&str; 7] = [
    "v_rcp", "v_rsq", "v_sqrt", "v_exp", "v_log", "v_sin", "v_cos",
];

pub(super) fn separate(context: &Context, code: &mut Code) {
    if context.generation() != Generation::Gfx9 {
        return;
    }
    let is_cdna3 = context.target.version() >= (9, 4, 0);
    // Each instruction, with the wait states that it is sure to supply.
    let mut placed: Vec<(Inst, u32)> = Vec::with_capacity(code.insts.len());
    for inst in std::mem::take(&mut code.insts) {
        let (mut between, mut missing) = (0, 0);
        for (earlier, states) in placed.iter().rev() {
            missing = missing.max(needed(code, is_cdna3, earlier, &inst).saturating_sub(between));
            between += states;
            if between >= MOST_STATES {
                break;
            }
        }
        if missing > 0 {
            let nop = Instruction::new("s_nop", [i64::from(missing - 1).into()]);
            placed.push((Inst::control(nop), missing));
        }
        let states = matches!(inst.kind, Kind::Vector(_) | Kind::Fixed(_)).into();
        placed.push((inst, states));
    }
    code.insts = placed.into_iter().map(|(inst, _)| inst).collect();
}

fn is_named(inst: &Inst, start: &str) -> bool {
    match &inst.kind {
        Kind::Vector(opcode) => opcode.stem.starts_with(start),
        Kind::Fixed(fixed) => fixed.template.mnemonic.starts_with(start),
        _ => false,
    }
}

fn is_vector_memory(inst: &Inst) -> bool {
    matches!(&inst.kind, Kind::Fixed(fixed) if fixed.counter.is_some_and(|it| it != Counter::Scalar))
}

fn registers(code: &Code, places: impl Iterator<Item = Place>) -> impl Iterator<Item = Register> {
    const VCC: u16 = 106;
    places.flat_map(|place| {
        let vcc = place
            .is_vcc()
            .then(|| Register::new(RegisterFile::Scalar, VCC, 1));
        place.slots().map(|slot| code.register(slot)).chain(vcc)
    })
}

/// The wait states that must lie between the two.
fn needed(code: &Code, is_cdna3: bool, first: &Inst, second: &Inst) -> u32 {
    let shared = |writer: &Inst, reader: &Inst, file| {
        let mut written = registers(code, writer.dsts.iter().copied());
        written.any(|it| it.file == file && registers(code, reader.reads()).any(|read| read == it))
    };
    let is_vector = |inst| is_named(inst, "v_") || matches!(inst.kind, Kind::Copy);
    let is_wide_store =
        is_vector_memory(first) && first.srcs.iter().any(|it| it.place.slots().len() > 2);
    if is_wide_store && is_vector(second) && shared(second, first, RegisterFile::Vector) {
        return 2;
    }
    if is_named(first, "v_") && shared(first, second, RegisterFile::Scalar) {
        if is_vector_memory(second) {
            return 5;
        } else if is_named(second, "v_div_fmas") {
            return 4;
        } else if is_cdna3 && is_vector(second) {
            return 2;
        }
    }
    let is_late = first.merge.is_some()
        || first
            .opcode()
            .is_some_and(|it| matches!(it.form, Form::Packed | Form::Mix))
        || TRANSCENDENTAL.iter().any(|name| is_named(first, name))
        || is_named(second, "v_readfirstlane");
    let is_forwarded =
        is_vector(first) && is_vector(second) && shared(first, second, RegisterFile::Vector);
    u32::from(is_cdna3 && is_late && is_forwarded)
}
