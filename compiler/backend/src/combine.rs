//! Recognises idioms that the hardware has one instruction for, and rewrites `fsub` as `fadd`.

use negzero_ir::{FastMath, FloatPredicate, FpClass, Intrinsic};
use negzero_isa::{Feature, Generation};

use crate::context::Context;
use crate::graph::{F16, F32, FABS, FADD, FMUL, FSUB, Graph, Id, Node, Op, Sign, Site, Ty};
use crate::{Fault, Refusal, constants};

const MIN: Op = Op::Call(Intrinsic::MinNum);
const MAX: Op = Op::Call(Intrinsic::MaxNum);
const NAN: FpClass = FpClass::SNAN.union(FpClass::QNAN);
const INFINITE: FpClass = FpClass::NINF.union(FpClass::PINF);

pub(crate) fn run(context: &Context, old: &Graph) -> Result<Graph, Refusal> {
    let uses = old.use_counts();
    let mut users = vec![None; old.len()];
    for id in old.ids().filter(|id| uses[id.index()] > 0) {
        for arg in old[id].args().iter().filter(|arg| uses[arg.index()] == 1) {
            users[arg.index()] = Some(id);
        }
    }
    let combiner = Combiner {
        context,
        old,
        only_user: users,
    };
    old.rewrite(|new, site| {
        Ok(combiner
            .node(new, site)
            .unwrap_or_else(|| new.add(site.node)))
    })
}

/// Patterns are matched in `old`. An inner operation may be absorbed only if it has one use:
/// where the IR leaves its result open, a second copy might choose differently.
struct Combiner<'a> {
    context: &'a Context<'a>,
    old: &'a Graph,
    only_user: Vec<Option<Id>>,
}

