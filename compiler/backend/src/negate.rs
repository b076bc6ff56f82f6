//! Moves an `fneg` that would cost an instruction into the operation that feeds it.
//!
//! An operation is flipped by computing its negation and giving *all* its users an `fneg` of
//! that. Computing both signs instead would be wrong: two NaN results need not be opposite.

use negzero_ir::{Denormal, FastMath, Intrinsic};
use negzero_isa::Feature;

use crate::context::Context;
use crate::graph::{
    Effect, F16, FABS, FADD, FDIV, FMUL, FPEXT, FPTRUNC, Graph, Id, Node, Op, Sign, Ty,
};
use crate::{Fault, Refusal, constants};

pub(crate) fn run(context: &Context, old: &Graph) -> Result<Graph, Refusal> {
    let negator = Negator {
        context,
        old,
        uses: old.use_counts(),
    };
    let flips = negator.choose();
    old.rewrite(|new, site| {
        let mut node = site.node;
        let flip = flips[site.id.index()];
        if let Some((op, operands)) = negator.negation(old[site.id]).filter(|_| flip) {
            node.op = op;
            operands
                .iter()
                .for_each(|&i| node.arg[i] = new.neg(node.arg[i]));
        }
        let shared = negator.hoist_abs(new, node);
        let result = shared.unwrap_or_else(|| new.add(node));
        Ok(if flip { new.neg(result) } else { result })
    })
}

/// Which signs of a value are needed by users that have no source modifiers: plain, negated.
type Demand = [bool; 2];

struct Negator<'a> {
    context: &'a Context<'a>,
    old: &'a Graph,
    uses: Vec<u32>,
}

