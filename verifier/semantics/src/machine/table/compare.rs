//! Comparisons, vector and scalar.

use negzero_term::Term;

use super::Type::{ExecMask, Mask, Scc};
use super::chips::*;
use super::float::having;
use super::*;
use crate::machine::operation::Operation;

/// The relations that make a comparison true, numbered as for `Graph::fcompare`.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;

/// Each name stands at the number of its set of relations.
const FLOAT_NAMES: [&str; 16] = [
    "f", "eq", "gt", "ge", "lt", "le", "lg", "o", "u", "nlg", "nle", "nlt", "nge", "ngt", "neq",
    "tru",
];
const INTEGER_NAMES: [&str; 8] = ["f", "eq", "gt", "ge", "lt", "le", "ne", "t"];

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    let floats: Meaning = |o| o.fcompare(o.format(), o.row.variant, o.a, o.b);
    let class: Meaning = |o| o.in_classes(o.format(), o.a, o.b);
    for ty in [F16, F32, F64] {
        let f = ty.name();
        for (name, relations) in FLOAT_NAMES.into_iter().chain(["t"]).zip(0..) {
            let chips = match name {
                "f" | "tru" => until(GFX11),
                "t" => GFX11,
                _ => ALL,
            };
            let relations = relations.min(15);
            vector(t, &format!("{name}_{f}"), chips & having(ty), [ty; 2], floats, |t| t.variant(relations));
            if chips == ALL && ty != F64 {
                t.alu(format!("s_cmp_{name}_{f}"), SCALAR_FLOAT, Scc, &[ty; 2], floats).variant(relations);
            }
        }
        let classes = if ty == F16 { B16 } else { B32 };
        vector(t, &format!("class_{f}"), having(ty), [ty, classes], class, |t| t.denormals(Denormals::Kept));
    }
    for ty in [I16, B16, I32, B32, I64, B64] {
        let i = ty.name();
        for (name, relations) in INTEGER_NAMES.into_iter().zip(0..) {
            let constant = matches!(name, "f" | "t");
            let chips = match (ty.width(), constant) {
                (16, true) => between(GFX8, GFX9),
                (16, false) => since(GFX8),
                (_, true) => until(GFX11),
                (_, false) => ALL,
            };
            vector(t, &format!("{name}_{i}"), chips, [ty; 2], integers, |t| t.variant(relations));
            let name = if name == "ne" { "lg" } else { name };
            if ty.width() == 32 && !constant {
                let short = if ty.is_signed() { I16 } else { B16 };
                t.alu(format!("s_cmp_{name}_{i}"), ALL, Scc, &[ty; 2], integers).variant(relations);
                t.alu(format!("s_cmpk_{name}_{i}"), until(GFX11), Scc, &[ty, short], integers).variant(relations);
            } else if ty == B64 && matches!(name, "eq" | "lg") {
                t.alu(format!("s_cmp_{name}_{i}"), since(GFX8), Scc, &[ty; 2], integers).variant(relations);
            }
        }
    }
}

/// `v_cmp`, and `v_cmpx`, which writes EXEC: before gfx10 as well as a mask, and then instead.
fn vector(
    t: &mut Table,
    name: &str,
    chips: Chips,
    sources: [Type; 2],
    meaning: Meaning,
    refine: impl Fn(&mut Table) -> &mut Table,
) {
    refine(t.alu(format!("v_cmp_{name}"), chips, Mask, &sources, meaning));
    let name = format!("v_cmpx_{name}");
    refine(t.alu(&name, chips & until(GFX9), Mask, &sources, meaning)).and(ExecMask, |o| o.result);
    refine(t.alu(name, chips & since(GFX10), ExecMask, &sources, meaning));
}

fn integers(o: &Operation) -> Term {
    let (a, b) = (o.a, o.resized(o.b, o.width(o.a)));
    let less = |a, b| {
        if o.is_signed() {
            o.slt(a, b)
        } else {
            o.ult(a, b)
        }
    };
    // A set of two or three relations is the opposite of the rest.
    let inverted = o.row.variant.count_ones() > 1;
    let holds = match if inverted {
        o.row.variant ^ 7
    } else {
        o.row.variant
    } {
        EQUAL => o.eq(a, b),
        GREATER => less(b, a),
        LESS => less(a, b),
        _ => o.bool(false),
    };
    o.xor(holds, o.bool(inverted))
}
