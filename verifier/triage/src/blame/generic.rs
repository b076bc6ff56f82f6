//! Generic MIR as an IR function with the source's signature, so that the two can be compared.
//!
//! MIR takes and gives registers. The calling convention says which bits of them are the
//! arguments and the result, and this writes that out as IR around the translated body.

use std::collections::BTreeMap;

use negzero_ir::mir::{self, Output, Side, Unit};
use negzero_ir::{
    BinaryOp, Block, CastOp, Constant, Function, FunctionBuilder, Operand, Terminator, Type,
    ValueId,
};
use negzero_isa::RegisterFile;
use negzero_isa::convention::{Form, Layout, Leaf, Piece};

/// `None` where the body or the convention is beyond this: memory, branches, or work-item ids.
pub(super) fn with_signature(
    machine: &mir::Function,
    source: &Function,
    layout: &Layout,
) -> Option<Function> {
    let translation = mir::to_ir(machine, Side::Target, &[]).ok()?;
    if !translation
        .outputs
        .iter()
        .all(|output| matches!(output, Output::Register(_)))
    {
        return None;
    }
    let mut builder = FunctionBuilder::new("");
    builder.function = Function {
        blocks: vec![Block::new("")],
        ..source.clone()
    };
    let mut registers = BTreeMap::new();
    for (param, leaves) in source.params.iter().zip(&layout.params) {
        for (scalar, leaf) in scalars(&mut builder, param.value.into())
            .into_iter()
            .zip(leaves)
        {
            place(&mut builder, scalar, leaf, &mut registers)?;
        }
    }
    let body = &translation.function;
    let uses = body.use_counts();
    let inputs = body.params.iter().zip(&translation.inputs);
    let inputs = inputs.filter(|(param, _)| uses[param.value.index()] > 0);
    let inputs = inputs.map(|(param, unit)| Some((param.value, registers.get(unit)?.clone())));
    let outputs = inline(&mut builder, body, inputs.collect::<Option<_>>()?)?;

    let mut leaves = layout.result.iter();
    let mut scalar = |builder: &mut FunctionBuilder, ty: &Type| {
        let (wide, mut position) = (Type::Int(ty.bits()), 0);
        let mut value = Operand::from(Constant::zero(&wide));
        for piece in leaves.next().filter(|_| !ty.is_ptr())? {
            // IR has no way to show a wrong extension of the result.
            let output = Output::Register(unit(piece).filter(|_| piece.form == Form::Plain)?);
            let index = translation.outputs.iter().position(|it| *it == output)?;
            let register = builder.extract_value(&outputs, index as u32);
            let register = builder.bitcast(register, Type::I32);
            let bits = field(builder, register, piece.offset, piece.bits);
            let bits = shifted_into(builder, bits, &wide, position);
            value = builder.binary(BinaryOp::Or, value, bits);
            position += piece.bits;
        }
        Some(builder.bitcast(value, ty.clone()))
    };
    let result = assemble(&mut builder, &source.return_type, &mut scalar)?;
    let mut function = builder.ret(Some(result));
    function.remove_dead_code();
    function.verify().is_ok().then_some(function)
}

fn unit(piece: &Piece) -> Option<Unit> {
    let register = piece.register()?;
    match register.file {
        RegisterFile::Scalar => Some(Unit::Sgpr(register.index.into())),
        RegisterFile::Vector => Some(Unit::Vgpr(register.index.into())),
        _ => None,
    }
}

fn scalars(builder: &mut FunctionBuilder, value: Operand) -> Vec<Operand> {
    let ty = builder.ty(&value);
    if ty.member_count() == 0 {
        return vec![value];
    }
    let members = (0..ty.member_count()).flat_map(|index| {
        let member = match ty.is_vector() {
            true => builder.extract_element(&value, index),
            false => builder.extract_value(&value, index),
        };
        scalars(builder, member)
    });
    members.collect()
}

