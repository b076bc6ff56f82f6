//! Sums and products, and the freedom to fuse them.
//!
//! LLVM fuses after it has simplified. So a product stays one through whatever a compiler can see
//! to be no operation: a multiplication by one, a cast to an integer and back, a store and a load.

use negzero_ir::FastMath;
use negzero_term::{FloatOp, Format, Op, Term};

use super::interpreter::Interpreter;
use super::moves;
use super::value::{Lane, Origin, Product};
use crate::Rule;

impl Interpreter<'_> {
    pub(super) fn contracts(&self) -> bool {
        self.flags.contains(FastMath::CONTRACT)
    }

    /// `lane` times `factor`, if `factor` is plainly 1 or -1.
    pub(super) fn times_unit(&self, format: Format, lane: Lane, factor: Lane) -> Option<Lane> {
        let bits = self.g.value(factor.bits)?;
        (format.magnitude(bits) == format.one()).then(|| match bits & format.sign_bit() {
            0 => lane,
            _ => lane.negated(self.g, format),
        })
    }

    /// The product of `a` and `b`, if one is 1 or -1 and a later operation may fuse with the other.
    fn trivial_product(&self, format: Format, a: Lane, b: Lane) -> Option<Lane> {
        let product = self.times_unit(format, a, b);
        let product = product.or_else(|| self.times_unit(format, b, a))?;
        product.is_absorbable().then_some(product)
    }

    /// Whether adding `lane` plainly changes nothing.
    fn adds_nothing(&self, format: Format, lane: Lane) -> bool {
        let zero = self.g.value(lane.bits);
        zero == Some(format.sign_bit()) || zero == Some(0) && self.flags.contains(FastMath::NSZ)
    }

    /// The origin of `a * b`, where that may be fused.
    fn fusable(&self, a: Lane, b: Lane, factors: [Term; 2]) -> Origin {
        let regroups =
            self.flags.contains(FastMath::REASSOC) && (a.is_computed() || b.is_computed());
        Origin::Product(Product {
            factors,
            unlisted: regroups,
        })
    }

    pub(super) fn product(&mut self, format: Format, a: Lane, b: Lane, fusable: bool) -> Lane {
        let mut factors = [a.bits, b.bits];
        let kept = [b, a].map(|other| self.is_unit(format, other));
        let product = self.arithmetic_or_identity((format, format), &[a, b], &kept, |this, x| {
            factors = [x[0], x[1]];
            let product = this.g.nearest(FloatOp::Mul, format, x);
            let product = this.distributed(format, a, x[1], product);
            let product = this.distributed(format, b, x[0], product);
            match this.inverts(a) || this.inverts(b) {
                true => this.unlisted(format, product),
                false => product,
            }
        });
        match self.trivial_product(format, a, b) {
            Some(same) => product.repeating(same),
            None if fusable => Lane {
                origin: self.fusable(a, b, factors),
                ..product
            },
            None => product,
        }
    }

    /// `product`, or if `lane` is `x ± 1`, the value of `lane * factor` rounded only once.
    fn distributed(&mut self, format: Format, lane: Lane, factor: Term, product: Term) -> Term {
        let (g, Origin::Increment { term, down }, true) = (self.g, lane.origin, self.contracts())
        else {
            return product;
        };
        let addend = g.with_sign(factor, g.xor(g.sign(factor), down));
        let fused = g.nearest(FloatOp::Fma, format, &[term, factor, addend]);
        // Dropping a rounding neither changes the sign of a zero nor makes a NaN, as this `fma` may.
        let signed = g.ite(
            g.is_zero(format, fused),
            g.with_sign(fused, g.sign(product)),
            fused,
        );
        let once = g.ite(g.is_nan(format, fused), product, signed);
        (self.meaning.freedoms).either(g, Rule::Contraction, product, once)
    }

    /// The origin of `a + b`, if one of them is plainly 1 or -1.
    fn increment(&self, format: Format, a: Lane, b: Lane) -> Option<Origin> {
        [(a, b), (b, a)].into_iter().find_map(|(term, unit)| {
            let bits = self.g.value(unit.bits)?;
            (format.magnitude(bits) == format.one()).then_some(Origin::Increment {
                term: term.bits,
                down: self.g.bool(bits != format.one()),
            })
        })
    }

    /// An approximation whose code may end in a multiplication, which `contract` lets be fused.
    pub(super) fn ending_in_product(&self, format: Format, lane: Lane) -> Lane {
        if !self.contracts() {
            return lane;
        }
        let product = Product {
            unlisted: true,
            ..Product::of(self.g, format, lane)
        };
        Lane {
            origin: Origin::Product(product),
            ..lane
        }
    }

    /// Whether both factors are widened from 16 bits, and their product may be contracted.
    fn may_join_dot_product(&self, factors: [Term; 2]) -> bool {
        let is_widened = |term| matches!(self.g.node(term).op, Op::Float(FloatOp::Convert { from }, ..) if from.width() == 16);
        let is_half = |&factor: &Term| moves::sources(self.g, factor).into_iter().any(is_widened);
        self.contracts() && factors.iter().all(is_half)
    }

    pub(super) fn sum(&mut self, format: Format, a: Lane, b: Lane) -> Lane {
        let sum = self.sum_of(format, [a, b], self.contracts());
        if self.adds_nothing(format, b) {
            sum.repeating(a)
        } else if self.adds_nothing(format, a) {
            sum.repeating(b)
        } else if self.contracts() && a.bits == b.bits {
            // Doubling is a multiplication, however it is written.
            Lane {
                origin: self.fusable(a, b, [a.bits, self.g.number(format, 2.0)]),
                ..sum
            }
        } else {
            let step = self.increment(format, a, b).filter(|_| self.contracts());
            step.map_or(sum, |origin| Lane { origin, ..sum })
        }
    }

    fn sum_of(&mut self, format: Format, terms: [Lane; 2], fuses: bool) -> Lane {
        let g = self.g;
        let kept = [terms[1], terms[0]].map(|other| self.is_nothing(format, other));
        let joins = terms.map(|it| matches!(it.origin, Origin::Product(product) if self.may_join_dot_product(product.factors)));
        let sum = self.arithmetic_or_identity((format, format), &terms, &kept, |this, x| {
            let mut sum = g.nearest(FloatOp::Add, format, x);
            let mut unlisted =
                (0..2).any(|at| joins[at] && this.dot_steps.contains(&terms[1 - at].bits));
            for (term, other) in [(terms[1], x[0]), (terms[0], x[1])] {
                if let (Origin::Product(product), true) = (term.origin, fuses) {
                    let [a, b] = product.factors;
                    unlisted |= product.unlisted;
                    // A product whose factors are not known is `x * 1.0`: nothing to fuse.
                    if !product.unlisted || g.value(b) != Some(format.one()) {
                        let fused = g.nearest(FloatOp::Fma, format, &[a, b, other]);
                        sum = (this.meaning.freedoms).either(g, Rule::Contraction, sum, fused);
                    }
                }
            }
            // Under `reassoc`, `arithmetic` already allows any result.
            if unlisted && !this.flags.contains(FastMath::REASSOC) {
                sum = this.unlisted(format, sum);
            }
            sum
        });
        self.dot_steps
            .extend(joins.contains(&true).then_some(sum.bits));
        sum
    }

    /// The result of a multiply-add of `x`, which is a mere product if it adds nothing.
    fn after_multiply_add(&self, format: Format, x: &[Lane], result: Lane) -> Lane {
        if !self.contracts() || !self.adds_nothing(format, x[2]) {
            return result;
        }
        Lane {
            origin: self.fusable(x[0], x[1], [x[0].bits, x[1].bits]),
            ..result
        }
    }

    pub(super) fn fma(&mut self, format: Format, x: &[Lane]) -> Lane {
        let g = self.g;
        let is_product = |lane: &Lane| matches!(lane.origin, Origin::Product(_));
        let term = self.times_unit(format, x[0], x[1]);
        // With 1 or -1 for a factor it is a sum, into which either term may be fused.
        if let Some(term) = term.or_else(|| self.times_unit(format, x[1], x[0]))
            && self.contracts()
            && [term, x[2]].iter().any(is_product)
        {
            let poison = g.or(x[0].poison, x[1].poison);
            return self.sum(format, term, x[2]).poisoned_if(g, poison);
        }
        // `reassoc` lets LLVM split it, even when its operands are plain.
        let first = Lane {
            origin: Origin::Arithmetic,
            ..x[0]
        };
        let operands = [first, x[1], x[2]];
        let [none_a, none_b, none_c] = operands.map(|lane| self.is_nothing(format, lane));
        let kept = [
            g.and(self.is_unit(format, x[1]), none_c),
            g.and(self.is_unit(format, x[0]), none_c),
            g.or(none_a, none_b),
        ];
        let joins = self.may_join_dot_product([x[0].bits, x[1].bits]);
        let fused = self.arithmetic_or_identity((format, format), &operands, &kept, |this, v| {
            let fused = g.nearest(FloatOp::Fma, format, v);
            if joins && this.dot_steps.contains(&x[2].bits) {
                return this.unlisted(format, fused);
            }
            if !this.adds_nothing(format, x[2]) {
                return fused;
            }
            let fused = this.distributed(format, x[0], v[1], fused);
            this.distributed(format, x[1], v[0], fused)
        });
        self.dot_steps.extend(joins.then_some(fused.bits));
        self.after_multiply_add(format, x, fused)
    }

    pub(super) fn fmuladd(&mut self, format: Format, x: &[Lane]) -> Lane {
        let g = self.g;
        // Its own product may always be fused, and one from outside only under `contract`.
        let contracts = self.contracts();
        let [a, b, addend] = [x[0], x[1], x[2]].map(|lane| match lane.origin {
            _ if lane.is_computed() && !contracts => Lane {
                origin: Origin::Arithmetic,
                ..lane
            },
            _ => lane,
        });
        // The flags speak of the operands and the result, not of the product between them.
        let flags = self.flags;
        self.flags &= FastMath::CONTRACT;
        let product = self.product(format, a, b, true);
        self.flags = flags - FastMath::NNAN - FastMath::NINF;
        let sum = self.sum_of(format, [product, addend], true);
        self.flags = flags;
        let seen = x.iter().chain([&sum]);
        let excluded = g.any(seen.map(|lane| self.excluded(format, lane.bits)));
        self.after_multiply_add(format, x, sum.poisoned_if(g, excluded))
    }

    /// Notes where a float came from before it becomes `image`: mere bits, or a wider float.
    pub(super) fn remember_origin(&mut self, format: Format, lane: Lane, image: Term) {
        // Equal constants need not have the same origin. Other results hold a choice of their own.
        if lane.is_computed() && self.g.value(image).is_none() {
            let negated = lane.negated(self.g, format).origin;
            self.origins.insert((image, format), lane.origin);
            self.origins.insert((self.g.fneg(image), format), negated);
        }
    }

    /// A float that is made from `image`. If `remember_origin` has seen `image` or its negation,
    /// the float gets that origin back.
    pub(super) fn recall_origin(&self, format: Option<Format>, image: Term, lane: Lane) -> Lane {
        let known = format.and_then(|format| self.origins.get(&(image, format)));
        known.map_or(lane, |&origin| Lane { origin, ..lane })
    }
}
