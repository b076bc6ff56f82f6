//! Bitwise operations, comparisons and selection.

use crate::{Graph, Op, Term, mask};

/// A constant with more runs of equal bits than this is not a mask, and stays whole.
const MOST_MASK_RUNS: u32 = 5;

impl Graph {
    pub fn not(&self, term: Term) -> Term {
        let node = self.node(term);
        match node.op {
            Op::Not => node[0],
            Op::Concat => self.concat(self.not(node[0]), self.not(node[1])),
            _ => self.fold(Op::Not, node.width, &[term]),
        }
    }

    pub fn and(&self, a: Term, b: Term) -> Term {
        self.bitwise(Op::And, a, b)
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.bitwise(Op::Or, a, b)
    }

    pub fn xor(&self, a: Term, b: Term) -> Term {
        self.bitwise(Op::Xor, a, b)
    }

    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.or(self.not(premise), conclusion)
    }

    /// Whether every one of the truth values holds.
    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions
            .into_iter()
            .fold(self.bool(true), |all, next| self.and(all, next))
    }

    /// Whether some one of the truth values holds.
    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions
            .into_iter()
            .fold(self.bool(false), |any, next| self.or(any, next))
    }

    pub(super) fn bitwise(&self, op: Op, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        let (a, b) = self.ordered(a, b);
        if self.value(a).is_some() {
            return self.fold(op, width, &[a, b]);
        }
        let (zeros, ones) = (self.value(b) == Some(0), self.value(b) == Some(mask(width)));
        let (left, right) = (self.node(a), self.node(b));
        let opposite = right.op == Op::Not && right[0] == a;
        match op {
            Op::And if zeros => return b,
            Op::Or if ones => return b,
            Op::And if ones || a == b => return a,
            Op::Or if zeros || a == b => return a,
            Op::Xor if zeros => return a,
            Op::Xor if ones => return self.not(a),
            Op::Xor if a == b => return self.constant(width, 0),
            Op::And if opposite => return self.constant(width, 0),
            _ if opposite => return self.constant(width, u64::MAX),
            Op::Xor if left.op == Op::Not => return self.not(self.xor(left[0], b)),
            Op::Xor if right.op == Op::Not => return self.not(self.xor(a, right[0])),
            Op::Xor if right.op == op && right[0] == a => return right[1],
            Op::Xor if right.op == op && right[1] == a => return right[0],
            _ if right.op == op && right.operands().contains(&a) => return b,
            _ => {}
        }
        let Some(top) = self.masked_top(b).or_else(|| self.masked_top(a)) else {
            return self.fold(op, width, &[a, b]);
        };
        let piece =
            |low, bits| self.bitwise(op, self.extract(a, low, bits), self.extract(b, low, bits));
        self.concat(piece(width - top, top), piece(0, width - top))
    }

    /// Where a mask, or a term with a constant piece, can be cut: the width of its top piece.
    fn masked_top(&self, term: Term) -> Option<u32> {
        let node = self.node(term);
        match node.op {
            Op::Const(value) => {
                let edges = (value ^ value >> 1) & mask(node.width - 1);
                (1..MOST_MASK_RUNS)
                    .contains(&edges.count_ones())
                    .then(|| node.width - 1 - edges.ilog2())
            }
            Op::Concat => {
                let mut rest = node;
                while rest.op == Op::Concat && self.value(rest[0]).is_none() {
                    rest = self.node(rest[1]);
                }
                matches!(rest.op, Op::Concat | Op::Const(_)).then(|| self.width(node[0]))
            }
            _ => None,
        }
    }

    /// The width of the top piece of a concatenation, if that piece is a constant.
    fn constant_top(&self, term: Term) -> Option<u32> {
        let node = self.node(term);
        (node.op == Op::Concat && self.value(node[0]).is_some()).then(|| self.width(node[0]))
    }

    /// The top `top` bits and the rest.
    fn cut(&self, term: Term, top: u32) -> (Term, Term) {
        let below = self.width(term) - top;
        (self.extract(term, below, top), self.extract(term, 0, below))
    }

    pub fn eq(&self, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        let (a, b) = self.ordered(a, b);
        if a == b {
            return self.bool(true);
        }
        if width == 1 {
            return self.not(self.xor(a, b));
        }
        let (left, right) = (self.node(a), self.node(b));
        match (left.op, right.op) {
            (Op::Concat, Op::Const(_) | Op::Concat) => {
                let (high, low) = self.cut(b, self.width(left[0]));
                self.and(self.eq(left[0], high), self.eq(left[1], low))
            }
            (Op::Ite, Op::Const(_))
                if self.value(left[1]).is_some() && self.value(left[2]).is_some() =>
            {
                self.ite(left[0], self.eq(left[1], b), self.eq(left[2], b))
            }
            _ => self.fold(Op::Eq, 1, &[a, b]),
        }
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    /// Whether `term` equals the constant `value`.
    pub fn equals(&self, term: Term, value: u64) -> Term {
        self.eq(term, self.constant(self.width(term), value))
    }

    pub fn ult(&self, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        if a == b || self.value(b) == Some(0) || self.value(a) == Some(mask(width)) {
            return self.bool(false);
        }
        if let Some(top) = self.constant_top(a).or_else(|| self.constant_top(b)) {
            let ((a_high, a_low), (b_high, b_low)) = (self.cut(a, top), self.cut(b, top));
            match (self.value(a_high), self.value(b_high)) {
                (Some(x), Some(y)) if x == y => return self.ult(a_low, b_low),
                (Some(x), Some(y)) => return self.bool(x < y),
                _ => {}
            }
        }
        self.fold(Op::Ult, 1, &[a, b])
    }

    pub fn ule(&self, a: Term, b: Term) -> Term {
        self.not(self.ult(b, a))
    }

    pub fn slt(&self, a: Term, b: Term) -> Term {
        self.common_width(a, b);
        self.fold(Op::Slt, 1, &[a, b])
    }

    pub fn sle(&self, a: Term, b: Term) -> Term {
        self.not(self.slt(b, a))
    }

    /// `then` where the one-bit `condition` is set, else `otherwise`.
    pub fn ite(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        let width = self.common_width(then, otherwise);
        let test = self.node(condition);
        assert_eq!(test.width, 1, "a condition is one bit");
        match test.op {
            Op::Const(0) => return otherwise,
            Op::Const(_) => return then,
            Op::Not => return self.ite(test[0], otherwise, then),
            _ if then == otherwise => return then,
            _ => {}
        }
        let (yes, no) = (self.node(then), self.node(otherwise));
        match (yes.op, no.op) {
            (Op::Ite, _) if yes[0] == condition => self.ite(condition, yes[1], otherwise),
            (_, Op::Ite) if no[0] == condition => self.ite(condition, then, no[2]),
            (Op::Const(0), _) if width == 1 => self.and(self.not(condition), otherwise),
            (Op::Const(_), _) if width == 1 => self.or(condition, otherwise),
            (_, Op::Const(0)) if width == 1 => self.and(condition, then),
            (_, Op::Const(_)) if width == 1 => self.implies(condition, then),
            _ => {
                // Lane masks have constant bits for the inactive lanes: keep those constant.
                if let Some(top) = self
                    .constant_top(then)
                    .or_else(|| self.constant_top(otherwise))
                    && top == width - 1
                    && let ((a, a_low), (b, b_low)) =
                        (self.cut(then, top), self.cut(otherwise, top))
                    && a == b
                {
                    return self.concat(a, self.ite(condition, a_low, b_low));
                }
                self.fold(Op::Ite, width, &[condition, then, otherwise])
            }
        }
    }
}
