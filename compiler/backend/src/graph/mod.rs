//! The form that the early passes work on: scalar values in one straight line, with the memory
//! accesses in a list beside them. Each operation means what its namesake in LLVM IR means.

mod build;
mod raise;

pub(crate) use raise::raise;

use negzero_ir::{
    BinaryOp, CastOp, Constant, FastMath, FloatKind, FloatPredicate, IntPredicate, Intrinsic, Type,
    pointer_bits,
};
use rustc_hash::FxHashMap;

use crate::Refusal;

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    Int(u32),
    Float(FloatKind),
    Ptr(u32),
}

pub(crate) const I1: Ty = Ty::Int(1);
pub(crate) const I16: Ty = Ty::Int(16);
pub(crate) const I32: Ty = Ty::Int(32);
pub(crate) const I64: Ty = Ty::Int(64);
pub(crate) const F16: Ty = Ty::Float(FloatKind::Half);
pub(crate) const BF16: Ty = Ty::Float(FloatKind::BFloat);
pub(crate) const F32: Ty = Ty::Float(FloatKind::Single);
pub(crate) const F64: Ty = Ty::Float(FloatKind::Double);

impl Ty {
    /// The type for a scalar of at most 64 bits.
    pub fn from_ir(ty: &Type) -> Option<Ty> {
        let scalar = match *ty {
            Type::Int(bits) => Ty::Int(bits),
            Type::Float(kind) => Ty::Float(kind),
            Type::Ptr(space) => Ty::Ptr(space),
            _ => return None,
        };
        (1..=64).contains(&scalar.bits()).then_some(scalar)
    }

    pub fn to_ir(self) -> Type {
        match self {
            Ty::Int(bits) => Type::Int(bits),
            Ty::Float(kind) => Type::Float(kind),
            Ty::Ptr(space) => Type::Ptr(space),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Ty::Int(bits) => bits,
            Ty::Float(kind) => kind.bits(),
            Ty::Ptr(space) => pointer_bits(space),
        }
    }

