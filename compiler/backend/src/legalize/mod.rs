//! Rewrites each operation in terms of those that the target has instructions for.

mod convert;
mod flush;
mod functions;
mod sixteen;

use negzero_ir::{BinaryOp, CastOp, FloatKind, IntPredicate, Intrinsic};
use negzero_isa::{Feature, Generation};

use crate::Refusal;
use crate::context::Context;
use crate::graph::{F16, F32, F64, FADD, FDIV, FMUL, Graph, I1, I32, Id, Node, Op, Ty};

pub(crate) fn run(context: &Context, old: &Graph) -> Result<Graph, Refusal> {
    let attempt = |keeps_denormals: bool| {
        let mut needs_denormals = false;
        let graph = old.rewrite(|graph, site| {
            graph.keeps_denormals = keeps_denormals;
            let mut legalizer = Legalizer {
                context,
                graph,
                needs_denormals: &mut needs_denormals,
            };
            let node = legalizer.with_flushed_operands(site.node);
            legalizer.node(node)
        })?;
        Ok((graph, needs_denormals))
    };
    // When one step needs denormals, MODE keeps them for the whole body, and code flushes operands.
    match attempt(false)? {
        (graph, false) => Ok(graph),
        _ => Ok(attempt(true)?.0),
    }
}

struct Legalizer<'a> {
    context: &'a Context<'a>,
    graph: &'a mut Graph,
    /// Set when an expansion would be wrong with the flushing that the function starts with.
    needs_denormals: &'a mut bool,
}

fn unsupported(name: impl std::fmt::Display, ty: Ty) -> Refusal {
    Refusal::new(format!("{name} on {}", ty.to_ir()))
}