fn assemble(
    builder: &mut FunctionBuilder,
    ty: &Type,
    scalar: &mut impl FnMut(&mut FunctionBuilder, &Type) -> Option<Operand>,
) -> Option<Operand> {
    if ty.member_count() == 0 {
        return (*ty != Type::Void).then(|| scalar(builder, ty))?;
    }
    let members = (0..).map_while(|index| ty.member(index));
    let members = members
        .map(|member| assemble(builder, member, scalar))
        .collect::<Option<_>>()?;
    Some(builder.gather(ty.clone(), members))
}

/// Puts one scalar of an argument into its registers. What the convention leaves undefined is
/// frozen poison, so that code which depends on it is not taken to be right.
fn place(
    builder: &mut FunctionBuilder,
    scalar: Operand,
    leaf: &Leaf,
    registers: &mut BTreeMap<Unit, Operand>,
) -> Option<()> {
    let ty = builder.ty(&scalar);
    let whole = match ty.is_ptr() {
        true => builder.cast(CastOp::PtrToInt, scalar, Type::Int(ty.bits())),
        false => builder.bitcast(scalar, Type::Int(ty.bits())),
    };
    let mut position = 0;
    for piece in leaf {
        let (unit, bits) = (
            unit(piece)?,
            field(builder, whole.clone(), position, piece.bits),
        );
        position += piece.bits;
        let value = match piece.form {
            _ if piece.bits == 32 => bits,
            Form::ZeroExtended => builder.cast(CastOp::ZExt, bits, Type::I32),
            Form::SignExtended => builder.cast(CastOp::SExt, bits, Type::I32),
            Form::Plain => {
                let old = registers
                    .remove(&unit)
                    .unwrap_or_else(|| builder.freeze(Constant::Poison(Type::I32)));
                let rest = Constant::int(32, !(negzero_term::mask(piece.bits) << piece.offset));
                let rest = builder.binary(BinaryOp::And, old, rest);
                let bits = shifted_into(builder, bits, &Type::I32, piece.offset);
                builder.binary(BinaryOp::Or, rest, bits)
            }
            Form::HalfAsF32 | Form::BfloatAsF32 => return None,
        };
        registers.insert(unit, value);
    }
    Some(())
}

fn field(builder: &mut FunctionBuilder, value: Operand, offset: u32, bits: u32) -> Operand {
    let width = builder.ty(&value).bits();
    if bits == width {
        return value;
    }
    let value = builder.binary(BinaryOp::LShr, value, Constant::int(width, offset.into()));
    builder.cast(CastOp::Trunc, value, Type::Int(bits))
}

fn shifted_into(
    builder: &mut FunctionBuilder,
    value: Operand,
    wide: &Type,
    offset: u32,
) -> Operand {
    if builder.ty(&value) == *wide {
        return value;
    }
    let value = builder.cast(CastOp::ZExt, value, wide.clone());
    builder.binary(
        BinaryOp::Shl,
        value,
        Constant::int(wide.bits(), offset.into()),
    )
}

/// Appends the one block of `body`, and gives what it returns.
fn inline(
    builder: &mut FunctionBuilder,
    body: &Function,
    mut values: BTreeMap<ValueId, Operand>,
) -> Option<Operand> {
    let renamed = |values: &BTreeMap<ValueId, Operand>, operand: &Operand| match operand {
        Operand::Value(id) => values.get(id).cloned(),
        constant => Some(constant.clone()),
    };
    for instruction in body.instructions() {
        let mut kind = instruction.kind.clone();
        for operand in kind.operands_mut() {
            *operand = renamed(&values, operand)?;
        }
        let result = builder.push(body.result_type(instruction).clone(), kind);
        let copy = builder.last_mut()?;
        (copy.fast_math, copy.int_flags) = (instruction.fast_math, instruction.int_flags);
        values.insert(instruction.result?, result);
    }
    match &body.blocks[..] {
        [
            Block {
                terminator: Terminator::Ret(Some(result)),
                ..
            },
        ] => renamed(&values, result),
        _ => None,
    }
}
