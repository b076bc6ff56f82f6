//! Brings a term into the normal form, in which two ways to compute a float are the same node.
//!
//! It walks down from the root, asking only for the bits that are used. Each float operand is split
//! into its `Parts`, through whatever moves, selections and sign changes lie on the way, so that
//! costly operations see magnitudes alone and never a NaN's payload.

use negzero_term::{Class, Format, Graph, Node, Op, Term};
use rustc_hash::FxHashMap;

use super::magnitudes::Magnitudes;
use super::parts::{Parts, deeper};
use super::{bfloat, signs};
use crate::decide::solver::Dump;

/// A term with the same value as `term`, in normal form.
pub(crate) fn normalise(g: &Graph, term: Term) -> Term {
    Normaliser::new(g, None).whole(term)
}

/// Remembers what it has normalised, so that goals of one graph share the work.
pub(crate) struct Normaliser<'g> {
    g: &'g Graph,
    magnitudes: Magnitudes<'g>,
    roundings: bfloat::Roundings<'g>,
    slices: FxHashMap<(Term, u32, u32), Term>,
    parts: FxHashMap<(Term, Format), Parts>,
}

impl<'g> Normaliser<'g> {
    pub fn new(g: &'g Graph, dump: Option<&'g Dump>) -> Self {
        Normaliser {
            g,
            magnitudes: Magnitudes::new(g),
            roundings: bfloat::Roundings::new(dump),
            slices: FxHashMap::default(),
            parts: FxHashMap::default(),
        }
    }

    pub fn whole(&mut self, term: Term) -> Term {
        self.slice(term, 0, self.g.width(term))
    }

    fn slice(&mut self, term: Term, low: u32, width: u32) -> Term {
        if let Some(&known) = self.slices.get(&(term, low, width)) {
            return known;
        }
        let normal = deeper(|| self.new_slice(term, low, width));
        self.slices.insert((term, low, width), normal);
        normal
    }

    fn new_slice(&mut self, term: Term, low: u32, width: u32) -> Term {
        let (g, node) = (self.g, self.g.node(term));
        let number = |parts: Parts| g.extract(g.concat(parts.sign, parts.magnitude), low, width);
        if let Some(tie) = self.signed_tie(node) {
            return tie;
        }
        let whole = match node.op {
            Op::Extract { low: inner } => return self.slice(node[0], inner + low, width),
            Op::Concat if width < node.width => return self.whole(g.extract(term, low, width)),
            Op::Not | Op::And | Op::Or | Op::Xor => {
                let operands: Vec<Term> = node
                    .operands()
                    .iter()
                    .map(|&operand| self.slice(operand, low, width))
                    .collect();
                return g.build(node.op, width, &operands);
            }
            Op::Ite => return self.selection(node, low, width),
            Op::WithNan(format) => {
                let parts = self.parts(node[0], format);
                let quiet = format.fraction_bits() - 1;
                let lower = self.slice(node[1], 0, quiet);
                let quiet = g.or(self.slice(node[1], quiet, 1), g.equals(lower, 0));
                let sign = self.slice(node[1], format.width() - 1, 1);
                let nan = g.join(&[
                    lower,
                    quiet,
                    g.constant(format.exponent_bits(), u64::MAX),
                    sign,
                ]);
                return g.ite(parts.nan, g.extract(nan, low, width), number(parts));
            }
            Op::Float(_, format, _) => {
                let parts = self.parts(term, format);
                return g.ite(
                    parts.nan,
                    g.constant(width, format.nan() >> low),
                    number(parts),
                );
            }
            Op::Is(class, format) => {
                let parts = self.parts(node[0], format);
                if class == Class::Nan {
                    parts.nan
                } else {
                    g.and(
                        g.not(parts.nan),
                        self.magnitudes.is(class, format, parts.magnitude),
                    )
                }
            }
            Op::FloatLess(format) | Op::FloatEqual(format) => {
                let [a, b] = [node[0], node[1]].map(|operand| self.parts(operand, format));
                signs::compare(
                    &mut self.magnitudes,
                    node.op == Op::FloatLess(format),
                    format,
                    a,
                    b,
                )
            }
            Op::ToInt { format, .. } => {
                g.build(node.op, node.width, &[self.packed(node[0], format)])
            }
            Op::Elementary(_) => g.build(node.op, node.width, &[self.packed(node[0], Format::F64)]),
            _ => {
                let operands: Vec<Term> = node
                    .operands()
                    .iter()
                    .map(|&operand| self.whole(operand))
                    .collect();
                g.build(node.op, node.width, &operands)
            }
        };
        g.extract(whole, low, width)
    }

