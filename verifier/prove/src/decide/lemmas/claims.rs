//! What the claims of most lemmas are made from.

use negzero_term::{Format, Graph, Kind, Term};

use crate::decide::rewrite::normalise;

pub(super) fn floats<const N: usize>(g: &Graph, format: Format) -> [Term; N] {
    std::array::from_fn(|at| {
        g.variable(
            &format!("{} {at}", format.name()),
            Kind::Input,
            format.width(),
        )
    })
}

/// The claims that the normal form of each term has the term's value.
pub(super) fn preserved(g: &Graph, terms: impl IntoIterator<Item = Term>) -> Vec<Term> {
    terms
        .into_iter()
        .map(|term| g.eq(term, normalise(g, term)))
        .collect()
}
