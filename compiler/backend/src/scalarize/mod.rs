//! The first pass: splits vectors and structs into scalars, and turns branches into selects.

mod instructions;

use negzero_ir::{
    BinaryOp, BlockId, Constant, FastMath, Function, IntPredicate, Operand, Terminator, Type,
};

use crate::Refusal;
use crate::graph::{Effect, EffectKind, Graph, I1, Id, Op, Ty};

/// The most scalars in one value.
const MAX_LEAVES: usize = 256;
/// The most scalar operations in one function.
const MAX_NODES: usize = 200_000;

pub(crate) fn run(function: &Function) -> Result<Graph, Refusal> {
    let mut scalarizer = Scalarizer {
        function,
        function_flags: function
            .attrs
            .fast_math_in(Some(negzero_isa::convention::NEWEST_RELEASE)),
        graph: Graph::default(),
        values: vec![None; function.values.len()],
        edges: vec![Vec::new(); function.blocks.len()],
        returns: Vec::new(),
        guard: None,
    };
    scalarizer.params().map_err(|e| e.at(function.line))?;
    let order = block_order(function)?;
    for (&block, always_runs) in order.iter().zip(unavoidable(function, &order)) {
        scalarizer.block(block, always_runs)?;
    }
    scalarizer.finish()
}

/// The reachable blocks, each after its predecessors.
fn block_order(function: &Function) -> Result<Vec<BlockId>, Refusal> {
    #[derive(Clone, Copy)]
    enum State {
        New,
        Open,
        Closed,
    }
    let mut states = vec![State::New; function.blocks.len()];
    let (mut order, mut stack) = (Vec::new(), vec![(BlockId(0), false)]);
    while let Some((id, leaving)) = stack.pop() {
        let block = function.blocks.get(id.index()).ok_or_else(malformed)?;
        match states[id.index()] {
            _ if leaving => {
                states[id.index()] = State::Closed;
                order.push(id);
            }
            State::New => {
                states[id.index()] = State::Open;
                stack.push((id, true));
                stack.extend(block.terminator.successors().iter().map(|&s| (s, false)));
            }
            State::Open => return Err(Refusal::new("a loop").at(block.terminator_line)),
            State::Closed => {}
        }
    }
    order.reverse();
    Ok(order)
}

/// For each block of `order`, whether every path passes through it: no edge leaps over it.
fn unavoidable(function: &Function, order: &[BlockId]) -> Vec<bool> {
    let mut positions = vec![0; function.blocks.len()];
    for (position, block) in order.iter().enumerate() {
        positions[block.index()] = position;
    }
    let mut furthest = 0;
    let visit = |(position, block): (usize, &BlockId)| {
        let always_runs = furthest <= position;
        let successors = function.blocks[block.index()].terminator.successors();
        let reach = successors.iter().map(|s| positions[s.index()]).max();
        furthest = furthest.max(reach.unwrap_or(usize::MAX));
        always_runs
    };
    order.iter().enumerate().map(visit).collect()
}

fn malformed() -> Refusal {
    Refusal::new("ill-formed IR")
}

fn scalar_type(ty: &Type) -> Result<Ty, Refusal> {
    Ty::from_ir(ty).ok_or_else(|| Refusal::new(format!("the type {ty}")))
}

fn leaf_types(ty: &Type) -> Result<Vec<Ty>, Refusal> {
    if ty.leaf_count() > MAX_LEAVES {
        let what = format!("a value of more than {MAX_LEAVES} scalars");
        return Err(Refusal::new(what));
    }
    ty.leaves().iter().map(scalar_type).collect()
}

struct Scalarizer<'a> {
    function: &'a Function,
    function_flags: FastMath,
    graph: Graph,
    /// The leaves of each value that has been defined.
    values: Vec<Option<Vec<Id>>>,
    /// For each block, its predecessors and the condition under which each leads to it.
    edges: Vec<Vec<(BlockId, Id)>>,
    /// The condition and the leaves of each `ret`.
    returns: Vec<(Id, Vec<Id>)>,
    /// The condition under which the current block runs.
    guard: Option<Id>,
}