    /// `a == b && sign_bit(a)` = `a == b && parts(a).sign`, since what compares equal is no NaN.
    fn signed_tie(&mut self, node: Node) -> Option<Term> {
        let g = self.g;
        let &[first, second] = node.operands() else {
            return None;
        };
        [(first, second), (second, first)]
            .into_iter()
            .find_map(|(equal, sign)| {
                let compared = g.node(equal);
                let (Op::And, Op::FloatEqual(format)) = (node.op, compared.op) else {
                    return None;
                };
                let signed = compared
                    .operands()
                    .iter()
                    .find(|&&operand| g.sign(operand) == sign)?;
                Some(g.and(self.whole(equal), self.parts(*signed, format).sign))
            })
    }

    /// A slice of `c ? a : b` = `c ?` the slice of `a :` the slice of `b`.
    fn selection(&mut self, node: Node, low: u32, width: u32) -> Term {
        let (g, condition) = (self.g, self.whole(node[0]));
        if let Some(taken) = g.value(condition) {
            return self.slice(node[2 - taken as usize], low, width);
        }
        let then = self.slice(node[1], low, width);
        if node.width == 32
            && low >= 16
            && let [if_nan, otherwise] = [node[1], node[2]].map(|arm| g.extract(arm, 16, 16))
            && let Some(single) =
                self.roundings
                    .operand(&mut self.magnitudes, node[0], if_nan, otherwise)
        {
            let parts = self.parts(g.convert(Format::F32, Format::BF16, single), Format::BF16);
            return g.ite(
                condition,
                then,
                g.extract(g.concat(parts.sign, parts.magnitude), low - 16, width),
            );
        }
        // `is_nan(x) ? y : x` = `is_nan(x) ? y : sign(x) ++ magnitude(x)`: no payload is kept.
        if let Op::Is(Class::Nan, format) = g.node(node[0]).op
            && node.width == format.width()
            && let parts = self.parts(node[2], format)
            && parts.nan == condition
        {
            return g.ite(
                condition,
                then,
                g.extract(g.concat(parts.sign, parts.magnitude), low, width),
            );
        }
        g.ite(condition, then, self.slice(node[2], low, width))
    }

    /// The float with every NaN made the same.
    fn packed(&mut self, term: Term, format: Format) -> Term {
        let parts = self.parts(term, format);
        signs::pack(self.g, format, parts)
    }

    fn parts(&mut self, term: Term, format: Format) -> Parts {
        if let Some(&known) = self.parts.get(&(term, format)) {
            return known;
        }
        let parts = deeper(|| {
            self.known_parts(term, format)
                .unwrap_or_else(|| self.raw_parts(term, format))
        });
        self.parts.insert((term, format), parts);
        parts
    }

    /// The parts of bits that are nothing more than bits.
    fn raw_parts(&mut self, term: Term, format: Format) -> Parts {
        let (g, top) = (self.g, format.width() - 1);
        let magnitude = self.slice(term, 0, top);
        Parts {
            nan: g.ult(g.constant(top, format.infinity()), magnitude),
            sign: self.slice(term, top, 1),
            magnitude,
        }
    }

    fn known_parts(&mut self, term: Term, format: Format) -> Option<Parts> {
        let (g, node) = (self.g, self.g.node(term));
        match node.op {
            Op::WithNan(own) if own == format => Some(self.parts(node[0], format)),
            Op::Float(op, own, rounding) if own == format => {
                let (from, count) = signs::float_operands(op, format, node.operands().len());
                let floats: Vec<Parts> = node.operands()[..count]
                    .iter()
                    .map(|&operand| self.parts(operand, from))
                    .collect();
                let integer = node
                    .operands()
                    .get(count)
                    .map(|&operand| self.whole(operand));
                Some(signs::operation(
                    &mut self.magnitudes,
                    (op, format, rounding),
                    &floats,
                    integer,
                ))
            }
            _ => self
                .with_other_sign(term, format)
                .or_else(|| self.widened_bfloat(term, format))
                .or_else(|| {
                    let (condition, then, otherwise) = cofactors(g, term)?;
                    Some(self.selected(condition, then, otherwise, format))
                }),
        }
    }

    /// `parts(s ++ magnitude(x))` = `parts(x)` with the sign `s`.
    fn with_other_sign(&mut self, term: Term, format: Format) -> Option<Parts> {
        let g = self.g;
        let magnitude = g.node(g.magnitude(term));
        let Op::Extract { low } = magnitude.op else {
            return None;
        };
        let other = (low + format.width() <= g.width(magnitude[0]))
            .then(|| g.extract(magnitude[0], low, format.width()))?;
        if other == term {
            return None;
        }
        let parts = self.parts(other, format);
        Some(Parts {
            sign: self.sign_beside(g.sign(term), g.sign(other), parts.sign, 4),
            ..parts
        })
    }

    /// The one-bit `sign`, where the bit `old` within `depth` steps of logic is known to be `new`.
    fn sign_beside(&mut self, sign: Term, old: Term, new: Term, depth: u32) -> Term {
        let (g, node) = (self.g, self.g.node(sign));
        match node.op {
            _ if sign == old => new,
            Op::Not | Op::And | Op::Or | Op::Xor | Op::Ite if depth > 0 => {
                let operands: Vec<Term> = node
                    .operands()
                    .iter()
                    .map(|&operand| self.sign_beside(operand, old, new, depth - 1))
                    .collect();
                g.build(node.op, 1, &operands)
            }
            _ => self.whole(sign),
        }
    }

