//! Flushes denormal operands in code, where the function asks for it and MODE will not do it.

use negzero_ir::{BinaryOp, Denormal, FloatKind, FpClass, IntPredicate, Intrinsic};

use super::Legalizer;
use crate::graph::{I32, Id, Node, Op};

/// Whether the operation has to read a denormal as zero. Moves, conversions and the minimum and
/// maximum may pass one on, and the other `llvm.amdgcn` intrinsics do as their instructions do.
fn must_flush(op: Op) -> bool {
    use BinaryOp::{FAdd, FDiv, FMul, FSub};
    use Intrinsic::*;
    matches!(
        op,
        Op::Binary(FAdd | FSub | FMul | FDiv)
            | Op::FCmp(_)
            | Op::Fraction
            | Op::Exponent
            | Op::Call(Fma | FMulAdd | Ldexp | Sqrt | Floor | Ceil | AmdFract)
            | Op::Call(Sin | Cos | Exp | Exp2 | Exp10 | Log | Log2 | Log10)
    )
}

impl Legalizer<'_> {
    pub(super) fn with_flushed_operands(&mut self, mut node: Node) -> Node {
        if !must_flush(node.op) {
            return node;
        }
        for operand in node.args_mut() {
            let ty = self.ty(*operand);
            let Some(kind) = ty.float() else { continue };
            let mode_decides = self.context.is_native(ty) && !self.graph.keeps_denormals;
            match self.context.denormal_mode(kind).input {
                Denormal::Ieee => {}
                Denormal::PreserveSign | Denormal::Dynamic if mode_decides => {}
                treatment => *operand = self.zero_if_denormal(*operand, treatment, *operand),
            }
        }
        node
    }

    /// The zero that `treatment` makes of `x` if `x` is denormal, and else `otherwise`.
    pub(super) fn zero_if_denormal(&mut self, x: Id, treatment: Denormal, otherwise: Id) -> Id {
        let mut zero = self.graph.constant(self.ty(x), 0);
        if treatment != Denormal::PositiveZero {
            zero = self.graph.call(Intrinsic::Copysign, &[zero, x]);
        }
        let mut denormal = self.class(x, (FpClass::PSUB | FpClass::NSUB).bits().into());
        if treatment == Denormal::Dynamic {
            let keeps_inputs = match self.ty(x).float() {
                Some(FloatKind::Single | FloatKind::BFloat) => 0b0001,
                _ => 0b0100,
            };
            let mode = self.graph.op(Op::EntryMode, I32, &[]);
            let kept = self.graph.with_int(BinaryOp::And, mode, keeps_inputs);
            let flushes = self.graph.compare_int(IntPredicate::Eq, kept, 0);
            denormal = self.graph.binary(BinaryOp::And, denormal, flushes);
        }
        self.graph.select(denormal, zero, otherwise)
    }
}
