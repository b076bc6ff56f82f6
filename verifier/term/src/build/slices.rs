//! Moving bits: slices, concatenation and extension.
//!
//! A concatenation nests to the right, so its first operand is always its top piece.

use crate::{Graph, Op, Term};

impl Graph {
    /// Bits `low..low + width` of `term`.
    pub fn extract(&self, term: Term, low: u32, width: u32) -> Term {
        let node = self.node(term);
        assert!(
            low + width <= node.width,
            "a slice past the end of its term"
        );
        if width == node.width {
            return term;
        }
        let slice = |operand| self.extract(operand, low, width);
        let through = || {
            self.remember_slice((term, low, width), || {
                let sliced: Vec<Term> = node.operands().iter().copied().map(slice).collect();
                self.build(node.op, width, &sliced)
            })
        };
        match node.op {
            Op::Extract { low: inner } => self.extract(node[0], inner + low, width),
            Op::Concat => {
                let split = self.width(node[1]);
                if low >= split {
                    self.extract(node[0], low - split, width)
                } else if low + width <= split {
                    slice(node[1])
                } else {
                    let high = self.extract(node[0], 0, low + width - split);
                    self.concat(high, self.extract(node[1], low, split - low))
                }
            }
            Op::SignExtend => {
                let inner = self.width(node[0]);
                let start = low.min(inner - 1);
                self.sext(
                    self.extract(node[0], start, width.min(inner - start)),
                    width,
                )
            }
            Op::Not => self.not(slice(node[0])),
            Op::Add if low == 0 => through(),
            Op::And | Op::Or | Op::Xor if width == 1 => through(),
            Op::Ite if self.value(node[1]).is_some() && self.value(node[2]).is_some() => {
                self.ite(node[0], slice(node[1]), slice(node[2]))
            }
            _ => self.fold(Op::Extract { low }, width, &[term]),
        }
    }

    pub fn bit(&self, term: Term, position: u32) -> Term {
        self.extract(term, position, 1)
    }

    /// The top bit: the sign of an integer or of a float.
    pub fn sign(&self, term: Term) -> Term {
        self.bit(term, self.width(term) - 1)
    }

    /// `high` above `low`.
    pub fn concat(&self, high: Term, low: Term) -> Term {
        let (top, rest) = (self.node(high), self.node(low));
        if top.op == Op::Concat {
            return self.concat(top[0], self.concat(top[1], low));
        }
        let over = |merged: Term, used: u32| match rest.width - used {
            0 => merged,
            left => self.concat(merged, self.extract(low, 0, left)),
        };
        let next = if rest.op == Op::Concat {
            self.node(rest[0])
        } else {
            rest
        };
        match (top.op, next.op) {
            (Op::Const(a), Op::Const(b)) => {
                return over(
                    self.constant(top.width + next.width, a << next.width | b),
                    next.width,
                );
            }
            (Op::Extract { low: a }, Op::Extract { low: b })
                if top[0] == next[0] && a == b + next.width =>
            {
                return over(self.extract(top[0], b, top.width + next.width), next.width);
            }
            // A sign extension that was cut in two, such as an index in a pair of registers.
            (Op::SignExtend, _) => {
                let piece = self.extract(low, rest.width - next.width, next.width);
                let joined = if self.width(top[0]) == 1 && top[0] == self.sign(piece) {
                    piece
                } else {
                    self.concat(top[0], piece)
                };
                if self.node(joined).op != Op::Concat {
                    return over(self.sext(joined, top.width + next.width), next.width);
                }
            }
            // The low bits of a sum are a sum of their own, not a slice: put the two together
            // again, so that an address built in halves is the same node as one built whole.
            (Op::Extract { low: below }, _)
                if self.node(top[0]).op == Op::Add
                    && (1..=rest.width).contains(&below)
                    && self.extract(top[0], 0, below)
                        == self.extract(low, rest.width - below, below) =>
            {
                let whole = self.extract(top[0], 0, below + top.width);
                if self.node(whole).op == Op::Add {
                    return over(whole, below);
                }
            }
            _ => {}
        }
        self.fold(Op::Concat, top.width + rest.width, &[high, low])
    }

    /// The pieces side by side, the first one lowest.
    pub fn join(&self, pieces: &[Term]) -> Term {
        pieces[1..]
            .iter()
            .fold(pieces[0], |low, &high| self.concat(high, low))
    }

    /// `term` with the bits from `low` upward replaced by `field`.
    pub fn insert(&self, term: Term, low: u32, field: Term) -> Term {
        let end = low + self.width(field);
        let lower = if low == 0 {
            field
        } else {
            self.concat(field, self.extract(term, 0, low))
        };
        match self.width(term) - end {
            0 => lower,
            above => self.concat(self.extract(term, end, above), lower),
        }
    }

    /// Zero-extends or truncates to `width`.
    pub fn zext(&self, term: Term, width: u32) -> Term {
        match width.saturating_sub(self.width(term)) {
            0 => self.extract(term, 0, width),
            more => self.concat(self.constant(more, 0), term),
        }
    }

    /// Sign-extends or truncates to `width`.
    pub fn sext(&self, term: Term, width: u32) -> Term {
        let node = self.node(term);
        if width <= node.width {
            return self.extract(term, 0, width);
        }
        if node.op == Op::SignExtend {
            return self.sext(node[0], width);
        }
        if node.op == Op::Concat {
            return self.concat(self.sext(node[0], width - self.width(node[1])), node[1]);
        }
        match self.value(self.sign(term)) {
            Some(sign) => self.concat(self.constant(width - node.width, sign.wrapping_neg()), term),
            None => self.fold(Op::SignExtend, width, &[term]),
        }
    }

    /// Shifts left; by the width or more, gives zero. `amount` is as wide as `term`.
    pub fn shl(&self, term: Term, amount: Term) -> Term {
        self.shift(Op::Shl, term, amount, |width, by| match width - by {
            0 => self.constant(width, 0),
            kept => self.concat(self.extract(term, 0, kept), self.constant(by, 0)),
        })
    }

    pub fn lshr(&self, term: Term, amount: Term) -> Term {
        self.shift(Op::LShr, term, amount, |width, by| match width - by {
            0 => self.constant(width, 0),
            kept => self.zext(self.extract(term, by, kept), width),
        })
    }

    pub fn ashr(&self, term: Term, amount: Term) -> Term {
        self.shift(Op::AShr, term, amount, |width, by| {
            let by = by.min(width - 1);
            self.sext(self.extract(term, by, width - by), width)
        })
    }

    fn shift(&self, op: Op, term: Term, amount: Term, fixed: impl Fn(u32, u32) -> Term) -> Term {
        let width = self.common_width(term, amount);
        match self.value(amount) {
            Some(0) => term,
            Some(by) => fixed(width, by.min(width.into()) as u32),
            None => self.fold(op, width, &[term, amount]),
        }
    }
}