impl Combiner<'_> {
    fn node(&self, new: &mut Graph, site: Site) -> Option<Id> {
        match site.node.op {
            FADD | FSUB => Some(self.sum(new, site)),
            MIN => self.fract(new, site).or_else(|| self.bounds(new, site)),
            MAX => self.bounds(new, site),
            Op::Select => self.min_or_max(new, site),
            _ => None,
        }
    }

    fn has_one_use(&self, id: Id) -> bool {
        self.only_user[id.index()].is_some()
    }

    fn sum(&self, new: &mut Graph, site: Site) -> Id {
        let Node { op, flags, .. } = site.node;
        let [a, mut b, _] = site.node.arg;
        if op == FSUB {
            b = new.neg(b);
            // +0 - +0 is +0, so only -0 - x is always -x.
            let any_zero = flags.contains(FastMath::NSZ) || self.context.injects(Fault::SubAsNeg);
            if new.is_float(a, -0.0) || any_zero && new.is_float(a, 0.0) {
                return b;
            }
        }
        let fused = (0..2).find_map(|side| self.contract(new, site, side, [b, a][side]));
        fused.unwrap_or_else(|| new.add(Node::new(FADD, site.node.ty, &[a, b]).with_flags(flags)))
    }

    /// Fuses a product on one side of a sum with `addend`.
    fn contract(&self, new: &mut Graph, site: Site, side: usize, addend: Id) -> Option<Id> {
        let sum = self.old[site.id];
        let (id, sign) = self.old.strip_sign(sum.arg[side]);
        let product = self.old[id];
        let flags = sum.flags & product.flags;
        let allowed = match self.context.injects(Fault::ContractWithoutFlag) {
            true => sum.flags.contains(FastMath::CONTRACT),
            false => flags.contains(FastMath::CONTRACT),
        };
        let fits = product.op == FMUL && !sign.abs && self.context.is_native(sum.ty);
        if !(allowed && fits && self.has_one_use(id) && self.has_one_use(sum.arg[side])) {
            return None;
        }
        let neg = sign.neg ^ (sum.op == FSUB && side == 1);
        let factor = new.signed(site.replacement(product.arg[0]), Sign { neg, abs: false });
        let args = [factor, site.replacement(product.arg[1]), addend];
        // `ninf` is dropped: the fused sum may overflow where the rounded one did not.
        let fma = Node::new(Op::Call(Intrinsic::Fma), sum.ty, &args);
        Some(new.add(fma.with_flags(flags & FastMath::NSZ)))
    }

    /// The operand of a commutative node that is not a constant, and the constant.
    fn split_constant(&self, id: Id) -> Option<(Id, u64)> {
        let [a, b, _] = self.old[id].arg;
        let on_right = self.old.constant_of(b).map(|bits| (a, bits));
        on_right.or_else(|| self.old.constant_of(a).map(|bits| (b, bits)))
    }

    /// `minnum(x - floor(x), the float below 1)`. For a NaN or an infinity that gives the
    /// constant, where `v_fract` gives NaN, so the `minnum` stays unless they are ruled out.
    fn fract(&self, new: &mut Graph, site: Site) -> Option<Id> {
        let (old, ty) = (self.old, site.node.ty);
        let (difference, limit) = self.split_constant(site.id)?;
        let [x, floor, _] = old[difference].arg;
        let matches = old[difference].op == FSUB
            && old[floor].op == Op::Call(Intrinsic::Floor)
            && old[floor].arg[0] == x
            && limit.checked_add(1) == ty.float_bits(1.0);
        if !matches || !self.context.is_native(ty) || self.context.has(Feature::FractBug) {
            return None;
        }
        let mut excluded = self.never(x) | self.replaced_by_users(site.id, x);
        excluded |= poisoned(old[floor].flags | old[difference].flags);
        // An infinity makes the difference NaN.
        if (old[difference].flags | site.node.flags).contains(FastMath::NNAN) {
            excluded |= NAN | INFINITE;
        }
        if self.context.injects(Fault::FractIgnoresNan) {
            excluded |= NAN;
        }
        if self.context.injects(Fault::FractIgnoresInfinity) {
            excluded |= INFINITE;
        }
        let fract = new.call(Intrinsic::AmdFract, &[site.replacement(x)]);
        if excluded.contains(NAN | INFINITE) {
            return Some(fract);
        }
        let limit = new.constant(ty, limit);
        Some(new.call(Intrinsic::MinNum, &[fract, limit]))
    }

    /// The classes of `x` for which the selects that consume `value` choose something else.
    fn replaced_by_users(&self, mut value: Id, x: Id) -> FpClass {
        let mut classes = FpClass::empty();
        while let Some(user) = self.only_user[value.index()] {
            let [condition, if_true, _] = self.old[user].arg;
            if self.old[user].op != Op::Select {
                break;
            }
            for class in [NAN, INFINITE] {
                if self.outcome(condition, x, class) == Some(if_true != value) {
                    classes |= class;
                }
            }
            value = user;
        }
        classes
    }

    /// What a condition gives when `x` is a NaN, or when it is infinite, if that is known.
    fn outcome(&self, condition: Id, x: Id, class: FpClass) -> Option<bool> {
        let (old, [a, b, _]) = (self.old, self.old[condition].arg);
        let is_x = |id| old.strip_sign(id).0 == old.strip_sign(x).0;
        match old[condition].op {
            Op::FCmp(predicate) if class == NAN && (is_x(a) || is_x(b)) => {
                Some(predicate as u8 & FloatPredicate::Uno as u8 != 0)
            }
            Op::FCmp(predicate) if old[a].op == FABS && is_x(a) => old
                .is_float(b, f64::INFINITY)
                .then_some(predicate as u8 & FloatPredicate::Oeq as u8 != 0),
            Op::Call(Intrinsic::IsFpClass) if is_x(a) => {
                let tested = FpClass::from_bits_truncate(old.constant_of(b)? as u16) & class;
                (tested == class || tested.is_empty()).then_some(tested == class)
            }
            _ => None,
        }
    }

    /// The classes that a value has only when it is poison.
    fn never(&self, id: Id) -> FpClass {
        let (id, sign) = self.old.strip_sign(id);
        let classes = match self.old[id].op {
            Op::Param { param, .. } => self.context.function.params[param].attrs.nofpclass,
            _ => poisoned(self.old[id].flags),
        };
        let whole = |group| sign.is_plain() || classes.contains(group);
        let groups = [NAN, INFINITE].into_iter().filter(|&group| whole(group));
        classes & groups.collect()
    }

    /// A `minnum` and a `maxnum` with constants: the clamp modifier, or a median.
    fn bounds(&self, new: &mut Graph, site: Site) -> Option<Id> {
        let (context, outer) = (self.context, site.node);
        let (inner, outer_bound) = self.split_constant(site.id)?;
        let opposite = if outer.op == MIN { MAX } else { MIN };
        if self.old[inner].op != opposite
            || !self.has_one_use(inner)
            || !context.is_native(outer.ty)
        {
            return None;
        }
        let (x, inner_bound) = self.split_constant(inner)?;
        // Both instructions take a NaN to the lower bound, as `maxnum` first does.
        let no_nan = (self.never(x) | poisoned(self.old[inner].flags)).contains(NAN);
        let (low, high) = match outer.op {
            MIN => (inner_bound, outer_bound),
            _ if no_nan || context.injects(Fault::ClampIgnoresOrder) => (outer_bound, inner_bound),
            _ => return None,
        };
        let (x, ty) = (site.replacement(x), outer.ty);
        if low == 0 && Some(high) == ty.float_bits(1.0) && context.clamps_nan_to_zero() {
            return Some(new.op(Op::Clamp, ty, &[x]));
        }
        let ordered = rank(ty, low)? < rank(ty, high)? || context.injects(Fault::MedianOfAnyBounds);
        let exists = ty == F32 || ty == F16 && context.generation() >= Generation::Gfx9;
        let literals = [low, high].map(|bits| !constants::is_inline(context.target, ty, bits));
        let literals = literals.iter().filter(|&&literal| literal).count();
        let cheap = literals <= usize::from(context.has(Feature::Vop3Literal));
        (ordered && exists && cheap).then(|| {
            let args = [x, new.constant(ty, low), new.constant(ty, high)];
            new.call(Intrinsic::AmdFmed3, &args)
        })
    }

    /// `a < b ? a : b` is `minnum` only without NaNs, signed zeros and flushing.
    fn min_or_max(&self, new: &mut Graph, site: Site) -> Option<Id> {
        use FloatPredicate::*;
        let select = self.old[site.id];
        let compare = self.old[select.arg[0]];
        let less = match compare.op {
            Op::FCmp(Olt | Ole | Ult | Ule) => true,
            Op::FCmp(Ogt | Oge | Ugt | Uge) => false,
            _ => return None,
        };
        let [a, b, _] = compare.arg;
        let picks_first = select.args()[1..] == [a, b];
        let no_nan = compare.flags.contains(FastMath::NNAN);
        let any_zero =
            select.flags.contains(FastMath::NSZ) || self.context.injects(Fault::SelectAsMin);
        let exact = self.context.keeps_denormals(select.ty);
        let matches = picks_first || select.args()[1..] == [b, a];
        (matches && no_nan && any_zero && exact && self.context.is_native(select.ty)).then(|| {
            let op = if less == picks_first { MIN } else { MAX };
            new.op(op, select.ty, &site.node.args()[1..])
        })
    }
}

/// The classes that these flags turn into poison.
fn poisoned(flags: FastMath) -> FpClass {
    let rules = [(FastMath::NNAN, NAN), (FastMath::NINF, INFINITE)].into_iter();
    let rules = rules.filter(|rule| flags.contains(rule.0));
    rules.map(|rule| rule.1).collect()
}

/// A number that orders floats. NaNs have none, nor have denormals, which may be flushed.
fn rank(ty: Ty, bits: u64) -> Option<i64> {
    let (kind, magnitude) = (ty.float()?, bits & !ty.sign_bit());
    let normal = (1 << kind.fraction_bits()..=kind.infinity()).contains(&magnitude);
    let sign = if bits == magnitude { 1 } else { -1 };
    (normal || magnitude == 0).then_some(sign * magnitude as i64)
}
