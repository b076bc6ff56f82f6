use negzero_term::Format::{self, F16, F32, F64};
use negzero_term::{FloatOp, Graph, Op, Rounding, scalar};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rayon::prelude::*;

use super::claims::floats;
use super::*;
use crate::decide::rewrite::circuits::circuit;
use crate::testing;

fn uses() -> impl Iterator<Item = (&'static Lemma, Format)> {
    ALL.iter()
        .flat_map(|&lemma| lemma.formats.iter().map(move |&format| (lemma, format)))
}

#[test]
fn the_quick_lemmas_are_proved() {
    let quick: Vec<_> = uses()
        .filter(|(lemma, format)| !lemma.slow.contains(format))
        .collect();
    quick.into_par_iter().for_each(|(lemma, format)| {
        if let Err(failure) = lemma.prove(format) {
            panic!("{} at {}: {failure}", lemma.name, format.name());
        }
    });
}

/// This catches most edits that break a slow lemma, long before its proof is run again.
#[test]
fn every_lemma_holds_on_samples() {
    let mut rng = SmallRng::seed_from_u64(1);
    for (lemma, format) in uses() {
        let graph = Graph::new();
        for (number, claim) in (lemma.claims)(&graph, format).into_iter().enumerate() {
            let variables = cases::variables(&graph, claim);
            let widths: Vec<u32> = variables.iter().map(|&term| graph.width(term)).collect();
            for _ in 0..300 {
                let input = testing::values(&mut rng, &widths);
                // Variables are asked for in the order of the cone.
                let mut next = input.iter();
                let values = scalar::evaluate(&graph, &[claim], |_, _| *next.next().unwrap());
                assert_eq!(
                    values[&claim], 1,
                    "{} {format:?} {number} at {input:x?}",
                    lemma.name
                );
            }
        }
    }
}

#[test]
fn a_lemma_that_is_false_at_one_input_is_refuted_there() {
    let false_lemma = Lemma {
        claims: |g, format| {
            let [a, b] = floats(g, format);
            let rare = g.and(g.equals(a, format.from_f64(-1.25)), g.equals(b, 3));
            let nudged = g.ite(rare, g.number(format, 1.0), b);
            let sums = [b, nudged].map(|b| g.nearest(FloatOp::Add, format, &[a, b]));
            vec![g.eq(sums[0], sums[1])]
        },
        ..PLAIN_FUSED
    };
    for (format, a) in [
        (F16, "f16 0 = 0xbd00, f16"),
        (F64, "f64 0 = 0xbff4000000000000, f64"),
    ] {
        let witness = format!("{a} 1 = 0x3");
        assert_eq!(
            false_lemma.prove(format),
            Err(Failure::False { claim: 0, witness })
        );
    }
}

#[test]
fn only_proved_circuits_are_offered() {
    let graph = Graph::new();
    let [nearest, upward] = [Rounding::NearestEven, Rounding::Up]
        .map(|rounding| generic(&graph, FloatOp::Add, F32, rounding));
    assert!(negzero_term::circuit::expand(&graph, upward).is_some());
    assert_eq!(circuit(&graph, upward), None);
    let cone = graph.cone(&[circuit(&graph, nearest).unwrap()]);
    assert!(
        cone.into_iter()
            .all(|term| !matches!(graph.node(term).op, Op::Float(..)))
    );
}

#[test]
fn the_manual_lists_each_lemma_with_its_formats() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/lemmas.md");
    let manual = std::fs::read_to_string(path).unwrap();
    for lemma in ALL {
        let names = |slow| {
            let formats = lemma
                .formats
                .iter()
                .filter(|format| lemma.slow.contains(format) == slow);
            formats
                .map(|format| format.name())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let row = format!(
            "| `{}` | {} | {} | {} |",
            lemma.name,
            lemma.statement,
            names(false),
            names(true)
        );
        assert!(manual.contains(&row), "no row {row}");
    }
}
