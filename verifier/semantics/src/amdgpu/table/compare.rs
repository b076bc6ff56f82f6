//! Comparisons, vector and scalar.
//!
//! Each row has a predicate, and all rows for floats or for integers share one meaning. `v_cmp`
//! writes a lane mask, `v_cmpx` writes EXEC, and `s_cmp` writes SCC.

use negzero_term::{Predicate, Term};

use super::builder::*;
use super::chips::*;
use super::float::having;
use crate::amdgpu::row::Type::{ExecMask, Mask, Scc};
use crate::amdgpu::row::*;

const NEVER: Predicate = Predicate::NEVER;
const EQ: Predicate = Predicate::EQUAL;
const GT: Predicate = Predicate::GREATER;
const LT: Predicate = Predicate::LESS;
const GE: Predicate = GT.or(EQ);
const LE: Predicate = LT.or(EQ);
const LG: Predicate = LT.or(GT);
const ORDERED: Predicate = Predicate::ORDERED;

/// Each predicate, by its name in a mnemonic. gfx11 spells `tru` as `t`.
#[rustfmt::skip]
const FLOAT_PREDICATES: [(&str, Predicate); 17] = [
    ("f", NEVER), ("eq", EQ), ("gt", GT), ("ge", GE), ("lt", LT), ("le", LE), ("lg", LG), ("o", ORDERED),
    ("u", ORDERED.negated()), ("nlg", LG.negated()), ("nle", LE.negated()), ("nlt", LT.negated()),
    ("nge", GE.negated()), ("ngt", GT.negated()), ("neq", EQ.negated()),
    ("tru", NEVER.negated()), ("t", NEVER.negated()),
];
#[rustfmt::skip]
const INTEGER_PREDICATES: [(&str, Predicate); 8] = [
    ("f", NEVER), ("eq", EQ), ("gt", GT), ("ge", GE), ("lt", LT), ("le", LE), ("ne", LG), ("t", ORDERED),
];

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    let floats: Meaning = |o| o.fcmp(o.format(), o.row.predicate, o.a, o.b);
    let class: Meaning = |o| o.in_classes(o.format(), o.a, o.b);
    for ty in [F16, F32, F64] {
        let f = ty.name();
        for (name, predicate) in FLOAT_PREDICATES {
            let chips = match name {
                "f" | "tru" => until(GFX11),
                "t" => GFX11,
                _ => ALL,
            };
            vector(t, &format!("{name}_{f}"), chips & having(ty), [ty; 2], floats, |t| t.predicate(predicate));
            if chips == ALL && ty != F64 {
                t.alu(format!("s_cmp_{name}_{f}"), SCALAR_FLOAT, Scc, &[ty; 2], floats).predicate(predicate);
            }
        }
        let classes = if ty == F16 { B16 } else { B32 };
        vector(t, &format!("class_{f}"), having(ty), [ty, classes], class, |t| t.denormals(Denormals::Kept));
    }
    for ty in [I16, B16, I32, B32, I64, B64] {
        let i = ty.name();
        for (name, predicate) in INTEGER_PREDICATES {
            let constant = matches!(name, "f" | "t");
            let chips = match (ty.width(), constant) {
                (16, true) => between(GFX8, GFX9),
                (16, false) => since(GFX8),
                (_, true) => until(GFX11),
                (_, false) => ALL,
            };
            vector(t, &format!("{name}_{i}"), chips, [ty; 2], integers, |t| t.predicate(predicate));
            let name = if name == "ne" { "lg" } else { name };
            if ty.width() == 32 && !constant {
                let short = if ty.is_signed() { I16 } else { B16 };
                t.alu(format!("s_cmp_{name}_{i}"), ALL, Scc, &[ty; 2], integers).predicate(predicate);
                t.alu(format!("s_cmpk_{name}_{i}"), until(GFX11), Scc, &[ty, short], integers).predicate(predicate);
            } else if ty == B64 && matches!(name, "eq" | "lg") {
                t.alu(format!("s_cmp_{name}_{i}"), since(GFX8), Scc, &[ty; 2], integers).predicate(predicate);
            }
        }
    }
}

/// `v_cmp` and `v_cmpx`. Before gfx10 `v_cmpx` writes a mask and EXEC, and from then on only EXEC.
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

    // Integers are always ordered, so `>=` is the negation of `<`, and so on.
    let (holds, inverted) = match o.row.predicate {
        EQ => (o.eq(a, b), false),
        LG => (o.eq(a, b), true),
        GT => (less(b, a), false),
        LE => (less(b, a), true),
        LT => (less(a, b), false),
        GE => (less(a, b), true),
        constant => (o.bool(false), constant == ORDERED),
    };
    o.xor(holds, o.bool(inverted))
}
