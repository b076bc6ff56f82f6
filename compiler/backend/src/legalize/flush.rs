//! Flushes denormal operands in code, where the function asks for it and MODE will not do it.

use negzero_ir::{BinaryOp, Denormal, FpClass, Intrinsic};

use super::{Legalizer, unsupported};
use crate::Refusal;
use crate::graph::{Id, Node, Op};

/// Whether the operation has to read a denormal as zero. Moves, conversions and the minimum and
/// maximum may pass one on, and the `llvm.amdgcn` intrinsics do as their instructions do.
fn must_flush(op: Op) -> bool {
    use BinaryOp::{FAdd, FDiv, FMul, FSub};
    use Intrinsic::*;
    matches!(
        op,
        Op::Binary(FAdd | FSub | FMul | FDiv)
            | Op::FCmp(_)
            | Op::Fraction
            | Op::Exponent
            | Op::Call(Fma | FMulAdd | Ldexp | Sqrt | Floor | Ceil)
            | Op::Call(Sin | Cos | Exp | Exp2 | Exp10 | Log | Log2 | Log10)
    )
}

impl Legalizer<'_> {
    pub(super) fn with_flushed_operands(&mut self, mut node: Node) -> Result<Node, Refusal> {
        if !must_flush(node.op) {
            return Ok(node);
        }
        for operand in node.args_mut() {
            let ty = self.ty(*operand);
            let Some(kind) = ty.float() else { continue };
            let mode_decides = self.context.is_native(ty) && !self.graph.keeps_denormals;
            match self.context.denormal_mode(kind).input {
                Denormal::Ieee => {}
                Denormal::PreserveSign | Denormal::Dynamic if mode_decides => {}
                Denormal::Dynamic => {
                    return Err(unsupported("dynamic flushing that MODE cannot do", ty));
                }
                treatment => *operand = self.zero_if_denormal(*operand, treatment, *operand),
            }
        }
        Ok(node)
    }

    /// The zero that `treatment` makes of `x` if `x` is denormal, and else `otherwise`.
    pub(super) fn zero_if_denormal(&mut self, x: Id, treatment: Denormal, otherwise: Id) -> Id {
        let mut zero = self.graph.constant(self.ty(x), 0);
        if treatment == Denormal::PreserveSign {
            zero = self.graph.call(Intrinsic::Copysign, &[zero, x]);
        }
        let denormal = self.class(x, (FpClass::PSUB | FpClass::NSUB).bits().into());
        self.graph.select(denormal, zero, otherwise)
    }
}
