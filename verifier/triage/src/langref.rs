//! The rule of LLVM's Language Reference that a wrong result breaks.

use negzero_ir::{FastMath, Function, Instruction, InstructionKind};
use negzero_prove::{Mismatch, Replay};
use serde::Serialize;

use crate::harm::{Effect, Harm, Values};
use crate::operations::{family, only_moves};

const LANGREF: &str = "https://llvm.org/docs/LangRef.html";
const AMDGPU_INTRINSICS: &str = "https://llvm.org/docs/AMDGPUUsage.html#llvm-ir-intrinsics";

/// A section of LLVM's documentation, and what it demands here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BrokenRule {
    pub section: String,
    pub url: String,
    /// In our words.
    pub says: String,
}

fn rule(section: &str, anchor: &str, says: &str) -> BrokenRule {
    BrokenRule {
        section: section.to_owned(),
        url: format!("{LANGREF}#{anchor}"),
        says: says.to_owned(),
    }
}

/// The section that defines an operation.
fn definition(instruction: &Instruction, says: &str) -> BrokenRule {
    let name = instruction.kind.opcode();
    let anchor = name.replace('.', "-");
    match instruction.kind {
        _ if name.contains("amdgcn") || instruction.kind.target_intrinsic().is_some() => {
            BrokenRule {
                url: AMDGPU_INTRINSICS.to_owned(),
                ..rule(
                    "AMDGPU's intrinsics",
                    "",
                    "an intrinsic gives what its instruction gives, on the operands that it has in the IR",
                )
            }
        }
        _ if name.contains("constrained") => rule(
            "Constrained Floating-Point Intrinsics",
            "constrained-floating-point-intrinsics",
            "an operation rounds in the mode that holds where it stands",
        ),
        // The LangRef has these headings in the plural.
        InstructionKind::Call { .. }
            if ["add.sat", "sub.sat", "bswap", "bitreverse"]
                .iter()
                .any(|it| name.ends_with(it)) =>
        {
            rule(
                &format!("'{name}' Intrinsics"),
                &format!("{anchor}-intrinsics"),
                says,
            )
        }
        InstructionKind::Call { .. } => rule(
            &format!("'{name}' Intrinsic"),
            &format!("{anchor}-intrinsic"),
            says,
        ),
        InstructionKind::Cast { .. } => rule(
            &format!("'{name} .. to' Instruction"),
            &format!("{anchor}-to-instruction"),
            says,
        ),
        _ => rule(
            &format!("'{name}' Instruction"),
            &format!("{anchor}-instruction"),
            says,
        ),
    }
}

/// What an operation's own section says that bears on this harm, if it says more than arithmetic does.
fn particular(instruction: &Instruction, harm: Harm) -> Option<&'static str> {
    let has_nan = harm.values <= Values::Nan;
    Some(
        match instruction.kind.opcode().trim_start_matches("llvm.") {
            name if name.starts_with("amdgcn") || name.contains("constrained") => "",
            "canonicalize" if has_nan => "a signalling NaN is made quiet",
            "canonicalize" if harm.values == Values::Denormal => {
                "a denormal is flushed where the mode flushes"
            }
            "minimum" | "maximum" if has_nan => "the result is a NaN if either operand is one",
            "minimumnum" | "maximumnum" if has_nan => {
                "if just one operand is a NaN, even a signalling one, the result is the other"
            }
            "minnum" | "maxnum" if has_nan => {
                "if just one operand is a quiet NaN, the result is the other"
            }
            _ if family(instruction) == "min/max" && harm.effect == Effect::ZeroSign => {
                "-0 is less than +0"
            }
            "ceil" | "floor" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven" => {
                "the result is that of the C function, and has the sign of the operand"
            }
            "fma" if harm.effect == Effect::Rounding => "the product and the sum are rounded once",
            "fptrunc.round" => "the given rounding mode holds for this conversion alone",
            "fptosi" | "fptoui" => {
                "the value is rounded toward zero, and is poison only if it then does not fit"
            }
            "fptosi.sat" | "fptoui.sat" => {
                "a value that does not fit gives the nearest one that does"
            }
            "select" | "phi" => "the result is the chosen operand, bit for bit",
            "fneg" | "fabs" | "copysign"
                if has_nan || harm.effect == Effect::Value && harm.values != Values::Denormal =>
            {
                "only the sign bit changes"
            }
            _ => return None,
        },
    )
}

/// The rules that the result on `wrong` breaks, the most general first. They are chosen from the
/// input and the operations, and so guide a reader but decide nothing.
pub(crate) fn broken(function: &Function, wrong: &Replay) -> Vec<BrokenRule> {
    let (harm, first) = (Harm::of(wrong), wrong.differences.first());
    let has_flag = |flags| {
        function
            .instructions()
            .any(|it| it.fast_math.intersects(flags))
    };
    let computing = Vec::from_iter(function.instructions().filter(|it| !only_moves(it)));
    let is_float = |it: &&Instruction| {
        it.kind
            .operands()
            .iter()
            .any(|it| function.operand_type(it).is_float())
            || function.result_type(it).is_float()
    };
    let general = match harm.effect {
        _ if first.is_some_and(|it| it.kind == Mismatch::Memory) => Some(rule(
            "'store' Instruction",
            "store-instruction",
            "a store writes its value at its address, and nothing else",
        )),
        _ if !computing.iter().any(is_float) && harm.effect == Effect::Value => None,
        Effect::NanBits => Some(rule(
            "Behavior of Floating-Point NaN values",
            "floatnan",
            "an operation that only moves a float or its sign keeps a NaN's other bits, and arithmetic gives a quiet NaN or an operand's",
        )),
        _ if harm.values == Values::Denormal => Some(rule(
            "Function Attributes, on the denormal mode",
            "function-attributes",
            "denormals are flushed only as the function's mode says, and never by an operation that only moves bits",
        )),
        Effect::ZeroSign => Some(rule(
            "Fast-Math Flags",
            "fast-math-flags",
            "the sign of a zero is free only for an operation that has `nsz`",
        )),
        _ if harm.values <= Values::Nan => Some(rule(
            "Fast-Math Flags",
            "fast-math-flags",
            "NaNs may be disregarded only by an operation that has `nnan`",
        )),
        _ if harm.values == Values::Infinity => Some(rule(
            "Fast-Math Flags",
            "fast-math-flags",
            "infinities may be disregarded only by an operation that has `ninf`",
        )),
        Effect::Rounding if function.instructions().any(|it| it.fpmath.is_some()) => Some(rule(
            "'fpmath' Metadata",
            "fpmath-metadata",
            "the error may not exceed the given number of ULPs",
        )),
        _ => Some(rule(
            "Floating-Point Semantics",
            "floatsem",
            "each operation gives its exact result, rounded to nearest in its own type, as in IEEE 754",
        )),
    };
    let mut rules = Vec::from_iter(general);
    if has_flag(FastMath::ARCP | FastMath::CONTRACT | FastMath::REASSOC)
        && harm.effect >= Effect::Rounding
    {
        rules.push(rule("Rewrite-based flags", "rewrite-based-flags", "a rewrite needs its flag on every instruction that it involves, and only `afn` allows an approximation"));
    }
    rules.extend(
        computing
            .iter()
            .filter_map(|it| Some(definition(it, particular(it, harm)?))),
    );
    if rules.is_empty() {
        let last = computing.last().copied().or(function.instructions().last());
        rules.extend(last.map(|it| definition(it, "the result is exact, in each lane on its own")));
    }
    let mut sections = std::collections::BTreeSet::new();
    rules.retain(|it| sections.insert(it.section.clone()));
    rules
}
