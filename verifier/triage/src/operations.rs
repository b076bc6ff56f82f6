//! The names that a cause gives to a function's instructions.

use std::collections::BTreeSet;

use negzero_ir::{
    CastOp, Constant, FastMath, Function, Instruction, InstructionKind, Operand, Type,
};

/// Operations that LLVM handles side by side, with one name for them all.
const FAMILIES: [(&str, &[&str]); 11] = [
    ("fma", &["fma", "fmuladd"]),
    (
        "min/max",
        &[
            "minnum",
            "maxnum",
            "minimum",
            "maximum",
            "minimumnum",
            "maximumnum",
            "vector.reduce.fmin",
            "vector.reduce.fmax",
            "vector.reduce.fminimum",
            "vector.reduce.fmaximum",
        ],
    ),
    ("sin/cos", &["sin", "cos"]),
    ("amdgcn.sin/cos", &["amdgcn.sin", "amdgcn.cos"]),
    ("amdgcn.sbfe/ubfe", &["amdgcn.sbfe", "amdgcn.ubfe"]),
    ("rint", &["rint", "nearbyint", "roundeven"]),
    ("lrint", &["lrint", "llrint"]),
    ("lround", &["lround", "llround"]),
    ("fptosi/fptoui", &["fptosi", "fptoui"]),
    ("fptosi.sat/fptoui.sat", &["fptosi.sat", "fptoui.sat"]),
    ("sitofp/uitofp", &["sitofp", "uitofp"]),
];

/// Whether an instruction only carries bits to or from the operations that matter.
pub(crate) fn only_moves(instruction: &Instruction) -> bool {
    use InstructionKind::*;
    matches!(
        instruction.kind,
        Cast {
            op: CastOp::Bitcast,
            ..
        } | ExtractElement { .. }
            | InsertElement { .. }
            | ShuffleVector { .. }
            | ExtractValue { .. }
            | InsertValue { .. }
            | Load { .. }
            | Store { .. }
            | GetElementPtr { .. }
    )
}

/// An instruction's name, or that of its family. Other spellings of `fneg` and `fabs` get those.
pub(crate) fn family(instruction: &Instruction) -> &str {
    let opcode = instruction.kind.opcode();
    let name = match &instruction.kind {
        InstructionKind::Opaque { what, .. } if instruction.kind.target_intrinsic().is_some() => {
            without_types(what.trim_start_matches("call to @llvm."))
        }
        _ => opcode.strip_prefix("llvm.").unwrap_or(opcode),
    };
    let operands = instruction.kind.operands();
    let is_mask = |operand: &&Operand, flipped: u64| {
        let is_it = |lane: &Constant| {
            let sign = 1 << (lane.ty().bits() - 1);
            sign >= 1 << 15 && lane.bits() == Some(sign - flipped)
        };
        is_throughout(operand, is_it)
    };
    let is_minus_one = |it: &&Operand| is_throughout(it, |lane| lane.to_f64() == Some(-1.0));
    match name {
        _ if name.starts_with("experimental.constrained.")
            && !name.contains("tofp")
            && !name.contains("fpto") =>
        {
            "constrained"
        }
        "fsub" if is_mask(&operands[0], 0) => "fneg",
        "fmul" if operands.iter().any(is_minus_one) => "fneg",
        "fdiv" if is_minus_one(&operands[1]) => "fneg",
        "xor" if operands.iter().any(|it| is_mask(it, 0)) => "fneg",
        "and" if operands.iter().any(|it| is_mask(it, 1)) => "fabs",
        _ => {
            let family = FAMILIES.iter().find(|(_, members)| members.contains(&name));
            family.map_or(name, |family| family.0)
        }
    }
}

/// The name of an intrinsic up to its first vector or pointer type.
fn without_types(name: &str) -> &str {
    let is_type = |at: &usize| matches!(name.as_bytes()[at + 1..], [b'v' | b'p', b'0'..=b'9', ..]);
    &name[..name
        .match_indices('.')
        .map(|it| it.0)
        .find(is_type)
        .unwrap_or(name.len())]
}

fn is_throughout(operand: &Operand, is_wanted: impl Fn(&Constant) -> bool) -> bool {
    (operand.as_constant()).is_some_and(|it| it.leaves().iter().all(is_wanted))
}

/// The operations that a reduced function's bug is about.
pub(crate) fn essential(function: &Function) -> BTreeSet<String> {
    let computing = function.instructions().filter(|it| !only_moves(it));
    let mut kept: Vec<&Instruction> = computing.collect();
    let last = kept.pop();
    kept.retain(|it| !only_asserts_fp_class(function, it));
    kept.extend(last);
    if kept.is_empty() {
        kept.extend(function.instructions());
    }
    let describe = |instruction: &Instruction| match has_significant_constant(instruction) {
        true => with_constant(function, instruction),
        false => describe(function, instruction),
    };
    kept.into_iter().map(describe).collect()
}

/// Every operation name that a reduced form of the function could have.
pub(crate) fn possible(function: &Function) -> BTreeSet<String> {
    let constant = function
        .instructions()
        .filter(|it| has_significant_constant(it));
    let plain = function.instructions().map(|it| describe(function, it));
    (plain.chain(constant.map(|it| with_constant(function, it)))).collect()
}

/// Whether an instruction is there only to make an argument known not to be a NaN or an infinity.
fn only_asserts_fp_class(function: &Function, instruction: &Instruction) -> bool {
    let is_given = |it: &&Operand| {
        it.as_value()
            .is_none_or(|id| function.definition(id).is_none())
    };
    family(instruction) == "fmul"
        && instruction
            .fast_math
            .intersects(FastMath::NNAN | FastMath::NINF)
        && instruction.kind.operands().iter().all(is_given)
}

/// Whether this is arithmetic with a constant operand, which LLVM may fold specially. A constant
/// in a comparison does not count: it usually matters only because it is not a NaN.
fn has_significant_constant(instruction: &Instruction) -> bool {
    matches!(
        family(instruction),
        "fadd" | "fsub" | "fmul" | "fdiv" | "fma"
    ) && instruction
        .kind
        .operands()
        .iter()
        .any(|it| it.as_constant().is_some())
}

fn with_constant(function: &Function, instruction: &Instruction) -> String {
    describe(function, instruction) + " with a constant"
}

/// An instruction's family and its float formats. An integer's width matters only to a conversion
/// that gives it.
fn describe(function: &Function, instruction: &Instruction) -> String {
    let name = family(instruction);
    let operands = instruction.kind.operands().into_iter();
    let types = operands.map(|operand| function.operand_type(operand));
    let types = types.chain([function.result_type(instruction).clone()]);
    let is_significant = |ty: &Type| ty.is_float() || name.starts_with("fpto");
    let mut formats: Vec<String> = Vec::new();
    // `fneg`, `fabs` and the ordering of constrained operations work alike in every format, so name
    // theirs only if they stand alone.
    let is_alone = || function.instructions().filter(|it| !only_moves(it)).count() == 1;
    if !matches!(name, "fneg" | "fabs" | "constrained") || is_alone() {
        for ty in types.flat_map(|ty| ty.leaves()).filter(is_significant) {
            formats.extend(Some(ty.to_string()).filter(|it| !formats.contains(it)));
        }
    }
    let is_cast = matches!(instruction.kind, InstructionKind::Cast { .. });
    let text = format!(
        "{name} {}",
        formats.join(if is_cast { " to " } else { " " })
    );
    text.trim_end().to_owned()
}
