//! Does two f16 operations with one packed instruction where their results end up side by side.

use negzero_ir::{CastOp, Intrinsic, Type};
use negzero_isa::Feature;

use super::{Selector, Value, not_legal};
use crate::context::Context;
use crate::graph::{EffectKind, F16, FADD, FMUL, Graph, Id, Node, Op};
use crate::machine::opcode::{Form, Opcode};
use crate::machine::{Place, Source};
use crate::{Fault, Refusal};

/// The other half of a node's packed instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partner {
    pub other: Id,
    other_is_high: bool,
}

fn packed_stem(context: &Context, node: Node) -> Option<&'static str> {
    use Intrinsic::*;
    let has_old_names = context.has(Feature::IeeeModeBit);
    match node.op {
        _ if node.ty != F16 => None,
        FADD => Some("v_pk_add"),
        FMUL | Op::Call(Canonicalize) => Some("v_pk_mul"),
        Op::Call(Fma) => Some("v_pk_fma"),
        Op::Call(MinNum | MinimumNum) if has_old_names => Some("v_pk_min"),
        Op::Call(MaxNum | MaximumNum) | Op::Clamp if has_old_names => Some("v_pk_max"),
        Op::Call(MinNum | MinimumNum) => Some("v_pk_min_num"),
        Op::Call(MaxNum | MaximumNum) | Op::Clamp => Some("v_pk_max_num"),
        Op::Call(Minimum) => Some("v_pk_minimum"),
        Op::Call(Maximum) => Some("v_pk_maximum"),
        _ => None,
    }
}

/// Pairs operations from the packed results backwards.
pub(super) fn pair_up(context: &Context, graph: &Graph) -> Vec<Option<Partner>> {
    let mut partners = vec![None; graph.len()];
    let mut candidates = if context.has(Feature::Packed) {
        neighbours(context, graph)
    } else {
        Vec::new()
    };
    if candidates.is_empty() {
        return partners;
    }
    let levels = levels(context, graph);
    let mut visited = vec![false; graph.len()];
    while let Some(pair) = candidates.pop() {
        let [low, high] = pair.map(|id| {
            let is_cast = graph[id].op == Op::Cast(CastOp::Bitcast);
            graph
                .strip_sign(if is_cast { graph[id].arg[0] } else { id })
                .0
        });
        let (a, b) = (graph[low], graph[high]);
        let alike = a.op == b.op && a.ty == F16 && b.ty == F16 && low != high;
        if !alike || visited[low.index()] || visited[high.index()] {
            continue;
        }
        (visited[low.index()], visited[high.index()]) = (true, true);
        if packed_stem(context, a).is_some() && levels[low.index()] == levels[high.index()] {
            for (id, other) in [(low, high), (high, low)] {
                let other_is_high = other == high;
                partners[id.index()] = Some(Partner {
                    other,
                    other_is_high,
                });
            }
            candidates.extend(a.args().iter().zip(b.args()).map(|(&x, &y)| [x, y]));
        } else if a.op == Op::Select {
            candidates.extend([1, 2].map(|arm| [a.arg[arm], b.arg[arm]]));
        }
    }
    partners
}

/// The pairs of values that must share a register.
fn neighbours(context: &Context, graph: &Graph) -> Vec<[Id; 2]> {
    fn walk(ty: &Type, leaves: &[Id], pairs: &mut Vec<[Id; 2]>) {
        if ty.is_vector() && ty.scalar().bits() == 16 {
            pairs.extend(leaves.chunks_exact(2).map(|pair| [pair[0], pair[1]]));
        } else if ty.is_aggregate() {
            let mut rest = leaves;
            for member in (0..ty.member_count()).filter_map(|index| ty.member(index)) {
                let (own, others) = rest.split_at(member.leaf_count());
                walk(member, own, pairs);
                rest = others;
            }
        }
    }
    let concats = graph
        .ids()
        .map(|id| graph[id])
        .filter(|node| node.op == Op::Concat);
    let mut pairs = concats.map(|node| [node.arg[0], node.arg[1]]).collect();
    for effect in &graph.effects {
        match &effect.kind {
            EffectKind::Return => walk(&context.function.return_type, &effect.operands, &mut pairs),
            EffectKind::Store(access) => walk(&access.ty, &effect.operands[1..], &mut pairs),
            _ => {}
        }
    }
    pairs
}

/// For each node, the last effect that it needs, and how many packable operations lead to it.
/// Nodes of one level cannot depend on each other, and need no effect to be moved.
fn levels(context: &Context, graph: &Graph) -> Vec<(Option<usize>, u32)> {
    let mut levels: Vec<(Option<usize>, u32)> = Vec::with_capacity(graph.len());
    for node in graph.ids().map(|id| graph[id]) {
        let inherited = node.args().iter().map(|arg| levels[arg.index()]);
        let (effect, depth) = inherited.fold((None, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        levels.push(match node.op {
            Op::Output { effect, .. } => (Some(effect), 0),
            _ => (
                effect,
                depth + u32::from(packed_stem(context, node).is_some()),
            ),
        });
    }
    levels
}

impl Selector<'_> {
    /// Selects a node and its partner, and gives the node's value.
    pub(super) fn packed(&mut self, id: Id, partner: Partner) -> Result<Value, Refusal> {
        let [low, high] = if partner.other_is_high {
            [id, partner.other]
        } else {
            [partner.other, id]
        };
        let (a, b) = (self.graph[low], self.graph[high]);
        let stem = packed_stem(self.context, a).ok_or_else(|| not_legal(a))?;
        let operands = a.args().iter().zip(b.args());
        let mut srcs: Vec<Source> = operands.map(|(&x, &y)| self.packed_source(x, y)).collect();
        match a.op {
            Op::Clamp => srcs.push(srcs[0]),
            Op::Call(Intrinsic::Canonicalize) => srcs.push(Source {
                select_high: true,
                ..Place::Const(0x3c00_3c00).into()
            }),
            _ => {}
        }
        let result = self.vector_with(Opcode::float(stem, Form::Packed, F16), &[], |inst| {
            inst.srcs = srcs;
            inst.clamp = a.op == Op::Clamp;
        });
        self.values[low.index()] = Some(Value::Low(result));
        self.values[high.index()] = Some(Value::High(result));
        Ok(self.value(id))
    }

    /// Packed instructions can negate either half and read it from either side, but have no `abs`.
    fn packed_source(&mut self, low: Id, high: Id) -> Source {
        let [(low, neg_low), (high, neg_high)] = [low, high].map(|id| match self.graph[id].op {
            Op::FNeg => (self.graph[id].arg[0], true),
            _ => (id, false),
        });
        let values = [low, high].map(|id| self.value(id));
        let place = values[0].first_word();
        let mut source = if place == values[1].first_word() && place.constant().is_none() {
            let [high, select_high] = values.map(|value| matches!(value, Value::High(_)));
            Source {
                high: high && !self.context.injects(Fault::PackedWrongHalf),
                select_high,
                ..place.into()
            }
        } else {
            Source {
                select_high: true,
                ..self.pack(low, high).into()
            }
        };
        source.sign.neg = neg_low;
        source.neg_high = neg_high && !self.context.injects(Fault::PackedDropsNegHi);
        source
    }
}
