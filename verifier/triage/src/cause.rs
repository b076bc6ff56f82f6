//! The key by which findings of one bug are grouped.

use std::collections::BTreeSet;
use std::fmt;

use negzero_ir::{Constant, Function, Operand, Type};
use negzero_llvm::error_signature;
use negzero_prove::Mismatch;
use serde::{Deserialize, Serialize};

use crate::blame::Blame;
use crate::classify::denormal_modes;
use crate::failure::{Failure, Symptom, mismatch};
use crate::operations::{self, family, only_moves};
use crate::setup::Setup;

/// The key that deduplicates bugs. It does not depend on the target, registers or constants.
/// It may change from one version of negzero to the next, so lists of known bugs do not hold it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// The first pass that may be at fault, or the compiler's normalised error message.
    pub pass: String,
    /// The reduced function's operations, such as `fsub float with a constant`.
    pub operations: BTreeSet<String>,
    /// None where the compiler fails.
    pub kind: Option<Mismatch>,
    /// Whether it takes a denormal, which tells a fault in flushing from one in the operation.
    #[serde(default)]
    pub needs_denormal: bool,
}

/// Passes with so many jobs that a crash in one says little without the operations.
const BROAD_PASSES: [&str; 3] = ["Instruction Selection", "InstructionSelect", "Legalizer"];

impl Cause {
    /// The cause of wrong code.
    pub(crate) fn of_code(
        setup: &Setup,
        blame: &Blame,
        reduced: &Function,
        kind: Mismatch,
    ) -> Cause {
        Cause {
            pass: blame.key(),
            operations: &operations::essential(reduced) | &premises(setup, reduced),
            kind: Some(kind),
            needs_denormal: false,
        }
    }

    /// The cause of a compiler's failure with this message.
    pub(crate) fn of_message(message: &str, reduced: &Function) -> Cause {
        let pass = error_signature(message);
        let is_vague = BROAD_PASSES.iter().any(|name| pass.contains(name));
        // SelectionDAG's opcodes do not name their types.
        let operations = if pass.contains("Cannot select") {
            let types = reduced.operands().map(|it| reduced.operand_type(it));
            let types = types.filter(Type::is_float);
            types.map(|ty| ty.scalar().to_string()).collect()
        } else if is_vague {
            // Earlier operations mostly just compute the operands of the last one.
            let last = reduced.instructions().filter(|it| !only_moves(it)).last();
            last.map(|it| family(it).to_owned()).into_iter().collect()
        } else {
            BTreeSet::new()
        };
        Cause {
            pass,
            operations,
            kind: None,
            needs_denormal: false,
        }
    }

    /// Whether an unreduced failure has the operations and the mismatch of this cause. This is a
    /// heuristic for choosing what to reduce: the failure may still have another cause.
    pub fn may_explain(&self, setup: &Setup, failure: &Failure) -> bool {
        let kind = match &failure.symptom {
            Symptom::Error(message) => return self.pass == error_signature(message),
            Symptom::Wrong(replay) => mismatch(replay),
        };
        let present =
            &operations::possible(&failure.function) | &premises(setup, &failure.function);
        let is_alike = match self.needs_denormal {
            true => denormal_modes(&failure.function).next().is_some(),
            false => self.kind == Some(kind),
        };
        is_alike && self.operations.is_subset(&present)
    }
}

/// What `opt` may have reasoned from, beside the operations. One operation has many folds, and
/// these tell them apart.
fn premises(setup: &Setup, function: &Function) -> BTreeSet<String> {
    if !setup.is_opt() {
        return BTreeSet::new();
    }
    let constants = function.operands().filter_map(Operand::as_constant);
    let mut lanes = constants.flat_map(Constant::leaves);
    let premises = [
        ("undef", lanes.any(|it| matches!(it, Constant::Undef(_)))),
        ("a denormal mode", denormal_modes(function).next().is_some()),
    ];
    let held = premises.into_iter().filter(|(_, holds)| *holds);
    held.map(|(name, _)| name.to_owned()).collect()
}

/// How a cause of this kind starts.
pub(crate) fn words_for(kind: Option<Mismatch>) -> &'static str {
    match kind {
        Some(Mismatch::ZeroSign) => "wrong sign of zero",
        Some(Mismatch::Nan) => "wrong handling of NaN",
        Some(Mismatch::Rounding) => "wrong rounding",
        Some(Mismatch::Value) => "wrong value",
        Some(Mismatch::Memory) => "wrong store",
        None => "failure",
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = words_for(self.kind);
        let operations = Vec::from_iter(self.operations.iter().map(String::as_str)).join(", ");
        let from = if operations.is_empty() { "" } else { " from " };
        let input = if self.needs_denormal {
            " on a denormal"
        } else {
            ""
        };
        write!(f, "{kind}{from}{operations}{input} ({})", self.pass)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(signature: &str, body: &str) -> Function {
        let text = format!("define {signature} {{\n{}\n}}", body.replace("; ", "\n"));
        let module = negzero_ir::parse_module(&text).unwrap();
        module.functions[0].function.clone().unwrap()
    }

    #[test]
    fn a_failure_to_select_is_known_by_its_opcode_and_not_by_its_operands() {
        let cause = |node: &str| {
            let message = format!("LLVM ERROR: Cannot select: t9: bf16 = {node}");
            Cause::of_message(&message, &function("bfloat @f(bfloat %a)", "ret bfloat %a"))
        };
        assert_eq!(
            cause("fmaxnum_ieee nnan t2, ConstantFP:bf16<APFloat(17152)>"),
            cause("fmaxnum_ieee t2, t4")
        );
        assert_ne!(cause("fmaxnum_ieee t2, t4"), cause("fp_to_sint t2"));
    }
}
