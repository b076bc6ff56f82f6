//! Holds rewriting and the loosening of goals against the scalar evaluator, on random graphs.
//!
//! A lemma is about one rewrite on unknown operands. This is about what they do together, and about
//! the code that decides where each applies. A test and the `rewrite` fuzz target both run it.

mod failure;
mod generate;
mod loosening;

use std::hash::BuildHasher;

use negzero_term::{Graph, Op, Term};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rustc_hash::FxBuildHasher;

use super::rewrite::{Normaliser, axioms};
use super::sat::patterns;
use crate::assignment::{Assignment, unknown_of};
use failure::require;

const INPUTS: usize = 24;

/// Checks every property on the graph that `bytes` describe.
///
/// # Panics
/// If one does not hold, with the graph and the input.
pub fn check(bytes: &[u8]) {
    let g = &Graph::new();
    let terms = generate::terms(g, bytes);
    let mut rng = SmallRng::seed_from_u64(FxBuildHasher.hash_one(bytes));
    let mut normaliser = Normaliser::new(g, None);
    let normal: Vec<Term> = terms.iter().map(|&term| normaliser.whole(term)).collect();
    let axioms = axioms_about(g, &terms);
    let roots = [&terms[..], &normal, &axioms].concat();
    let inputs: Vec<Assignment> = (0..INPUTS).map(|_| input(g, &terms, &mut rng)).collect();
    for input in &inputs {
        let values = input.evaluate(g, &roots);
        for (&term, &normal) in terms.iter().zip(&normal) {
            let same = values[&term] == values[&normal];
            require(g, same, "the normal form differs", &[term, normal], &values);
        }
        for &axiom in &axioms {
            require(
                g,
                values[&axiom] == 1,
                "an axiom is false",
                &[axiom],
                &values,
            );
        }
    }
    loosening::check(g, &terms, &inputs);
    loosening::check(g, &normal, &inputs);
}

/// What the abstraction would assert about the float operations among `terms`.
fn axioms_about(g: &Graph, terms: &[Term]) -> Vec<Term> {
    let mut operations = g.cone(terms);
    operations.retain(|&term| matches!(g.node(term).op, Op::Float(..)));
    let kind = |term| (g.node(term).op, g.width(g.node(term)[0]));
    let mut all = Vec::new();
    for (at, &term) in operations.iter().enumerate() {
        all.extend(axioms::special_cases(g, term));
        let alike = operations[..at]
            .iter()
            .rfind(|&&other| kind(other) == kind(term));
        all.extend(alike.map(|&other| axioms::congruence(g, other, term)));
    }
    all
}

fn input(g: &Graph, terms: &[Term], rng: &mut SmallRng) -> Assignment {
    let mut unknowns = g.cone(terms);
    unknowns.retain(|&term| unknown_of(g, term).is_some());
    let widths: Vec<u32> = unknowns.iter().map(|&term| g.width(term)).collect();
    // Unknowns are asked for in the order of the cone, but a function only once for each argument.
    let mut values = patterns::values(rng, &widths).into_iter();
    let mut input = Assignment::default();
    input.complete(g, terms, |_, _| values.next().unwrap_or(0));
    input
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn rewriting_and_loosening_are_sound_on_random_graphs() {
        let mut rng = SmallRng::seed_from_u64(1);
        for _ in 0..2_000 {
            let mut bytes = vec![0; rng.random_range(20..200)];
            rng.fill(&mut bytes[..]);
            check(&bytes);
        }
    }

    #[test]
    fn any_bytes_are_a_graph() {
        for bytes in [&[][..], &[0; 4096], &[0xff; 4096]] {
            check(bytes);
        }
    }
}
