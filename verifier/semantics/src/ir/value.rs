//! IR values as terms: a list of scalars, each with its own poison bit.

use negzero_ir::{FloatKind, Type};
use negzero_term::{Format, Graph, Term};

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
    /// The product of two factors, which a `contract` addition may leave unrounded.
    Product([Term; 2]),
    /// The square root of a value, negated if so marked, which a division may absorb.
    Root {
        radicand: Term,
        negated: bool,
    },
    /// A pointer based on the parameter at this position.
    Parameter(usize),
    /// A pointer into an `alloca`.
    Frame,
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

    pub fn is_computed(self) -> bool {
        matches!(
            self.origin,
            Origin::Arithmetic | Origin::Product(_) | Origin::Root { .. }
        )
    }

    pub fn may_signal(self, g: &Graph, format: Format) -> Term {
        self.signalling
            .unwrap_or_else(|| g.is_signalling(format, self.bits))
    }

    /// `self` where `condition` holds, else `other`. Both are of type `ty`.
    pub fn or_else(self, g: &Graph, ty: &Type, condition: Term, other: Lane) -> Lane {
        if let Some(chosen) = g.value(condition) {
            return if chosen == 1 { self } else { other };
        }
        let origin = match (self.origin, other.origin) {
            (Origin::Frame, _) | (_, Origin::Frame) => Origin::Frame,
            _ if self.is_computed() || other.is_computed() => Origin::Arithmetic,
            (Origin::Parameter(a), Origin::Parameter(b)) if a == b => self.origin,
            _ => Origin::Plain,
        };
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

/// The format of a float type, or of a vector's float elements.
pub fn format_of(ty: &Type) -> Option<Format> {
    ty.float_kind().map(|kind| match kind {
        FloatKind::Half => Format::F16,
        FloatKind::BFloat => Format::BF16,
        FloatKind::Single => Format::F32,
        FloatKind::Double => Format::F64,
    })
}
