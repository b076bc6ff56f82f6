//! The float code of a function that cannot be checked whole, as functions that can.

use std::collections::{BTreeMap, BTreeSet};

use negzero_ir::{
    Block, CallingConv, Function, Instruction, InstructionKind, Intrinsic, Operand, Param,
    Terminator, Type, ValueAttrs, ValueId,
};
use rustc_hash::FxHashSet;

/// How many instructions the short slice that ends at each value holds.
const SHORT: usize = 8;
/// The same for the long slice that ends at each value which leaves the arithmetic.
const LONG: usize = 64;

/// Straight-line functions cut out of `function`, shortest first and no two alike. Whatever a
/// slice reads from the rest (loads, calls, `phi`s) is an argument, so its inputs are free: a
/// slice may be wrong on values that the whole never gives it, and right slices prove nothing
/// about the whole. Each keeps the names and lines of its instructions.
pub fn slices(function: &Function) -> Vec<Function> {
    let order = function.reverse_post_order().into_iter();
    let instructions: Vec<_> = order
        .flat_map(|id| &function.blocks[id.index()].instructions)
        .collect();
    let pure = instructions.iter().filter(|it| is_arithmetic(function, it));
    let pure: BTreeMap<ValueId, (usize, &Instruction)> = pure
        .enumerate()
        .filter_map(|(at, &it)| Some((it.result?, (at, it))))
        .collect();

    let mut outer_uses = function.use_counts();
    for (_, instruction) in pure.values() {
        let operands = instruction.kind.operands().into_iter();
        operands
            .filter_map(Operand::as_value)
            .for_each(|id| outer_uses[id.index()] -= 1);
    }
    let leaving = pure.keys().filter(|id| outer_uses[id.index()] > 0);
    let ends = pure
        .keys()
        .map(|&id| (id, SHORT))
        .chain(leaving.map(|&id| (id, LONG)));

    let (mut slices, mut seen) = (Vec::new(), FxHashSet::default());
    for (end, limit) in ends {
        let mut members = nearest(&pure, end, limit);
        members.sort_by_key(|&(position, _)| position);
        let slice = cut_out(function, members.into_iter().map(|member| member.1), end);
        let has_float = slice.values.iter().any(|value| value.ty.is_float());
        if has_float && seen.insert(shape(&slice)) {
            slices.push(slice);
        }
    }
    slices.sort_by_key(|slice| slice.blocks[0].instructions.len());
    for (number, slice) in (1..).zip(&mut slices) {
        slice.name = format!("{}.slice{number}", function.name);
    }
    slices
}

/// Whether an instruction's result is a number that depends on its operands alone.
fn is_arithmetic(function: &Function, instruction: &Instruction) -> bool {
    use {InstructionKind::*, Intrinsic::*};
    let is_number = |ty: &Type| *ty != Type::Void && !ty.leaves().iter().any(Type::is_ptr);
    let operands = instruction.kind.operands().into_iter();
    let reads_state = match instruction.kind {
        Phi(_) | Load { .. } | InlineAsm { .. } => true,
        Opaque { .. } => !instruction
            .kind
            .target_intrinsic()
            .is_some_and(|(name, _)| {
                ["cvt.", "fdot", "dot4.", "sdot", "udot", "sudot"]
                    .iter()
                    .any(|it| name.starts_with(it))
            }),
        Call {
            intrinsic,
            ref args,
            ..
        } => {
            args.is_empty()
                || intrinsic.involves_lanes()
                || intrinsic.involves_mode()
                || matches!(
                    intrinsic,
                    AmdInterpP1 | AmdInterpP2 | AmdInterpP1F16 | AmdInterpP2F16 | AmdInterpMov
                )
        }
        _ => false,
    };
    !reads_state
        && is_number(function.result_type(instruction))
        && operands
            .map(|it| function.operand_type(it))
            .all(|ty| is_number(&ty))
}

/// Up to `limit` of the instructions that `end` depends on, breadth first.
fn nearest<'f>(
    pure: &BTreeMap<ValueId, (usize, &'f Instruction)>,
    end: ValueId,
    limit: usize,
) -> Vec<(usize, &'f Instruction)> {
    let (mut members, mut seen, mut next) = (vec![pure[&end]], BTreeSet::from([end]), 0);
    while let Some((_, instruction)) = members.get(next).filter(|_| members.len() < limit) {
        let operands = instruction
            .kind
            .operands()
            .into_iter()
            .filter_map(Operand::as_value);
        members.extend(
            operands
                .filter(|&id| seen.insert(id))
                .filter_map(|id| pure.get(&id)),
        );
        next += 1;
    }
    members.truncate(limit);
    members
}

fn cut_out<'f>(
    function: &Function,
    members: impl Iterator<Item = &'f Instruction>,
    end: ValueId,
) -> Function {
    let mut slice = Function {
        name: String::new(),
        line: function.line,
        calling_conv: CallingConv::Default,
        params: Vec::new(),
        return_type: function.value_type(end).clone(),
        return_attrs: ValueAttrs::default(),
        attrs: negzero_ir::FunctionAttrs::default(),
        values: Vec::new(),
        blocks: vec![Block::new("")],
    };
    // Of the attributes, only the float environment and the target bear on arithmetic.
    let bears = |key: &str| {
        [
            "fp-math",
            "fp-contract",
            "target-",
            "amdgpu-ieee",
            "dx10-clamp",
        ]
        .iter()
        .any(|part| key.contains(part))
    };
    slice.attrs.strings.extend(
        function
            .attrs
            .strings
            .clone()
            .into_iter()
            .filter(|(key, _)| bears(key)),
    );
    if !function.ieee_mode() {
        slice.attrs.set(negzero_ir::FunctionAttrs::IEEE, false);
    }

    let mut renamed = BTreeMap::new();
    let copy = |slice: &mut Function, id: ValueId| {
        let value = function.values[id.index()].clone();
        slice.add_value(value.ty, value.name)
    };
    for member in members {
        let mut instruction = member.clone();
        for operand in instruction.kind.operands_mut() {
            let Operand::Value(id) = operand else {
                continue;
            };
            *id = *renamed.entry(*id).or_insert_with(|| {
                // What is the same in all lanes gets other instructions, and so other bugs.
                let param = function.params.iter().find(|param| param.value == *id);
                let inreg = param.is_some_and(|param| {
                    param.attrs.inreg || function.calling_conv == CallingConv::Kernel
                });
                let (value, attrs) = (
                    copy(&mut slice, *id),
                    ValueAttrs {
                        inreg,
                        ..ValueAttrs::default()
                    },
                );
                slice.params.push(Param { value, attrs });
                value
            });
        }
        if let Some(id) = &mut instruction.result {
            *id = *renamed.entry(*id).or_insert(copy(&mut slice, *id));
        }
        slice.line = instruction.line;
        slice.blocks[0].instructions.push(instruction);
    }
    slice.blocks[0].terminator = Terminator::Ret(Some(renamed[&end].into()));
    slice
}

/// A slice's text without its names, which unrolled copies of one computation share.
fn shape(slice: &Function) -> String {
    let mut nameless = slice.clone();
    nameless
        .values
        .iter_mut()
        .for_each(|value| value.name.clear());
    nameless.to_string()
}