impl Legalizer<'_> {
    fn ty(&self, id: Id) -> Ty {
        self.graph[id].ty
    }

    fn require_denormals(&mut self, kind: FloatKind) {
        *self.needs_denormals |= self.context.may_flush(kind);
    }

    /// Legalizes a call whose result has the type of its first argument.
    fn call(&mut self, intrinsic: Intrinsic, args: &[Id]) -> Result<Id, Refusal> {
        self.node(Node::new(Op::Call(intrinsic), self.ty(args[0]), args))
    }

    fn node(&mut self, node: Node) -> Result<Id, Refusal> {
        use CastOp::*;
        let ([a, b, _], ty) = (node.arg, node.ty);
        Ok(match node.op {
            Op::Cast(FpExt) => self.extend(a, ty),
            Op::Cast(FpTrunc) => self.narrow(a, ty),
            Op::Cast(op @ (SiToFp | UiToFp)) => self.int_to_float(a, ty, op == SiToFp),
            Op::Cast(op @ (FpToSi | FpToUi)) => self.float_to_int(a, ty, op == FpToSi)?,
            Op::Cast(AddrSpaceCast) => return Err(Refusal::new("the instruction addrspacecast")),
            Op::Binary(BinaryOp::FRem) => return Err(Refusal::new("the instruction frem")),
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) if ty == I1 => {
                self.graph.binary(BinaryOp::Xor, a, b)
            }
            Op::Binary(BinaryOp::Mul) if ty == I1 => self.graph.binary(BinaryOp::And, a, b),
            // Any shift of one bit but by 0 is poison.
            Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) if ty == I1 => a,
            Op::FCmp(_) if !self.context.is_native(self.ty(a)) => {
                let args = [a, b].map(|x| self.promote(x));
                self.graph.op(node.op, I1, &args)
            }
            FDIV => self.divide(node)?,
            FADD | FMUL if !self.context.is_native(ty) => self.in_f32(node)?,
            Op::Fraction | Op::Exponent => self.frexp(node),
            Op::Call(intrinsic) => self.intrinsic(intrinsic, node)?,
            _ => self.graph.add(node),
        })
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, node: Node) -> Result<Id, Refusal> {
        use Intrinsic::*;
        let ([a, b, c], ty) = (node.arg, node.ty);
        let context = self.context;
        let native = context.is_native(ty);
        Ok(match intrinsic {
            Fabs | Copysign | ArithmeticFence | ReadFirstLane | WorkitemIdX | WorkitemIdY
            | WorkitemIdZ | WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ | ImplicitArgPtr
            | DispatchPtr => self.graph.add(node),
            SMin | SMax | UMin | UMax if ty == I32 => self.graph.add(node),
            SMin => self.pick(IntPredicate::Slt, a, b),
            SMax => self.pick(IntPredicate::Sgt, a, b),
            UMin => self.pick(IntPredicate::Ult, a, b),
            UMax => self.pick(IntPredicate::Ugt, a, b),
            Abs => {
                let zero = self.graph.constant(ty, 0);
                let negated = self.node(Node::new(Op::Binary(BinaryOp::Sub), ty, &[zero, a]))?;
                self.call(SMax, &[a, negated])?
            }
            FpToSiSat | FpToUiSat => self.saturate(a, ty, intrinsic == FpToSiSat)?,
            LRound | LlRound | LRint | LlRint => {
                let ties_away = matches!(intrinsic, LRound | LlRound);
                let whole = self.call(if ties_away { Round } else { Rint }, &[a])?;
                // Out of range the result is unspecified, but not poison.
                self.saturate(whole, ty, true)?
            }
            IsFpClass => self.class(a, self.graph.constant_of(b).unwrap_or(0)),
            Canonicalize => self.canonicalize(a)?,
            FMulAdd if native => self
                .graph
                .add(Node::new(Op::Call(Fma), ty, node.args()).with_flags(node.flags)),
            FMulAdd => {
                let product = self.in_f32(Node::new(FMUL, ty, &[a, b]))?;
                let flags = node.flags & negzero_ir::FastMath::NSZ;
                let sum = Node::new(FADD, ty, &[product, c]).with_flags(flags);
                let sum = self.with_flushed_operands(sum);
                self.in_f32(sum)?
            }
            Fma if !native => self.wide_fma(node),
            Sin | Cos if ty == F64 => return Err(unsupported(intrinsic.name(), ty)),
            Ldexp if ty == F16 => self.in_f32(node)?,
            Ldexp | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | Floor
            | Ceil | Trunc | Rint | Round | Sqrt | Sin | Cos | Exp2 | Log2
                if !native =>
            {
                self.in_f32(node)?
            }
            Ldexp => {
                let exponent = self.exponent_operand(b)?;
                self.graph.call(Ldexp, &[a, exponent])
            }
            Minimum | Maximum | MinimumNum | MaximumNum => self.ordered_min_max(intrinsic, node),
            Floor | Ceil | Trunc | Rint if ty == F64 && !context.has(Feature::RoundF64) => {
                self.round_by_adding(intrinsic, a)
            }
            Round => self.round(a)?,
            Sin | Cos => self.sine(intrinsic, a),
            Sqrt => self.square_root(a),
            Exp | Exp10 | Log | Log10 if ty.bits() == 16 => self.other_base(intrinsic, a),
            Exp2 | Log2 if ty != F64 => self.exp2_or_log2(intrinsic, a),
            Fma | MinNum | MaxNum | Floor | Ceil | Trunc | Rint => self.graph.add(node),
            AmdClass if context.is_native(self.ty(a)) => self.graph.add(node),
            AmdFract | AmdRcp | AmdRsq | AmdSqrt | AmdFrexpMant if native => self.graph.add(node),
            AmdSin | AmdCos | AmdExp2 | AmdLog if native && ty != F64 => self.graph.add(node),
            AmdLdexp if native && ty != F16 => self.graph.add(node),
            AmdFmulLegacy => self.graph.add(node),
            AmdFmed3 if ty == F32 || ty == F16 && context.generation() >= Generation::Gfx9 => {
                self.graph.add(node)
            }
            _ => return Err(unsupported(intrinsic.name(), ty)),
        })
    }

    /// The integer that wins a comparison.
    fn pick(&mut self, predicate: IntPredicate, a: Id, b: Id) -> Id {
        let wins = self.graph.op(Op::ICmp(predicate), I1, &[a, b]);
        self.graph.select(wins, a, b)
    }

    /// The exponent of `ldexp` as the 32 bits that the instruction reads.
    fn exponent_operand(&mut self, mut exponent: Id) -> Result<Id, Refusal> {
        let ty = self.ty(exponent);
        if ty.bits() > 32 {
            for (intrinsic, bound) in [(Intrinsic::SMin, i32::MAX), (Intrinsic::SMax, i32::MIN)] {
                let bound = self.graph.constant(ty, i64::from(bound) as u64);
                exponent = self.call(intrinsic, &[exponent, bound])?;
            }
        }
        Ok(self.graph.resize(exponent, I32, true))
    }
}
