//! The key by which findings of one bug are grouped.

use std::collections::BTreeSet;
use std::fmt;

use negzero_ir::{CastOp, Function, FunctionAttrs, Instruction, InstructionKind, Operand, Type};
use negzero_prove::Mismatch;
use serde::{Deserialize, Serialize};

/// Operations that LLVM handles side by side, with one name for them all.
const FAMILIES: [(&str, &[&str]); 11] = [
    (
        "min/max",
        &[
            "minnum",
            "maxnum",
            "minimum",
            "maximum",
            "minimumnum",
            "maximumnum",
        ],
    ),
    (
        "reduce.fmin/fmax",
        &["vector.reduce.fmin", "vector.reduce.fmax"],
    ),
    (
        "reduce.fminimum/fmaximum",
        &["vector.reduce.fminimum", "vector.reduce.fmaximum"],
    ),
    ("sin/cos", &["sin", "cos"]),
    ("amdgcn.sin/cos", &["amdgcn.sin", "amdgcn.cos"]),
    ("rint", &["rint", "nearbyint", "roundeven"]),
    ("lrint", &["lrint", "llrint"]),
    ("lround", &["lround", "llround"]),
    ("fptosi/fptoui", &["fptosi", "fptoui"]),
    ("fptosi.sat/fptoui.sat", &["fptosi.sat", "fptoui.sat"]),
    ("sitofp/uitofp", &["sitofp", "uitofp"]),
];

/// Words of a compiler's message that come from the function, and not from the failure.
const INCIDENTAL: [&str; 15] = [
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nofpexcept",
    "half",
    "bfloat",
    "float",
    "double",
    "void",
    "ptr",
    "addrspace",
];

/// What tells one bug from another, whatever the target, the registers and the constants.
/// It may change from one version of negzero to the next, so lists of known bugs do not hold it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// The first pass that is not cleared, or the gist of the message with which the compiler fails.
    pub pass: String,
    /// The reduced function's operations, such as `fsub float with a constant`.
    pub operations: BTreeSet<String>,
    /// None where the compiler fails.
    pub kind: Option<Mismatch>,
}

const WITH_CONSTANT: &str = " with a constant";

impl Cause {
    pub(super) fn new(pass: String, reduced: &Function, kind: Option<Mismatch>) -> Cause {
        // bfloat is computed as float, so a denormal mode that leaks into it spoils any operation.
        let modes = [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32];
        let mut types = reduced
            .operands()
            .map(|operand| reduced.operand_type(operand));
        if let Some(mode) = modes.into_iter().find(|mode| reduced.attrs.has(mode))
            && kind.is_some()
            && types.any(|ty| *ty.scalar() == Type::BF16)
        {
            let operations = BTreeSet::from([format!("bfloat under {mode}")]);
            return Cause {
                pass,
                operations,
                kind: Some(Mismatch::Value),
            };
        }
        let mut operations = operations(reduced, |instruction| !only_moves(instruction));
        if operations.is_empty() {
            operations = self::operations(reduced, |_| true);
        }
        Cause {
            pass,
            operations,
            kind,
        }
    }

    /// Whether all of this cause's operations occur in `function`. It is a hint for choosing
    /// what to reduce first, and shows nothing.
    pub fn may_explain(&self, function: &Function) -> bool {
        let present = operations(function, |_| true);
        let is_present = |wanted: &String| {
            present.contains(wanted) || present.contains(&format!("{wanted}{WITH_CONSTANT}"))
        };
        self.operations.iter().all(is_present)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Some(Mismatch::ZeroSign) => "wrong sign of zero",
            Some(Mismatch::Nan) => "wrong handling of NaN",
            Some(Mismatch::Rounding) => "wrong rounding",
            Some(Mismatch::Value) => "wrong value",
            Some(Mismatch::Memory) => "wrong store",
            None => "failure",
        };
        let operations = match self.operations.is_empty() {
            true => "no operation".to_owned(),
            false => Vec::from_iter(self.operations.iter().map(String::as_str)).join(", "),
        };
        write!(f, "{kind} from {operations} ({})", self.pass)
    }
}

/// Whether an instruction only carries bits to or from the operations that matter.
fn only_moves(instruction: &Instruction) -> bool {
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

fn operations(function: &Function, counts: impl Fn(&Instruction) -> bool) -> BTreeSet<String> {
    let describe = |instruction: &Instruction| {
        let (opcode, operands) = (instruction.kind.opcode(), instruction.kind.operands());
        let name = opcode.strip_prefix("llvm.").unwrap_or(opcode);
        let family = FAMILIES.iter().find(|(_, members)| members.contains(&name));
        let result = function.result_type(instruction).clone();
        let types = operands
            .iter()
            .map(|operand| function.operand_type(operand))
            .chain([result]);
        let mut names = Vec::new();
        for ty in types
            .flat_map(|ty| ty.leaves())
            .filter(|ty| *ty != Type::I1)
        {
            names.extend(Some(ty.to_string()).filter(|name| !names.contains(name)));
        }
        let joint = if matches!(instruction.kind, InstructionKind::Cast { .. }) {
            " to "
        } else {
            " "
        };
        let has_constant = !only_moves(instruction)
            && operands.iter().any(|it| matches!(it, Operand::Constant(_)));
        let text = format!(
            "{} {}",
            family.map_or(name, |family| family.0),
            names.join(joint)
        );
        format!(
            "{}{}",
            text.trim_end(),
            if has_constant { WITH_CONSTANT } else { "" }
        )
    };
    function
        .instructions()
        .filter(|it| counts(it))
        .map(describe)
        .collect()
}

/// A compiler's message without the names, numbers and types that vary from case to case.
pub(super) fn gist(message: &str) -> String {
    // What follows `::` in MIR describes a memory access.
    let message = message.split(" :: ").next().unwrap_or(message);
    let words = message.split(|c: char| c.is_whitespace() || "()<>,:;='".contains(c));
    let (mut kept, mut previous) = (Vec::new(), "");
    for word in words.filter(|word| !word.is_empty()) {
        let is_opcode =
            word.starts_with(|c: char| c.is_ascii_uppercase()) || word.starts_with("%llvm.");
        let is_word = word
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "-_.".contains(c));
        if (is_opcode || is_word)
            && word.len() > 1
            && previous != "function"
            && !INCIDENTAL.contains(&word)
        {
            kept.push(word);
        }
        previous = word;
    }
    kept.join(" ")
}
