//! Values in the registers and stack slots of a calling convention.
//!
//! A function's arguments and an unknown callee's results are put there. A function's results and
//! an unknown callee's arguments are read from there.

use negzero_ir::Type;
use negzero_isa::Register;
use negzero_isa::convention::{Form, Leaf, Location as Home, Piece};
use negzero_term::{Format, Graph, Term};

use crate::amdgpu::Location;
use crate::ir::Lane;
use crate::observe::{in_first_lane, observation};
use crate::types::{format_of, is_wide, scalar_types};
use crate::wave::Wave;
use crate::{Observation, Place};

pub(super) fn location(register: Register) -> Location {
    Location::of(register)
        .next()
        .unwrap_or(Location::Vector(register.index))
}

/// `float` as a conversion instruction gives it, with the top of a NaN's payload kept and quieted.
fn converted(g: &Graph, from: Format, to: Format, float: Term) -> Term {
    let payload = g.insert(
        g.moved_payload(from, to, float),
        to.fraction_bits() - 1,
        g.bool(true),
    );
    g.with_nan(to, g.convert(from, to, float), payload)
}

/// The pieces of each term of a value, from those of each of its leaves.
pub(super) fn pieces_of<'a>(ty: &Type, leaves: &'a [Leaf]) -> Vec<&'a [Piece]> {
    let split = |(pieces, leaf): (&'a Leaf, Type)| match is_wide(&leaf) {
        true => <[_; 2]>::from(pieces.split_at(pieces.len().min(2))).to_vec(),
        false => vec![&pieces[..]],
    };
    leaves.iter().zip(ty.leaves()).flat_map(split).collect()
}

/// What each piece of `scalar` sets in its place: the place, the lowest bit there, and the bits.
pub(super) fn fields(g: &Graph, scalar: Term, pieces: &[Piece]) -> Vec<(Home, u32, Term)> {
    let mut used = 0;
    let field = |piece: &Piece| {
        let bits = g.extract(scalar, used, piece.bits);
        used += piece.bits;
        let (offset, bits) = match piece.form {
            Form::Plain => (piece.offset, bits),
            Form::ZeroExtended => (piece.offset, g.zext(bits, 32 - piece.offset)),
            Form::SignExtended => (piece.offset, g.sext(bits, 32 - piece.offset)),
            Form::HalfAsF32 => (0, converted(g, Format::F16, Format::F32, bits)),
            Form::BfloatAsF32 => (0, g.concat(bits, g.constant(16, 0))),
        };
        (piece.location, offset, bits)
    };
    pieces.iter().map(field).collect()
}

/// The machine's state, where a value is read from it.
pub(super) struct Holder<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    /// The 32 bits at a place.
    pub word: &'a dyn Fn(Home) -> Term,
}

impl Holder<'_> {
    /// Pairs the scalars of a value with what the machine holds. `place` names each by its position.
    /// Tells too whether an SGPR stands for lanes that may have different values.
    pub fn observe(
        &self,
        (ty, leaves): (&Type, &[Leaf]),
        expected: &[Lane],
        place: impl Fn(usize) -> Place,
    ) -> (Vec<Observation>, bool) {
        let (mut observations, mut is_of_first_lane) = (Vec::new(), false);
        let scalars = pieces_of(ty, leaves).into_iter().zip(scalar_types(ty));
        for (at, (pieces, ty)) in scalars.enumerate().filter(|it| !it.1.0.is_empty()) {
            let mut own = self.scalar(pieces, format_of(&ty), expected[at], place(at));
            if pieces
                .iter()
                .filter_map(Piece::register)
                .any(|it| !location(it).is_per_lane())
            {
                is_of_first_lane |= in_first_lane(self.g, self.wave, &mut own[0]);
            }
            observations.extend(own);
        }
        (observations, is_of_first_lane)
    }

    /// One scalar, and then the extension above it if one is promised.
    fn scalar(
        &self,
        pieces: &[Piece],
        format: Option<Format>,
        mut expected: Lane,
        place: Place,
    ) -> Vec<Observation> {
        let (g, mut extensions) = (self.g, Vec::new());
        let part = |piece: &Piece| {
            let word = (self.word)(piece.location);
            let bits = g.extract(word, piece.offset, piece.bits);
            match piece.form {
                Form::Plain => bits,
                Form::ZeroExtended | Form::SignExtended => {
                    let extend = if piece.form == Form::ZeroExtended {
                        Graph::zext
                    } else {
                        Graph::sext
                    };
                    let extended = Lane::new(extend(g, bits, 32), expected.poison);
                    let place = if matches!(place, Place::Result(_)) {
                        Place::Extension
                    } else {
                        place
                    };
                    extensions.push(observation(place, None, extended, Lane::defined(g, word)));
                    bits
                }
                // The receiver narrows these, which quiets a NaN.
                Form::HalfAsF32 => {
                    expected.bits = g.quieted(Format::F16, expected.bits);
                    converted(g, Format::F32, Format::F16, word)
                }
                Form::BfloatAsF32 => {
                    expected.bits = g.quieted(Format::BF16, expected.bits);
                    g.extract(g.quieted(Format::F32, word), piece.offset, piece.bits)
                }
            }
        };
        let actual = Lane::defined(g, g.join(&Vec::from_iter(pieces.iter().map(part))));
        extensions.insert(0, observation(place, format, expected, actual));
        extensions
    }
}
