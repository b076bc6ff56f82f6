//! The lemmas which say that each circuit computes its operation.

use negzero_term::{Format, Graph, Term};

use super::cases::Split::{Alignment, Classes, LeadingOnes};
use super::proof::Lemma;
use super::proof::Tactic::{Divide, Try};
use crate::decide::rewrite::circuits::{Signature, conversions, generic, products, sums};
use crate::decide::rewrite::proved;

use Format::{BF16, F16, F32, F64};

pub static CONVERSION: Lemma = Lemma {
    name: "conversion-circuit",
    statement: "The circuits for conversions, scaling and rounding to an integer are right.",
    formats: proved::CONVERSION_CIRCUIT.0,
    slow: &[BF16, F32, F64],
    plan: &[Try],
    claims: |g, format| claims(g, conversions(format)),
};

pub static SUM: Lemma = Lemma {
    name: "sum-circuit",
    statement: "The circuit for a sum rounded to nearest even is right.",
    formats: proved::SUM_CIRCUIT.0,
    slow: &[BF16, F32, F64],
    plan: &[Divide(Alignment), Try],
    claims: |g, format| claims(g, sums(format)),
};

pub static PRODUCT: Lemma = Lemma {
    name: "product-circuit",
    statement: "The circuit for a product rounded to nearest even is right.",
    formats: proved::PRODUCT_CIRCUIT.0,
    slow: &[F16, BF16, F32],
    plan: &[
        Divide(Classes),
        Try,
        Divide(LeadingOnes),
        Try,
        Divide(LeadingOnes),
    ],
    claims: |g, format| claims(g, products(format)),
};

fn claims(g: &Graph, signatures: Vec<Signature>) -> Vec<Term> {
    let circuits = signatures.iter().map(|signature| generic(g, signature));
    let claim = |(term, circuit)| g.eq(term, circuit);
    circuits
        .map(|pair| pair.map_or(g.bool(false), claim))
        .collect()
}