    /// `parts(b ++ 0x0000)` = `parts(b)` with 16 zeros below the magnitude, for a bfloat `b`.
    fn widened_bfloat(&mut self, term: Term, format: Format) -> Option<Parts> {
        let g = self.g;
        let lowest = g.node(*pieces(g, term).first()?);
        if format != Format::F32 || lowest.op != Op::Const(0) || !(16..32).contains(&lowest.width) {
            return None;
        }
        let parts = self.parts(g.extract(term, 16, 16), Format::BF16);
        Some(Parts {
            magnitude: g.concat(parts.magnitude, g.constant(16, 0)),
            ..parts
        })
    }

    /// `parts(c ? a : b)` = `c ? parts(a) : parts(b)`. An arm that is always a NaN has no sign or
    /// magnitude to select.
    fn selected(&mut self, test: Term, then: Term, otherwise: Term, format: Format) -> Parts {
        let (g, condition) = (self.g, self.whole(test));
        if let Some(taken) = g.value(condition) {
            return self.parts(if taken == 1 { then } else { otherwise }, format);
        }
        if format == Format::BF16
            && let Some(single) =
                self.roundings
                    .operand(&mut self.magnitudes, test, then, otherwise)
        {
            return self.parts(g.convert(Format::F32, format, single), format);
        }
        let (mut yes, no) = (self.parts(then, format), self.parts(otherwise, format));
        // In `is_denormal(x) ? y : x`, `y` is taken only where `x` is no NaN. There `false` =
        // `parts(x).nan`, and `sign_bit(x)` = `parts(x).sign`, so a flush selects only a magnitude.
        let denormal = g.is(Class::Denormal, format, otherwise);
        let tested = g.node(test);
        if test == denormal || tested.op == Op::And && tested.operands().contains(&denormal) {
            yes.sign = if g.sign(then) == g.sign(otherwise) {
                no.sign
            } else {
                yes.sign
            };
            yes.nan = if g.value(yes.nan) == Some(0) {
                no.nan
            } else {
                yes.nan
            };
        }
        let pick = |yes, no| g.ite(condition, yes, no);
        match (g.value(yes.nan), g.value(no.nan)) {
            (Some(1), _) => Parts {
                nan: g.or(condition, no.nan),
                ..no
            },
            (_, Some(1)) => Parts {
                nan: g.implies(condition, yes.nan),
                ..yes
            },
            _ => Parts {
                nan: pick(yes.nan, no.nan),
                sign: pick(yes.sign, no.sign),
                magnitude: pick(yes.magnitude, no.magnitude),
            },
        }
    }
}

/// A value as a selection between two, where its pieces are selected by one condition: a register
/// pair is selected one register at a time.
fn cofactors(g: &Graph, term: Term) -> Option<(Term, Term, Term)> {
    let split = |piece: Term| {
        let (inverted, node) = match g.node(piece) {
            node if node.op == Op::Not => (true, g.node(node[0])),
            node => (false, node),
        };
        let (low, selection) = if let Op::Extract { low } = node.op {
            (low, g.node(node[0]))
        } else {
            (0, node)
        };
        let arm = |at: usize| {
            Some(g.extract(selection[at], low, node.width))
                .map(|arm| if inverted { g.not(arm) } else { arm })
        };
        if selection.op == Op::Ite {
            Some((selection[0], arm(1)?, arm(2)?))
        } else {
            None
        }
    };
    let pieces = pieces(g, term);
    let arms: Vec<_> = pieces.iter().map(|&piece| split(piece)).collect();
    // A lone sign bit may have a condition of its own.
    let wide = arms
        .iter()
        .zip(&pieces)
        .filter(|(_, piece)| g.width(**piece) > 1)
        .filter_map(|(arms, _)| *arms);
    let condition = wide.clone().next()?.0;
    if wide.clone().any(|arms| arms.0 != condition) {
        return None;
    }
    let side = |taken: bool| {
        let piece = |(arms, &piece): (&Option<(Term, Term, Term)>, &Term)| match *arms {
            Some((own, then, otherwise)) if own == condition => {
                if taken {
                    then
                } else {
                    otherwise
                }
            }
            _ => piece,
        };
        g.join(&arms.iter().zip(&pieces).map(piece).collect::<Vec<_>>())
    };
    Some((condition, side(true), side(false)))
}

/// What a term is a concatenation of, lowest first.
fn pieces(g: &Graph, term: Term) -> Vec<Term> {
    let mut pieces = Vec::new();
    let mut rest = term;
    while let node = g.node(rest)
        && node.op == Op::Concat
    {
        pieces.push(node[0]);
        rest = node[1];
    }
    pieces.push(rest);
    pieces.reverse();
    pieces
}
