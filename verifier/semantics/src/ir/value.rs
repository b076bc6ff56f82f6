//! IR values as terms: a list of scalars, each with its own poison bit.
//!
//! A scalar also remembers its [`Origin`]. That is how an addition knows that its operand is a
//! product which it may fuse, and how an access knows which object its pointer is based on.

use negzero_ir::Type;
use negzero_term::{Format, Graph, Term};

use crate::address::Part;
use crate::memory::RESULT_POINTER;
use crate::types::format_of;

/// One scalar of a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lane {
    pub bits: Term,
    pub poison: Term,
    /// Whether it descends from a signalling NaN, where that is not simply read off `bits`.
    pub signalling: Option<Term>,
    pub origin: Origin,
}

/// What later instructions need to know of where a scalar came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Plain,
    /// `undef`, which takes a new value at each use.
    Undef,
    /// Float arithmetic, which a `reassoc` user may rearrange.
    Arithmetic,
    Product(Product),
    /// `term + 1`, or `term - 1`, which a `contract` multiplication may leave unrounded.
    Increment {
        term: Term,
        down: Term,
    },
    /// The square root of a value, negated if so marked, which a division may absorb.
    Root {
        radicand: Term,
        negated: Term,
    },
    /// A pointer based on the parameter at this position.
    Parameter(usize),
    /// A pointer that may be based on an `alloca`.
    Frame(Object),
    /// A pointer that is based on a global.
    Global(Object),
}

/// A multiplication that a `contract` addition may leave unrounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Product {
    pub factors: [Term; 2],
    /// The value may also be computed as a product of other factors.
    pub unlisted: bool,
}

impl Product {
    /// Any float as a product. One that is no product is `x * 1.0`, which fusing does not change.
    pub fn of(g: &Graph, format: Format, lane: Lane) -> Product {
        match lane.origin {
            Origin::Product(product) => product,
            _ => Product {
                factors: [lane.bits, g.number(format, 1.0)],
                unlisted: false,
            },
        }
    }
}

/// Where a load, a store or an atomic goes.
#[derive(Clone, Debug)]
pub(crate) struct Pointer {
    pub parts: Vec<Part>,
    pub origin: Origin,
    pub align: u64,
    /// Whether it is flat, and a compiler cannot tell which space it points into.
    pub is_generic: bool,
}

/// The memory that a pointer may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub start: Term,
    pub size: Term,
}

impl Object {
    /// An `alloca`, or for any other private pointer all of the caller's objects as one.
    pub fn of(g: &Graph, origin: Origin) -> Object {
        match origin {
            Origin::Frame(object) => object,
            _ => Object {
                start: g.constant(32, 0),
                size: g.constant(32, RESULT_POINTER),
            },
        }
    }
}

impl Lane {
    pub fn new(bits: Term, poison: Term) -> Lane {
        Lane {
            bits,
            poison,
            signalling: None,
            origin: Origin::Plain,
        }
    }

    pub fn defined(g: &Graph, bits: Term) -> Lane {
        Lane::new(bits, g.bool(false))
    }

    pub fn poison(g: &Graph, width: u32) -> Lane {
        Lane::new(g.constant(width, 0), g.bool(true))
    }

    pub fn poisoned_if(self, g: &Graph, condition: Term) -> Lane {
        Lane {
            poison: g.or(self.poison, condition),
            ..self
        }
    }

    /// Visits every term that describes this value.
    pub fn for_each_term(&mut self, mut visit: impl FnMut(&mut Term)) {
        let hidden = match &mut self.origin {
            Origin::Product(Product {
                factors: [a, b], ..
            })
            | Origin::Increment { term: a, down: b }
            | Origin::Root {
                radicand: a,
                negated: b,
            }
            | Origin::Frame(Object { start: a, size: b })
            | Origin::Global(Object { start: a, size: b }) => Some([a, b]),
            Origin::Plain | Origin::Undef | Origin::Arithmetic | Origin::Parameter(_) => None,
        };
        let plain = [&mut self.bits, &mut self.poison].into_iter();
        for term in plain
            .chain(&mut self.signalling)
            .chain(hidden.into_iter().flatten())
        {
            visit(term);
        }
    }

    pub fn is_computed(self) -> bool {
        matches!(
            self.origin,
            Origin::Arithmetic
                | Origin::Product(_)
                | Origin::Increment { .. }
                | Origin::Root { .. }
        )
    }

    /// The result of an operation that a compiler may replace with its `operand`.
    pub fn repeating(self, operand: Lane) -> Lane {
        if !operand.is_absorbable() {
            return self;
        }
        Lane {
            origin: operand.origin,
            ..self
        }
    }

    /// Whether a later operation may fuse with the one that computed this value.
    pub fn is_absorbable(self) -> bool {
        self.is_computed() && self.origin != Origin::Arithmetic
    }

    pub fn negated(self, g: &Graph, format: Format) -> Lane {
        let origin = match self.origin {
            Origin::Product(product) => Origin::Product(Product {
                factors: [g.fneg(product.factors[0]), product.factors[1]],
                ..product
            }),
            Origin::Root { radicand, negated } => Origin::Root {
                radicand,
                negated: g.not(negated),
            },
            Origin::Increment { term, down } => Origin::Increment {
                term: g.fneg(term),
                down: g.not(down),
            },
            other => other,
        };
        Lane {
            bits: g.fneg(self.bits),
            signalling: Some(self.may_signal(g, format)),
            origin,
            ..self
        }
    }

