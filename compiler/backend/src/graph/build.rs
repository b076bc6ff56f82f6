//! Adding nodes, with the simplifications that only move bits and so are always right.

use negzero_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic};

use super::{FABS, Graph, I1, Id, Node, Op, Sign, Ty};

impl Graph {
    pub fn add(&mut self, node: Node) -> Id {
        match node.op {
            Op::FNeg => self.neg(node.arg[0]),
            FABS => self.abs(node.arg[0]),
            _ => self.simplify(node).unwrap_or_else(|| self.intern(node)),
        }
    }

    fn simplify(&mut self, node: Node) -> Option<Id> {
        use CastOp::{Bitcast, SExt, Trunc, ZExt};
        let ([a, b, c], ty) = (node.arg, node.ty);
        let first = self[*node.args().first()?];
        Some(match (node.op, first.op) {
            (Op::Cast(Bitcast | ZExt | SExt | Trunc) | Op::Field(0), _) if first.ty == ty => a,
            (Op::Cast(Bitcast | ZExt) | Op::Freeze, Op::Const(bits)) => self.constant(ty, bits),
            (Op::Cast(SExt), Op::Const(bits)) => self.constant(ty, first.ty.sign_extended(bits)),
            (Op::Cast(Bitcast), Op::Cast(Bitcast)) => self.bitcast(first.arg[0], ty),
            (Op::Cast(Trunc), _) => self.field(a, 0, ty.bits()),
            (Op::Field(offset), _) => self.simplify_field(first, offset, ty)?,
            (Op::Concat, Op::Const(low)) => {
                let high = self.constant_of(b)?;
                self.constant(ty, low | high << first.ty.bits())
            }
            (Op::Select, Op::Const(holds)) => [c, b][holds as usize],
            (Op::Select, _) if b == c => b,
            (Op::Select, _) if ty == I1 && self.constant_of(b) == Some(1) => {
                self.constant_of(c).filter(|&bits| bits == 0).map(|_| a)?
            }
            (Op::FCmp(FloatPredicate::False), _) => self.constant(ty, 0),
            (Op::FCmp(FloatPredicate::True), _) => self.constant(ty, 1),
            (Op::PtrAdd, _) if self.constant_of(b) == Some(0) => a,
            (Op::Call(Intrinsic::Copysign), _) => {
                let neg = self.constant_of(b)? & ty.sign_bit() != 0;
                self.signed(a, Sign { neg, abs: true })
            }
            _ => return None,
        })
    }

    fn simplify_field(&mut self, whole: Node, offset: u32, ty: Ty) -> Option<Id> {
        let [a, b, _] = whole.arg;
        let (source, start) = match whole.op {
            Op::Const(bits) => return Some(self.constant(ty, bits >> offset)),
            Op::Field(start) => (a, start + offset),
            Op::Binary(BinaryOp::LShr | BinaryOp::AShr) => {
                (a, self.constant_of(b)?.min(64) as u32 + offset)
            }
            Op::Concat if offset >= self[a].ty.bits() => (b, offset - self[a].ty.bits()),
            Op::Concat | Op::Cast(CastOp::ZExt | CastOp::SExt) => (a, offset),
            _ => return None,
        };
        let width = self[source].ty.bits();
        // Not simplified again, so that a long chain of shifts cannot exhaust the stack.
        (start + ty.bits() <= width).then(|| match ty.bits() == width {
            true => source,
            false => self.intern(Node::new(Op::Field(start), ty, &[source])),
        })
    }

    pub fn op(&mut self, op: Op, ty: Ty, args: &[Id]) -> Id {
        self.add(Node::new(op, ty, args))
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        self.intern(Node::new(Op::Const(bits & ty.all_ones()), ty, &[]))
    }

    pub fn float(&mut self, ty: Ty, value: f64) -> Id {
        self.constant(ty, ty.float_bits(value).unwrap_or_default())
    }

    pub fn neg(&mut self, x: Id) -> Id {
        let Node { op, ty, arg, .. } = self[x];
        match op {
            Op::Const(bits) => self.constant(ty, bits ^ ty.sign_bit()),
            Op::FNeg => arg[0],
            _ => self.intern(Node::new(Op::FNeg, ty, &[x])),
        }
    }

