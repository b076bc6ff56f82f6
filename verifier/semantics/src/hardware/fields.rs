//! Bytes and bit fields picked out of integers.
//!
//! These are `v_perm_b32` and the `bfe` family. Their selectors, offsets and widths are terms, so
//! they need not be constants.

use negzero_term::{Graph, Term};

/// Four bytes chosen by those of `selector` from the eight of `high` and `low`.
pub fn perm(g: &Graph, high: Term, low: Term, selector: Term) -> Term {
    let both = g.concat(high, low);
    let candidate = |code: u32| match code {
        0..8 => g.extract(both, 8 * code, 8),
        8..12 => g.sext(g.bit(both, 16 * (code - 8) + 15), 8),
        12 => g.constant(8, 0),
        _ => g.constant(8, 0xff),
    };
    let byte = |at: u32| {
        let code = g.extract(selector, 8 * at, 8);
        match g.value(code) {
            Some(code) => candidate(code as u32),
            None => (0..13).fold(candidate(13), |rest, each| {
                g.ite(g.equals(code, each.into()), candidate(each), rest)
            }),
        }
    };
    g.join(&[0, 1, 2, 3].map(byte))
}

/// The field of `x` that starts at bit `offset` and is `width` bits long, extended. All three are
/// equally wide. A field that passes the top of `x` ends there.
pub fn bit_field(g: &Graph, signed: bool, x: Term, offset: Term, width: Term) -> Term {
    let size = g.width(x);
    let whole = g.constant(size, size.into());
    let spare = g.sub(whole, g.umin(width, whole));
    if signed {
        let field = g.ashr(g.shl(g.ashr(x, offset), spare), spare);
        g.ite(g.equals(width, 0), g.constant(size, 0), field)
    } else {
        g.lshr(g.shl(g.lshr(x, offset), spare), spare)
    }
}

/// `v_bfe`: a field of the 32-bit `x`. Only the low five bits of `offset` and `width` count.
pub fn bfe(g: &Graph, signed: bool, x: Term, offset: Term, width: Term) -> Term {
    let [offset, width] = [offset, width].map(|t| g.zext(g.extract(t, 0, 5), 32));
    bit_field(g, signed, x, offset, width)
}
