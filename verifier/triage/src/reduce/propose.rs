//! The edits that are worth trying on a function.

use std::collections::BTreeSet;

use negzero_ir::{BinaryOp, FastMath, Function, Instruction, InstructionKind, Operand, Type};

use super::edit::Edit;
use super::test_case::is_defined;

const STAND_INS: [BinaryOp; 2] = [BinaryOp::FMul, BinaryOp::FAdd];

/// Edits that remove code, in runs of `grain` instructions.
pub(super) fn removals(function: &Function, grain: usize) -> Vec<Edit> {
    let results: Vec<_> = function.instructions().filter_map(|it| it.result).collect();
    let is_data = |ty: &Type| ty.is_float() || ty.is_int();
    let shown = results
        .iter()
        .filter(|&&id| is_data(function.value_type(id)));
    let mut edits: Vec<_> = shown
        .rev()
        .step_by(grain)
        .map(|&id| Edit::Show(id))
        .collect();
    edits.extend(results.chunks(grain).map(|ids| Edit::Cut(ids.to_vec())));

    let effects = function.instructions().filter(|it| it.result.is_none());
    let effects: Vec<_> = effects.map(|it| it.kind.clone()).collect();
    let run = (grain * effects.len())
        .div_ceil(results.len().max(1))
        .clamp(1, grain);
    edits.extend(effects.chunks(run).map(|kinds| Edit::Erase(kinds.to_vec())));

    for block in function
        .blocks
        .iter()
        .step_by(grain.min(function.blocks.len().div_ceil(4)))
    {
        if let Some(condition) = block.terminator.operand() {
            let successors = 0..block.terminator.successors().len();
            edits.extend(successors.map(|successor| Edit::Branch(condition.clone(), successor)));
        }
    }
    edits.push(Edit::DropUnusedParams);
    edits
}

/// Edits that bring a small function towards one form for each bug.
pub(super) fn simplifications(function: &Function, may_retype: bool) -> Vec<Edit> {
    let mut edits = vec![Edit::Plain { inreg: false }, Edit::Plain { inreg: true }];
    for instruction in function.instructions() {
        for_instruction(function, instruction, &mut edits);
    }
    let attrs = &function.attrs;
    let names = attrs.plain.iter().chain(attrs.strings.keys());
    // Constrained intrinsics are valid only in a `strictfp` function.
    let is_needed = |name: &str| {
        name == "strictfp" && function.calls_intrinsic(negzero_ir::Intrinsic::involves_mode)
    };
    edits.extend(
        names
            .filter(|it| !is_needed(it))
            .cloned()
            .map(Edit::DropAttribute),
    );
    let params = function.params.iter().map(|param| Some(param.value));
    edits.extend(params.chain([None]).map(Edit::DropValueAttrs));

    let results = function
        .instructions()
        .map(|it| function.result_type(it).clone());
    let operands = function
        .operands()
        .map(|operand| function.operand_type(operand));
    let types: BTreeSet<Type> = results.chain(operands).collect();
    let widths = types.iter().filter(|ty| ty.is_vector()).map(Type::lanes);
    for lanes in widths.collect::<BTreeSet<_>>() {
        for count in [1, 2]
            .into_iter()
            .filter(|&count| count == 1 || count < lanes)
        {
            let starts = (0..=lanes - count).step_by(count as usize);
            edits.extend(starts.map(|first| Edit::Lanes {
                lanes,
                first,
                count,
            }));
        }
    }
    for from in types.iter().map(Type::scalar).collect::<BTreeSet<_>>() {
        let plainer: &[Type] = match from {
            Type::Float(_) if may_retype => &[Type::F32, Type::F16],
            Type::Int(2..=64) => &[Type::I32],
            _ => &[],
        };
        edits.extend(
            plainer
                .iter()
                .map(|to| Edit::Retype(from.clone(), to.clone())),
        );
    }
    edits
}

fn for_instruction(function: &Function, instruction: &Instruction, edits: &mut Vec<Edit>) {
    let Some(id) = instruction.result else { return };
    let (ty, operands) = (function.value_type(id), instruction.kind.operands());
    // Two steps back, so that a pair of conversions can go at once.
    let producers = operands
        .iter()
        .filter_map(|it| function.definition(it.as_value()?));
    let earlier = producers.flat_map(|producer| producer.kind.operands());
    let earlier = operands.iter().copied().chain(earlier);
    let stand_ins =
        earlier.filter(|it| it.as_value().is_some() && function.operand_type(it) == *ty);
    edits.extend(stand_ins.map(|operand| Edit::Bypass(id, operand.clone())));

    // The bug may need the compiler to know the value, which an argument would hide.
    edits.push(Edit::Fold(id));

    if ty.is_float() {
        edits.extend(STAND_INS.map(|op| Edit::ShowThrough(id, op)));
        edits.extend((ty.scalar().bits() == 16).then_some(Edit::ShowExcess(id)));
        let computes = operands
            .iter()
            .any(|it| function.operand_type(it).is_float());
        if computes || matches!(instruction.kind, InstructionKind::Cast { .. }) {
            edits.extend(STAND_INS.map(|op| Edit::Compute(id, op)));
        }
    }

    let is_position = |at: usize| match instruction.kind {
        InstructionKind::ExtractElement { .. } => at == 1,
        InstructionKind::InsertElement { .. } => at == 2,
        InstructionKind::GetElementPtr { .. } => true,
        _ => false,
    };
    for (at, operand) in operands.into_iter().enumerate() {
        if let Operand::Constant(constant) = operand
            && is_defined(constant)
            && !is_position(at)
        {
            edits.extend([None, Some(id)].map(|user| Edit::Vary(constant.clone(), user)));
        }
    }

    // Most bugs need no flag or one, so dropping them one at a time comes last.
    let flags = instruction.fast_math;
    let kept = [FastMath::empty()].into_iter().chain(flags.iter());
    let kept = kept
        .chain(flags.iter().map(|flag| flags - flag))
        .chain([flags]);
    edits.extend(kept.map(|kept| Edit::Undecorate(id, kept)));
}
