//! The steps of a long trace that lead to the wrong value. Addresses do not count: a load is where
//! a value begins.

use std::collections::BTreeSet;

use negzero_check::{Lowering, Sides};
use negzero_ir::{InstructionKind, Operand as IrOperand};
use negzero_isa::{Instruction, Operand, OperandKind};
use negzero_prove::Replay;

/// The names of the 32-bit registers that an operand covers.
fn registers(operand: &Operand) -> Vec<String> {
    match &operand.kind {
        OperandKind::Register(register) => register.dwords().map(|it| it.to_string()).collect(),
        OperandKind::Special(special) => vec![special.name().trim_end_matches("_lo").to_owned()],
        _ => Vec::new(),
    }
}

/// What an instruction writes, and what it reads.
fn effects(instruction: &Instruction) -> [Vec<String>; 2] {
    let has = |words: &[&str]| words.iter().any(|it| instruction.mnemonic.contains(it));
    let results = match () {
        () if has(&["s_cmp", "s_bitcmp"]) => 0,
        () if has(&["_co_", "div_scale", "v_addc", "v_subb", "mad_u64"]) => 2,
        () => 1,
    };
    let (written, read) = instruction
        .operands
        .split_at(results.min(instruction.operands.len()));
    let keeps_some = has(&["mac", "mix", "writelane", "d16"])
        || written
            .iter()
            .any(|it| it.register().is_some_and(|it| it.half.is_some()));
    let [mut written, mut read] =
        [written, read].map(|it| Vec::from_iter(it.iter().flat_map(registers)));
    if has(&["load", "ds_read"]) {
        read.clear();
    }
    read.extend(written.iter().filter(|_| keeps_some).cloned());
    written.extend((results == 0).then(|| "scc".to_owned()));
    read.extend(has(&["cselect", "s_addc", "s_subb"]).then(|| "scc".to_owned()));
    read.extend(has(&["div_fmas"]).then(|| "vcc".to_owned()));
    [written, read]
}

/// The steps of the code that the one at `last` depends on, with itself and any change of MODE.
pub(crate) fn in_code(sides: &Sides, replay: &Replay, last: usize) -> BTreeSet<usize> {
    let Lowering::Code { program, .. } = &sides.lowering else {
        return BTreeSet::new();
    };
    let (mut kept, mut wanted) = (BTreeSet::new(), BTreeSet::new());
    for (at, step) in replay.target_trace[..=last].iter().enumerate().rev() {
        let item = program.items.iter().rfind(|it| it.line == step.line);
        let all = item
            .iter()
            .flat_map(|it| it.kind.instructions())
            .map(effects);
        let needed = Vec::from_iter(
            all.filter(|[written, _]| at == last || written.iter().any(|it| wanted.contains(it))),
        );
        if !needed.is_empty() || step.name == "mode" {
            kept.insert(at);
        }
        wanted.retain(|it| !needed.iter().any(|[written, _]| written.contains(it)));
        wanted.extend(needed.into_iter().flat_map(|[_, read]| read));
    }
    kept
}

/// The steps of the IR that those in `kept` depend on, with themselves.
pub(crate) fn in_ir(sides: &Sides, replay: &Replay, mut kept: BTreeSet<usize>) -> BTreeSet<usize> {
    let mut wanted = BTreeSet::new();
    for (at, step) in replay.source_trace.iter().enumerate().rev() {
        if step.value.is_some_and(|id| wanted.remove(&id)) || kept.contains(&at) {
            kept.insert(at);
            let definition = step.value.and_then(|id| sides.function.definition(id));
            let computed = definition.filter(|it| !matches!(it.kind, InstructionKind::Load { .. }));
            wanted.extend(
                computed
                    .iter()
                    .flat_map(|it| it.kind.operands())
                    .filter_map(IrOperand::as_value),
            );
        }
    }
    kept
}
