//! Generic MIR as an IR function with the source's signature, so that the two can be compared.
//!
//! MIR takes and gives registers. The calling convention says which bits of them are the
//! arguments and the result, and this writes that out as IR around the translated body.

use std::collections::BTreeMap;

use negzero_ir::mir::{self, Appended, Entry, Unit};
use negzero_ir::{
    BinaryOp, Block, CastOp, Constant, Function, FunctionBuilder, Intrinsic, Operand, Type,
};
use negzero_isa::convention::{Form, Layout, Leaf, Location, Piece};
use negzero_isa::{Register, RegisterFile};

/// `None` where the body or the convention is beyond this: calls, the stack, or hidden arguments.
pub(super) fn with_signature(
    machine: &mir::Function,
    source: &Function,
    layout: &Layout,
) -> Option<Function> {
    let mut builder = FunctionBuilder::new("");
    builder.function = Function {
        blocks: vec![Block::new("")],
        ..source.clone()
    };
    let entry = entry(&mut builder, machine, layout)?;
    let Appended {
        mut builder,
        registers,
    } = mir::append(builder, machine, &entry).ok()?;
    let mut leaves = layout.result.iter();
    let mut scalar = |builder: &mut FunctionBuilder, ty: &Type| {
        let (wide, mut position) = (Type::Int(ty.bits()), 0);
        let mut value = Operand::from(Constant::zero(&wide));
        for piece in leaves.next().filter(|_| !ty.is_ptr())? {
            let register = builder.bitcast(registers.get(&unit(piece.register()?)?)?, Type::I32);
            let bits = match piece.form {
                Form::HalfAsF32 | Form::BfloatAsF32 => return None,
                _ => field(builder, register, piece.offset, piece.bits),
            };
            let bits = shifted_into(builder, bits, &wide, position);
            value = builder.binary(BinaryOp::Or, value, bits);
            position += piece.bits;
        }
        Some(builder.bitcast(value, ty.clone()))
    };
    let result = match &source.return_type {
        Type::Void => None,
        ty => Some(assemble(&mut builder, ty, &mut scalar)?),
    };
    let mut function = builder.ret(result);
    function.remove_dead_code();
    // The parameters that were added stand for registers that the convention does not fill.
    let (uses, unknown) = (
        function.use_counts(),
        function.params.split_off(source.params.len()),
    );
    let is_whole = unknown.iter().all(|it| uses[it.value.index()] == 0);
    (is_whole && function.verify().is_ok()).then_some(function)
}

fn entry(builder: &mut FunctionBuilder, machine: &mir::Function, layout: &Layout) -> Option<Entry> {
    let mut entry = Entry {
        kernarg_pointer: layout.kernarg_pointer.and_then(unit),
        kernargs: kernarg_bytes(builder, layout),
        ..Entry::default()
    };
    let mut placed = Vec::new();
    if entry.kernargs.is_empty() {
        placed = arguments(builder, layout);
    }
    for (family, pieces) in [
        ("workitem", layout.workitem_ids),
        ("workgroup", layout.workgroup_ids),
    ] {
        for (axis, piece) in "xyz"
            .chars()
            .zip(pieces)
            .filter_map(|it| Some((it.0, it.1?)))
        {
            if piece.register().and_then(unit).is_none() {
                continue;
            }
            let intrinsic = Intrinsic::from_name(&format!("llvm.amdgcn.{family}.id.{axis}"))?;
            placed.push((builder.call(intrinsic, Type::I32, Vec::new()), vec![piece]));
        }
    }
    for (scalar, leaf) in placed {
        place(builder, scalar, &leaf, &mut entry.registers)?;
    }
    for unit in machine.body.inputs() {
        entry
            .registers
            .entry(unit)
            .or_insert_with(|| builder.param(Type::I32));
    }
    Some(entry)
}

/// The bits of each scalar among the arguments, with its place.
fn arguments(builder: &mut FunctionBuilder, layout: &Layout) -> Vec<(Operand, Leaf)> {
    let mut all = Vec::new();
    for (param, leaves) in builder.function.params.clone().iter().zip(&layout.params) {
        for (scalar, leaf) in scalars(builder, param.value.into()).into_iter().zip(leaves) {
            let ty = builder.ty(&scalar);
            let bits = match ty.is_ptr() {
                true => builder.cast(CastOp::PtrToInt, scalar, Type::Int(ty.bits())),
                false => builder.bitcast(scalar, Type::Int(ty.bits())),
            };
            all.push((bits, leaf.clone()));
        }
    }
    all
}

/// Each byte of a kernel's arguments, with zeros between and behind them. A function has none.
pub(super) fn kernarg_bytes(builder: &mut FunctionBuilder, layout: &Layout) -> Vec<Operand> {
    let mut bytes: Vec<Operand> = Vec::new();
    for (scalar, leaf) in arguments(builder, layout) {
        let mut position = 0;
        for piece in leaf {
            let Location::Kernarg(start) = piece.location else {
                return Vec::new();
            };
            for bit in (0..piece.bits).step_by(8) {
                let at = (start + (piece.offset + bit) / 8) as usize;
                bytes.resize(
                    bytes.len().max((at + 1).next_multiple_of(4)),
                    Constant::int(8, 0).into(),
                );
                let own = field(
                    builder,
                    scalar.clone(),
                    position + bit,
                    (piece.bits - bit).min(8),
                );
                let own = shifted_into(builder, own, &Type::I8, piece.offset % 8);
                bytes[at] = builder.binary(BinaryOp::Or, bytes[at].clone(), own);
            }
            position += piece.bits;
        }
    }
    bytes
}

fn unit(register: Register) -> Option<Unit> {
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
    whole: Operand,
    leaf: &[Piece],
    registers: &mut BTreeMap<Unit, Operand>,
) -> Option<()> {
    let mut position = 0;
    for piece in leaf {
        let (unit, bits) = (
            unit(piece.register()?)?,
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
