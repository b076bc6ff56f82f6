//! Hides a small function among unrelated code.

use negzero_ir::{
    BinaryOp, CastOp, Constant, FloatKind, FloatPredicate, Function, FunctionBuilder,
    InstructionKind, Intrinsic, Operand, Terminator, Type, parse_module,
};

/// Values for the two arguments that [`bury`] adds.
pub const NOISE_ARGS: &str = "1.5,0.25";

/// A chain of exact operations whose values stay small.
fn noise(builder: &mut FunctionBuilder, seeds: &[Operand; 2], length: usize) -> Operand {
    let mut values = seeds.to_vec();
    for step in 0..length {
        let (last, other) = (
            values[step + 1].clone(),
            values[step * 7 % (step + 1)].clone(),
        );
        let factor = Constant::float(FloatKind::Single, 0.25 + step as f64 / 4096.0);
        values.push(match step % 4 {
            0 => builder.binary(BinaryOp::FAdd, last, other),
            1 => builder.binary(BinaryOp::FMul, last, factor),
            2 => builder.call(
                Intrinsic::Fma,
                Type::F32,
                vec![last, factor.into(), seeds[step / 4 % 2].clone()],
            ),
            _ => builder.call(Intrinsic::Fabs, Type::F32, vec![last]),
        });
    }
    values.swap_remove(length + 1)
}

/// The function of `module`, in about `length` instructions: its arguments come through selects
/// on a long computation, and its result is mixed with another.
pub fn bury(module: &str, length: usize) -> String {
    let mut case: Function = parse_module(module)
        .unwrap()
        .functions
        .remove(0)
        .function
        .unwrap();
    let mut builder = FunctionBuilder::new("");
    let body = std::mem::take(&mut case.blocks[0].instructions);
    let Terminator::Ret(Some(result)) = case.blocks[0].terminator.clone() else {
        panic!("the case must be one block that returns a value");
    };
    let params = case.params.clone();
    builder.function = case;
    let seeds = [(); 2].map(|()| builder.param(Type::F32));

    let before = noise(&mut builder, &seeds, length / 2);
    let is_huge = builder.fcmp(
        FloatPredicate::Ogt,
        &before,
        Constant::float(FloatKind::Single, 1e30),
    );
    // An argument in a scalar register would no longer be one after a select.
    let inputs = params
        .iter()
        .filter(|param| !param.attrs.inreg)
        .map(|param| {
            let zero = Constant::zero(builder.function.value_type(param.value));
            (
                Operand::from(param.value),
                builder.select(&is_huge, zero, param.value),
            )
        });
    let inputs: Vec<_> = inputs.collect();
    for mut instruction in body {
        for operand in InstructionKind::operands_mut(&mut instruction.kind) {
            if let Some((_, input)) = inputs.iter().find(|(param, _)| param == operand) {
                *operand = input.clone();
            }
        }
        builder.function.blocks[0].instructions.push(instruction);
    }

    let bits = Type::Int(builder.ty(&result).bits());
    let result = builder.bitcast(result, bits.clone());
    let after = noise(&mut builder, &[before, seeds[0].clone()], length / 2);
    let after = builder.bitcast(after, Type::I32);
    let after = match bits.bits() {
        32 => after,
        ..32 => builder.cast(CastOp::Trunc, after, bits),
        _ => builder.cast(CastOp::ZExt, after, bits),
    };
    let mixed = builder.binary(BinaryOp::Xor, result, after);
    builder.ret(Some(mixed)).to_string()
}