    pub fn abs(&mut self, x: Id) -> Id {
        let (x, ty) = (self.strip_sign(x).0, self[x].ty);
        match self.constant_of(x) {
            Some(bits) => self.constant(ty, bits & !ty.sign_bit()),
            None => self.intern(Node::new(FABS, ty, &[x])),
        }
    }

    pub fn signed(&mut self, x: Id, sign: Sign) -> Id {
        let x = if sign.abs { self.abs(x) } else { x };
        if sign.neg { self.neg(x) } else { x }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Id, b: Id) -> Id {
        self.op(Op::Binary(op), self[a].ty, &[a, b])
    }

    /// An integer operation with a constant on the right.
    pub fn with_int(&mut self, op: BinaryOp, a: Id, bits: u64) -> Id {
        let b = self.constant(self[a].ty, bits);
        self.binary(op, a, b)
    }

    /// A float operation with a constant on the right.
    pub fn with_float(&mut self, op: BinaryOp, a: Id, value: f64) -> Id {
        let b = self.float(self[a].ty, value);
        self.binary(op, a, b)
    }

    /// `a - b`, in the form that the later passes know.
    pub fn subtract(&mut self, a: Id, b: Id) -> Id {
        let negated = self.neg(b);
        self.binary(BinaryOp::FAdd, a, negated)
    }

    /// A call whose result has the type of its first argument.
    pub fn call(&mut self, intrinsic: Intrinsic, args: &[Id]) -> Id {
        self.op(Op::Call(intrinsic), self[args[0]].ty, args)
    }

    pub fn cast(&mut self, op: CastOp, x: Id, ty: Ty) -> Id {
        self.op(Op::Cast(op), ty, &[x])
    }

    pub fn bitcast(&mut self, x: Id, ty: Ty) -> Id {
        self.cast(CastOp::Bitcast, x, ty)
    }

    /// A float's bits as an integer.
    pub fn bits_of(&mut self, x: Id) -> Id {
        self.bitcast(x, Ty::Int(self[x].ty.bits()))
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, x: Id, ty: Ty, signed: bool) -> Id {
        let op = match signed {
            _ if ty.bits() <= self[x].ty.bits() => CastOp::Trunc,
            true => CastOp::SExt,
            false => CastOp::ZExt,
        };
        self.cast(op, x, ty)
    }

    pub fn field(&mut self, x: Id, offset: u32, width: u32) -> Id {
        self.op(Op::Field(offset), Ty::Int(width), &[x])
    }

    pub fn concat(&mut self, low: Id, high: Id) -> Id {
        let ty = Ty::Int(self[low].ty.bits() + self[high].ty.bits());
        self.op(Op::Concat, ty, &[low, high])
    }

    pub fn select(&mut self, condition: Id, if_true: Id, if_false: Id) -> Id {
        self.op(
            Op::Select,
            self[if_true].ty,
            &[condition, if_true, if_false],
        )
    }

    /// `condition ? if_true : if_false` for two float constants.
    pub fn select_floats(&mut self, condition: Id, ty: Ty, if_true: f64, if_false: f64) -> Id {
        let (if_true, if_false) = (self.float(ty, if_true), self.float(ty, if_false));
        self.select(condition, if_true, if_false)
    }

    /// `condition ? bits : otherwise`
    pub fn select_bits(&mut self, condition: Id, bits: u64, otherwise: Id) -> Id {
        let constant = self.constant(self[otherwise].ty, bits);
        self.select(condition, constant, otherwise)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Id, b: Id) -> Id {
        self.op(Op::FCmp(predicate), I1, &[a, b])
    }

    pub fn compare_float(&mut self, predicate: FloatPredicate, a: Id, value: f64) -> Id {
        let b = self.float(self[a].ty, value);
        self.fcmp(predicate, a, b)
    }

    pub fn compare_int(&mut self, predicate: IntPredicate, a: Id, bits: u64) -> Id {
        let b = self.constant(self[a].ty, bits);
        self.op(Op::ICmp(predicate), I1, &[a, b])
    }
}
