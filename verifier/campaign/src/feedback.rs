//! What a compiler did with a case, as far as its output shows. It stands in for coverage of a
//! compiler that is not instrumented.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use negzero_check::{Check, Lowering};
use negzero_isa::{Encoding, Half, Instruction, Operand, OperandKind};
use rustc_hash::FxBuildHasher;

fn lowering(check: &Check) -> Option<&Lowering> {
    check.sides().map(|sides| &sides.lowering)
}

fn instructions(check: &Check) -> impl Iterator<Item = &Instruction> {
    let items = match lowering(check) {
        Some(Lowering::Code { program, .. }) => &program.items[..],
        _ => &[],
    };
    items.iter().flat_map(|item| item.kind.instructions())
}

fn operand_modifiers(operand: &Operand) -> [(bool, &'static str); 4] {
    let is_high = operand
        .register()
        .is_some_and(|it| it.half == Some(Half::High));
    [
        (operand.neg, "neg"),
        (operand.abs, "abs"),
        (operand.sext, "sext"),
        (is_high, ".h"),
    ]
}

/// Those of a vector instruction. The modifiers of others are offsets and counters.
fn modifiers(instruction: &Instruction) -> impl Iterator<Item = &str> {
    let is_sdwa = instruction.encoding == Encoding::Sdwa;
    let flags = instruction.operands.iter().flat_map(operand_modifiers);
    let flags = flags
        .chain([(is_sdwa, "sdwa")])
        .filter_map(|(is_set, name)| is_set.then_some(name));
    let named = instruction.modifiers.iter().filter(move |_| !is_sdwa);
    let all = flags
        .map(|it| -> &str { it })
        .chain(named.map(|it| it.name.as_str()));
    all.filter(|_| instruction.mnemonic.starts_with("v_"))
}

/// The opcodes of a case's code, and each with each of its modifiers. For `opt` they are the
/// operations of its output, and their flags.
#[derive(Default)]
pub(crate) struct Reach {
    pub opcodes: BTreeSet<String>,
    pub modifiers: BTreeSet<String>,
}

impl Reach {
    pub fn of(check: &Check) -> Reach {
        let mut reach = Reach::default();
        for instruction in instructions(check) {
            let opcode = &instruction.mnemonic;
            reach.opcodes.insert(opcode.clone());
            (reach.modifiers).extend(modifiers(instruction).map(|name| format!("{opcode} {name}")));
        }
        if let Some(Lowering::Ir { function, .. }) = lowering(check) {
            for instruction in function.instructions() {
                let opcode = instruction.kind.opcode();
                reach.opcodes.insert(opcode.to_owned());
                let fast_math = instruction.fast_math.iter_names().map(|flag| flag.0);
                let flags = fast_math.chain(instruction.int_flags.iter_names().map(|flag| flag.0));
                (reach.modifiers)
                    .extend(flags.map(|flag| format!("{opcode} {}", flag.to_lowercase())));
            }
        }
        reach
    }
}

/// Hashes of what a case reached. A case with one that no other has is worth keeping.
#[derive(Debug, Default)]
pub(crate) struct Features {
    /// Each opcode, alone and with each modifier.
    pub coarse: Vec<u64>,
    /// Those of them that are the opcodes of vector arithmetic, which take modifiers.
    pub opcodes: Vec<u64>,
    /// The kinds of its operands, the opcode before it, and the IR's operations beside it.
    pub fine: Vec<u64>,
}

fn hash(feature: impl Hash) -> u64 {
    FxBuildHasher.hash_one(feature)
}

/// Where an operand comes from, without its number.
fn operand_kind(operand: &Operand) -> u64 {
    match &operand.kind {
        OperandKind::Register(register) => hash(register.file),
        OperandKind::Integer(value) => hash(("integer", (-16..=64).contains(value))),
        other => hash(std::mem::discriminant(other)),
    }
}

impl Features {
    pub fn of(check: &Check) -> Features {
        let Reach { opcodes, modifiers } = Reach::of(check);
        let coarse = opcodes.iter().chain(&modifiers).map(hash).collect();
        let mut fine = Vec::new();
        // Moves, waits and accesses follow from the calling convention more than from the IR.
        let computes = |it: &&Instruction| {
            let is_float = it.mnemonic.starts_with("s_") && it.mnemonic.contains("_f");
            (it.mnemonic.starts_with("v_") || is_float) && !it.mnemonic.contains("mov_")
        };
        let code = Vec::from_iter(instructions(check).filter(computes));
        for instruction in &code {
            for (position, operand) in instruction.operands.iter().enumerate() {
                let form = (
                    operand_kind(operand),
                    operand_modifiers(operand).map(|it| it.0),
                );
                fine.push(hash((&instruction.mnemonic, position, form)));
            }
        }
        fine.extend(
            code.windows(2)
                .map(|pair| hash((&pair[0].mnemonic, &pair[1].mnemonic))),
        );
        if let Some(function) = check.function() {
            let mut outputs = Vec::from_iter(code.iter().map(|it| &it.mnemonic));
            outputs.extend(opcodes.iter().filter(|_| code.is_empty()));
            // In a long function most operations have nothing to do with most opcodes.
            const MOST_OPERATIONS: usize = 3;
            if function.instructions().count() <= MOST_OPERATIONS {
                for operation in function.instructions().map(|it| it.kind.opcode()) {
                    fine.extend(
                        outputs
                            .iter()
                            .map(|opcode| hash(("from", operation, opcode))),
                    );
                }
            }
        }
        fine.sort_unstable();
        fine.dedup();
        let opcodes = opcodes
            .iter()
            .filter(|it| it.starts_with("v_"))
            .map(hash)
            .collect();
        Features {
            coarse,
            opcodes,
            fine,
        }
    }
}