    pub fn float(self) -> Option<FloatKind> {
        match self {
            Ty::Float(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// A value of this type, as 64 bits.
    pub fn sign_extended(self, bits: u64) -> u64 {
        (bits ^ self.sign_bit()).wrapping_sub(self.sign_bit())
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> Option<u64> {
        Constant::float(self.float()?, value).bits()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Id(u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Const(u64),
    /// Only for pointers, since a volatile access through one is a source or a sink.
    Poison,
    Param {
        param: usize,
        leaf: usize,
    },
    /// A part of what a load or inline assembly gives.
    Output {
        effect: usize,
        leaf: usize,
    },
    Binary(BinaryOp),
    Cast(CastOp),
    Call(Intrinsic),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    FNeg,
    Select,
    Freeze,
    /// The bits of an integer from this offset up.
    Field(u32),
    /// Two integers side by side, the first one low.
    Concat,
    /// A pointer plus a number of bytes.
    PtrAdd,
    /// `minnum(maxnum(x, 0), 1)`
    Clamp,
    /// The two results of `llvm.frexp`.
    Fraction,
    Exponent,
    /// MODE's four denormal bits, as the function finds them. A set bit keeps denormals.
    EntryMode,
}

pub(crate) const FADD: Op = Op::Binary(BinaryOp::FAdd);
pub(crate) const FSUB: Op = Op::Binary(BinaryOp::FSub);
pub(crate) const FMUL: Op = Op::Binary(BinaryOp::FMul);
pub(crate) const FDIV: Op = Op::Binary(BinaryOp::FDiv);
pub(crate) const FABS: Op = Op::Call(Intrinsic::Fabs);
pub(crate) const FPEXT: Op = Op::Cast(CastOp::FpExt);
pub(crate) const FPTRUNC: Op = Op::Cast(CastOp::FpTrunc);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub ty: Ty,
    pub flags: FastMath,
    /// Those past the node's own number of operands mean nothing.
    pub arg: [Id; 3],
    arity: usize,
}

impl Node {
    pub fn new(op: Op, ty: Ty, args: &[Id]) -> Self {
        let mut arg = [Id::default(); 3];
        arg[..args.len()].copy_from_slice(args);
        Node {
            op,
            ty,
            flags: FastMath::empty(),
            arg,
            arity: args.len(),
        }
    }

    pub fn with_flags(self, flags: FastMath) -> Self {
        Node { flags, ..self }
    }

    pub fn args(&self) -> &[Id] {
        &self.arg[..self.arity]
    }

    pub fn args_mut(&mut self) -> &mut [Id] {
        &mut self.arg[..self.arity]
    }
}

/// The shape of a load or a store.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub ty: Type,
    pub align: u64,
    pub volatile: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum EffectKind {
    /// The operand is the pointer.
    Load(Access),
    /// The operands are the pointer, then the leaves of the value.
    Store(Access),
    /// The operands are the leaves of each input in turn.
    InlineAsm {
        template: String,
        constraints: String,
        inputs: Vec<Type>,
        output: Type,
    },
    /// The operands are the leaves of the result. It is always the last effect.
    Return,
}

/// Something that happens in program order.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    pub operands: Vec<Id>,
    /// The condition under which it happens, where it stood behind a branch.
    pub guard: Option<Id>,
}

impl Effect {
    pub fn uses(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.operands.iter().copied().chain(self.guard)
    }
}

/// An entry of [`Graph::schedule`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scheduled {
    Node(Id),
    Effect(usize),
}

/// Equal nodes are shared, and each node comes after its operands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<Node, Id>,
    pub effects: Vec<Effect>,
    /// The body runs with flushing switched off, whatever the function's attributes say.
    pub keeps_denormals: bool,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    fn intern(&mut self, node: Node) -> Id {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Id(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant_of(&self, id: Id) -> Option<u64> {
        match self[id].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether a node is this float constant, with this sign.
    pub fn is_float(&self, id: Id, value: f64) -> bool {
        self.constant_of(id)
            .is_some_and(|bits| self[id].ty.float_bits(value) == Some(bits))
    }

    /// The value beneath any `fneg` and `fabs`, and what they do to it.
    pub fn strip_sign(&self, mut id: Id) -> (Id, Sign) {
        let neg = self[id].op == Op::FNeg;
        if neg {
            id = self[id].arg[0];
        }
        let abs = self[id].op == FABS;
        if abs {
            id = self[id].arg[0];
        }
        (id, Sign { neg, abs })
    }

    /// How often effects and live nodes use each node. A dead node has 0.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.len()];
        for id in self.effects.iter().flat_map(Effect::uses) {
            counts[id.index()] += 1;
        }
        for id in self.ids().rev() {
            if counts[id.index()] > 0 {
                self[id].args().iter().for_each(|a| counts[a.index()] += 1);
            }
        }
        counts
    }

    /// The effects in order, each after the nodes it needs. Depth first, which keeps values
    /// short-lived. Partners come out side by side, after the operands of both.
    pub fn schedule(&self, partner: impl Fn(Id) -> Option<Id>) -> Vec<Scheduled> {
        let mut order = Vec::with_capacity(self.len());
        let mut seen = vec![false; self.len()];
        let mut stack: Vec<(Id, bool)> = Vec::new();
        for (index, effect) in self.effects.iter().enumerate() {
            stack.extend(effect.uses().rev().map(|id| (id, false)));
            while let Some((id, ready)) = stack.pop() {
                if ready {
                    order.push(Scheduled::Node(id));
                } else if !seen[id.index()] {
                    let group = || partner(id).into_iter().chain([id]);
                    group().for_each(|member| seen[member.index()] = true);
                    stack.extend(group().map(|member| (member, true)));
                    for member in group() {
                        let mut node = self[member];
                        if node.op == Op::Select {
                            // The condition goes last, since there are few registers for masks.
                            node.arg.rotate_left(1);
                        }
                        stack.extend(node.args().iter().rev().map(|&arg| (arg, false)));
                    }
                }
            }
            order.push(Scheduled::Effect(index));
        }
        order
    }

    /// A new graph in which `rewrite` has replaced each live node.
    pub fn rewrite(
        &self,
        mut rewrite: impl FnMut(&mut Graph, Site) -> Result<Id, Refusal>,
    ) -> Result<Graph, Refusal> {
        let uses = self.use_counts();
        let mut graph = Graph {
            keeps_denormals: self.keeps_denormals,
            ..Graph::default()
        };
        graph.known.reserve(self.len());
        let mut replacements = vec![Id::default(); self.len()];
        for id in self.ids().filter(|id| uses[id.index()] > 0) {
            let mut node = self[id];
            for arg in node.args_mut() {
                *arg = replacements[arg.index()];
            }
            let site = Site {
                id,
                node,
                replacements: &replacements,
            };
            replacements[id.index()] = rewrite(&mut graph, site)?;
        }
        graph.effects.clone_from(&self.effects);
        for effect in &mut graph.effects {
            for id in effect.operands.iter_mut().chain(&mut effect.guard) {
                *id = replacements[id.index()];
            }
        }
        Ok(graph)
    }
}

/// The node that [`Graph::rewrite`] is at.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    /// Its place in the old graph.
    pub id: Id,
    /// Itself, with operands in the new graph.
    pub node: Node,
    replacements: &'a [Id],
}

impl Site<'_> {
    /// What an earlier node of the old graph has become.
    pub fn replacement(&self, old: Id) -> Id {
        self.replacements[old.index()]
    }
}

/// A change to a sign bit. `abs` applies first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sign {
    pub neg: bool,
    pub abs: bool,
}

impl Sign {
    pub const NEG: Sign = Sign {
        neg: true,
        abs: false,
    };
    pub const ABS: Sign = Sign {
        neg: false,
        abs: true,
    };

    pub fn is_plain(self) -> bool {
        !self.neg && !self.abs
    }

    /// The one change that does `inner` and then this.
    pub fn after(self, inner: Sign) -> Sign {
        Sign {
            neg: self.neg ^ (inner.neg && !self.abs),
            abs: self.abs || inner.abs,
        }
    }
}