impl Scalarizer<'_> {
    fn params(&mut self) -> Result<(), Refusal> {
        leaf_types(&self.function.return_type)?;
        for (param, definition) in self.function.params.iter().enumerate() {
            if definition.attrs.byval.is_some() {
                return Err(Refusal::new("a byval parameter"));
            }
            let ty = self.function.value_type(definition.value);
            let leaves = self.sources(ty, |leaf| Op::Param { param, leaf })?;
            self.values[definition.value.index()] = Some(leaves);
        }
        Ok(())
    }

    /// One node without operands for each leaf of a type.
    fn sources(&mut self, ty: &Type, op: impl Fn(usize) -> Op) -> Result<Vec<Id>, Refusal> {
        let types = leaf_types(ty)?.into_iter().enumerate();
        let node = |(leaf, ty)| self.graph.op(op(leaf), ty, &[]);
        Ok(types.map(node).collect())
    }

    fn leaves(&mut self, operand: &Operand) -> Result<Vec<Id>, Refusal> {
        match operand {
            Operand::Value(id) => self.values[id.index()].clone().ok_or_else(malformed),
            Operand::Constant(constant) => {
                let types = leaf_types(&constant.ty())?;
                let node = |(leaf, ty): (&Constant, Ty)| match (leaf.bits(), ty) {
                    (None, Ty::Ptr(_)) => self.graph.op(Op::Poison, ty, &[]),
                    (bits, _) => self.graph.constant(ty, bits.unwrap_or(0)),
                };
                Ok(constant.leaves().iter().zip(types).map(node).collect())
            }
        }
    }

    fn scalar(&mut self, operand: &Operand) -> Result<Id, Refusal> {
        match self.leaves(operand)?[..] {
            [id] => Ok(id),
            _ => Err(malformed()),
        }
    }

    fn block(&mut self, id: BlockId, always_runs: bool) -> Result<(), Refusal> {
        let conditions = self.edges[id.index()].iter().map(|edge| edge.1);
        self.guard = match always_runs {
            true => None,
            false => conditions.reduce(|a, b| self.graph.binary(BinaryOp::Or, a, b)),
        };
        let block = &self.function.blocks[id.index()];
        for instruction in &block.instructions {
            let leaves = self.instruction(instruction, id);
            let leaves = leaves.map_err(|refusal| refusal.at(instruction.line))?;
            if leaves.len() != self.function.result_type(instruction).leaf_count() {
                return Err(malformed().at(instruction.line));
            }
            if self.graph.len() > MAX_NODES {
                let what = format!("a function of more than {MAX_NODES} scalar operations");
                return Err(Refusal::new(what));
            }
            if let Some(result) = instruction.result {
                self.values[result.index()] = Some(leaves);
            }
        }
        self.terminator(&block.terminator, id)
            .map_err(|refusal| refusal.at(block.terminator_line))
    }

    fn terminator(&mut self, terminator: &Terminator, from: BlockId) -> Result<(), Refusal> {
        let mut remaining = self.guard.unwrap_or_else(|| self.graph.constant(I1, 1));
        let (tests, otherwise) = match terminator {
            Terminator::Unreachable => return Ok(()),
            Terminator::Ret(value) => {
                let leaves = value.as_ref().map(|value| self.leaves(value)).transpose()?;
                self.returns.push((remaining, leaves.unwrap_or_default()));
                return Ok(());
            }
            Terminator::Br(target) => (vec![], target),
            Terminator::CondBr {
                condition,
                if_true,
                if_false,
            } => (vec![(self.scalar(condition)?, *if_true)], if_false),
            Terminator::Switch {
                value,
                default,
                cases,
            } => {
                let value = self.scalar(value)?;
                let test = |&(case, target): &(u64, BlockId)| {
                    let equal = self.graph.compare_int(IntPredicate::Eq, value, case);
                    (equal, target)
                };
                (cases.iter().map(test).collect(), default)
            }
        };
        // `select`, not `and`: a condition may be poison in a block that does not run.
        let never = self.graph.constant(I1, 0);
        for (holds, target) in tests {
            let taken = self.graph.select(remaining, holds, never);
            self.edges[target.index()].push((from, taken));
            let fails = self.graph.with_int(BinaryOp::Xor, holds, 1);
            remaining = self.graph.select(remaining, fails, never);
        }
        self.edges[otherwise.index()].push((from, remaining));
        Ok(())
    }

    /// The leaves of the alternative whose condition holds.
    fn merge(&mut self, mut alternatives: Vec<(Id, Vec<Id>)>) -> Result<Vec<Id>, Refusal> {
        let (_, mut merged) = alternatives.pop().ok_or_else(malformed)?;
        for (condition, leaves) in alternatives {
            for (result, leaf) in merged.iter_mut().zip(leaves) {
                *result = self.graph.select(condition, leaf, *result);
            }
        }
        Ok(merged)
    }

    fn finish(mut self) -> Result<Graph, Refusal> {
        let returns = std::mem::take(&mut self.returns);
        let operands = match returns.is_empty() {
            true => self.sources(&self.function.return_type, |_| Op::Const(0))?,
            false => self.merge(returns)?,
        };
        if operands.len() != self.function.return_type.leaf_count() {
            return Err(malformed());
        }
        self.graph.effects.push(Effect {
            kind: EffectKind::Return,
            operands,
            guard: None,
        });
        Ok(self.graph)
    }
}
