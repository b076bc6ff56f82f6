//! A float's fields, and the classes that they tell.

use crate::{Class, Format, Graph, Term};

pub(super) fn exponent_field(g: &Graph, format: Format, float: Term) -> Term {
    g.extract(float, format.fraction_bits(), format.exponent_bits())
}

pub(super) fn fraction(g: &Graph, format: Format, float: Term) -> Term {
    g.extract(float, 0, format.fraction_bits())
}

pub(super) fn is(g: &Graph, class: Class, format: Format, float: Term) -> Term {
    let field = match class {
        Class::Nan | Class::Infinite => u64::MAX,
        Class::Zero | Class::Denormal => 0,
    };
    let empty = g.equals(fraction(g, format, float), 0);
    g.and(
        g.equals(exponent_field(g, format, float), field),
        match class {
            Class::Infinite | Class::Zero => empty,
            Class::Nan | Class::Denormal => g.not(empty),
        },
    )
}