    /// The origin of this value once it is given `sign`. A compiler that knows the sign to be right
    /// already drops the operation, and may then absorb what is behind it.
    pub fn origin_with_sign(self, g: &Graph, sign: Term) -> Origin {
        let flips = g.xor(sign, g.sign(self.bits));
        match self.origin {
            Origin::Product(product) => {
                let [a, b] = product.factors;
                Origin::Product(Product {
                    factors: [g.with_sign(a, sign), g.fabs(b)],
                    ..product
                })
            }
            Origin::Root { radicand, negated } => Origin::Root {
                radicand,
                negated: g.xor(negated, flips),
            },
            Origin::Increment { term, down } => Origin::Increment {
                term: g.with_sign(term, g.xor(g.sign(term), flips)),
                down: g.xor(down, flips),
            },
            Origin::Arithmetic => Origin::Arithmetic,
            _ => Origin::Plain,
        }
    }

    pub fn may_signal(self, g: &Graph, format: Format) -> Term {
        self.signalling
            .unwrap_or_else(|| g.is_signalling(format, self.bits))
    }

    /// `self` where `condition` holds, else `other`. Both are of type `ty`. Unless `condition` is a
    /// constant, both are `undef` itself or neither is.
    pub fn or_else(self, g: &Graph, ty: &Type, condition: Term, other: Lane) -> Lane {
        if let Some(chosen) = g.value(condition) {
            return if chosen == 1 { self } else { other };
        }
        let origin = self.origin_or_else(g, format_of(ty), condition, other);
        let signalling = format_of(ty).map(|format| {
            g.ite(
                condition,
                self.may_signal(g, format),
                other.may_signal(g, format),
            )
        });
        let (bits, poison) = (
            g.ite(condition, self.bits, other.bits),
            g.ite(condition, self.poison, other.poison),
        );
        Lane {
            bits,
            poison,
            signalling,
            origin,
        }
    }

    fn origin_or_else(
        self,
        g: &Graph,
        format: Option<Format>,
        condition: Term,
        other: Lane,
    ) -> Origin {
        let pick = |ours, theirs| g.ite(condition, ours, theirs);
        match (self.origin, other.origin, format) {
            (Origin::Undef, Origin::Undef, _) => Origin::Undef,
            (Origin::Frame(_), ..) | (_, Origin::Frame(_), _) => {
                let [ours, theirs] = [self, other].map(|lane| Object::of(g, lane.origin));
                Origin::Frame(Object {
                    start: pick(ours.start, theirs.start),
                    size: pick(ours.size, theirs.size),
                })
            }
            (Origin::Global(ours), Origin::Global(theirs), _)
                if g.width(ours.start) == g.width(theirs.start) =>
            {
                Origin::Global(Object {
                    start: pick(ours.start, theirs.start),
                    size: pick(ours.size, theirs.size),
                })
            }
            (Origin::Product(_), _, Some(format)) | (_, Origin::Product(_), Some(format)) => {
                let [ours, theirs] = [self, other].map(|lane| Product::of(g, format, lane));
                Origin::Product(Product {
                    factors: [0, 1].map(|at| pick(ours.factors[at], theirs.factors[at])),
                    unlisted: ours.unlisted || theirs.unlisted,
                })
            }
            (
                Origin::Root { radicand, negated },
                Origin::Root {
                    radicand: theirs,
                    negated: their_sign,
                },
                _,
            ) => Origin::Root {
                radicand: pick(radicand, theirs),
                negated: pick(negated, their_sign),
            },
            (
                Origin::Increment { term, down },
                Origin::Increment {
                    term: theirs,
                    down: their_sign,
                },
                _,
            ) => Origin::Increment {
                term: pick(term, theirs),
                down: pick(down, their_sign),
            },
            _ if self.is_computed() || other.is_computed() => Origin::Arithmetic,
            (Origin::Parameter(ours), Origin::Parameter(theirs), _) if ours == theirs => {
                self.origin
            }
            _ => Origin::Plain,
        }
    }
}

/// Whether any of the scalars is poison.
pub(crate) fn any_poison(g: &Graph, lanes: &[Lane]) -> Term {
    g.any(lanes.iter().map(|lane| lane.poison))
}

/// The same bits, first scalar lowest, cut into scalars of `width`. The last may be narrower.
pub(crate) fn regroup(g: &Graph, lanes: &[Lane], width: u32) -> Vec<Lane> {
    let mut groups: Vec<Lane> = Vec::new();
    for lane in lanes {
        let mut used = 0;
        while used < g.width(lane.bits) {
            let open = groups.pop_if(|group| g.width(group.bits) < width);
            let room = width - open.map_or(0, |group| g.width(group.bits));
            let piece = g.extract(lane.bits, used, room.min(g.width(lane.bits) - used));
            used += g.width(piece);
            groups.push(match open {
                Some(group) => {
                    Lane::new(g.concat(piece, group.bits), g.or(group.poison, lane.poison))
                }
                None => Lane::new(piece, lane.poison),
            });
        }
    }
    groups
}

pub(super) fn misaligned(g: &Graph, address: Term, align: u64) -> Term {
    match align.max(1).ilog2() {
        0 => g.bool(false),
        low => g.not(g.equals(g.extract(address, 0, low.min(g.width(address))), 0)),
    }
}

/// The exponent of an `ldexp` in 32 bits. One that needs more is as good as the nearest that fits.
pub(super) fn limited_power(g: &Graph, power: Term) -> Term {
    let limit = |value: i32| g.constant(64, value as u64);
    match g.width(power) {
        ..=32 => g.sext(power, 32),
        _ => g.zext(
            g.smin(g.smax(g.sext(power, 64), limit(i32::MIN)), limit(i32::MAX)),
            32,
        ),
    }
}