impl Negator<'_> {
    /// Decides, users first, which nodes to flip.
    fn choose(&self) -> Vec<bool> {
        let old = self.old;
        let mut demands = vec![Demand::default(); old.len()];
        let mut flips = vec![false; old.len()];
        for id in old.effects.iter().flat_map(Effect::uses) {
            demands[id.index()][0] = true;
        }
        for id in old.ids().rev().filter(|id| self.uses[id.index()] > 0) {
            let (node, [plain, negated]) = (old[id], demands[id.index()]);
            if node.op == Op::FNeg {
                let inner = &mut demands[node.arg[0].index()];
                *inner = [inner[0] || negated, inner[1] || plain];
                continue;
            }
            let free = self.takes_modifiers(node);
            let flip = self.negation(node).is_some_and(|(_, operands)| {
                let cost = |flip: bool| {
                    let paid = operands.iter().filter(|_| !free);
                    let inner: u32 = paid.map(|&i| self.cost(node.arg[i], flip)).sum();
                    inner + u32::from(if flip { plain } else { negated })
                };
                cost(true) < cost(false)
            });
            flips[id.index()] = flip;
            for arg in node.args().iter().filter(|_| !free) {
                demands[arg.index()][usize::from(flip)] = true;
            }
        }
        flips
    }

    /// The instructions needed to put a value, or its negation, where modifiers cannot.
    fn cost(&self, id: Id, negate: bool) -> u32 {
        let (base, sign) = self.old.strip_sign(id);
        let (node, neg) = (self.old[base], sign.neg ^ negate);
        if let Op::Const(bits) = node.op {
            let bits = bits ^ if neg { node.ty.sign_bit() } else { 0 };
            // A narrow constant is selected as 32 bits: -0 and ±1/2π are literals then.
            let inline = constants::is_inline(self.context.target, Ty::Int(32), bits);
            return u32::from(!inline && !self.context.has(Feature::Vop3Literal));
        }
        let absorbs = self.uses[base.index()] == 1 && self.negation(node).is_some();
        u32::from(sign.abs || neg && !absorbs)
    }

    fn takes_modifiers(&self, node: Node) -> bool {
        let promotes_half = !self.context.has(Feature::Insts16);
        match node.op {
            Op::Select if node.ty == F16 && promotes_half => true,
            Op::Select => node.ty.bits() > 16 || self.context.has(Feature::RealTrue16),
            // Often no instruction at all, since the caller rounds.
            FPTRUNC => !(node.ty == F16 && promotes_half),
            Op::Cast(negzero_ir::CastOp::Bitcast) | Op::Freeze => false,
            Op::Call(
                Intrinsic::Copysign | Intrinsic::ArithmeticFence | Intrinsic::ReadFirstLane,
            ) => false,
            _ => true,
        }
    }

    /// The operation that gives a node's negation, and which operands it takes negated.
    fn negation(&self, node: Node) -> Option<(Op, &'static [usize])> {
        use Intrinsic::*;
        let context = self.context;
        node.ty.float()?;
        // Flushing to +0 is not symmetric.
        if context.treats_denormals(Denormal::PositiveZero) {
            return None;
        }
        // x + -x is +0 whatever the sign of x.
        let any_zero =
            node.flags.contains(FastMath::NSZ) || context.injects(Fault::NegAddWithoutNsz);
        let swapped = |intrinsic, operands| Some((Op::Call(intrinsic), operands));
        match node.op {
            FADD if any_zero => Some((node.op, &[0, 1])),
            Op::Call(Fma) if context.injects(Fault::NegFmaSkipsAddend) => Some((node.op, &[1])),
            Op::Call(Fma) if any_zero => Some((node.op, &[1, 2])),
            FMUL if self.old[node.arg[0]].op == Op::FNeg => Some((node.op, &[0])),
            FMUL if self.old.constant_of(node.arg[0]).is_some() => Some((node.op, &[0])),
            FMUL => Some((node.op, &[1])),
            Op::Call(MinNum) if context.injects(Fault::NegKeepsMin) => swapped(MinNum, &[0, 1][..]),
            Op::Call(MinNum) => swapped(MaxNum, &[0, 1]),
            Op::Call(MaxNum) => swapped(MinNum, &[0, 1]),
            Op::Call(MinimumNum) => swapped(MaximumNum, &[0, 1]),
            Op::Call(MaximumNum) => swapped(MinimumNum, &[0, 1]),
            Op::Call(Minimum) => swapped(Maximum, &[0, 1]),
            Op::Call(Maximum) => swapped(Minimum, &[0, 1]),
            Op::Call(Floor) if context.injects(Fault::NegKeepsFloor) => swapped(Floor, &[0]),
            Op::Call(Floor) => swapped(Ceil, &[0]),
            Op::Call(Ceil) => swapped(Floor, &[0]),
            // With a NaN operand a median is a minimum, which is not symmetric.
            Op::Call(AmdFmed3) if context.injects(Fault::NegIntoMedian) => {
                swapped(AmdFmed3, &[0, 1, 2])
            }
            // Where half is held as f32, extending it is no instruction that could negate.
            FPEXT if self.old[node.arg[0]].ty == F16 && !context.has(Feature::Insts16) => None,
            // Before gfx9 the sine of any large argument is +0.
            Op::Call(AmdSin)
                if context.has(Feature::TrigReducedRange)
                    && self.old[node.arg[0]].op != Op::Call(AmdFract) =>
            {
                None
            }
            FDIV | FPEXT | FPTRUNC => Some((node.op, &[0])),
            Op::Call(Trunc | Rint | Canonicalize | Ldexp | AmdRcp | AmdSin) => {
                Some((node.op, &[0]))
            }
            Op::Select => Some((node.op, &[1, 2])),
            _ => None,
        }
    }

    /// `c ? |a| : |b|` is `|c ? a : b|`, which the select's user may get for nothing.
    fn hoist_abs(&self, new: &mut Graph, node: Node) -> Option<Id> {
        if node.op != Op::Select || self.takes_modifiers(node) {
            return None;
        }
        let [condition, a, b] = node.arg;
        let split = |id: Id| match new.constant_of(id) {
            Some(bits) => {
                let neg = bits & node.ty.sign_bit() != 0;
                (id, Sign { neg, abs: true })
            }
            None => new.strip_sign(id),
        };
        let ((a_base, sign), (b_base, b_sign)) = (split(a), split(b));
        let gains = [a, b]
            .iter()
            .any(|&arm| matches!(new[arm].op, FABS | Op::FNeg));
        (gains && sign.abs && sign == b_sign).then(|| {
            let chosen = new.select(condition, a_base, b_base);
            new.signed(chosen, sign)
        })
    }
}
