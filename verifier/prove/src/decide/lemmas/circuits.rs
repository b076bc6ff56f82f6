//! The circuits of [`circuit::expand`] that have been proved to compute their operations.

use negzero_term::{FloatOp, Format, Graph, Kind, Op, Rounding, Term, circuit};

use super::cases::Split::{Alignment, Classes, LeadingOnes};
use super::proof::Step::{Divide, Try};
use super::{Lemma, conversions_to};

use Format::{BF16, F16, F32, F64};

/// An operation, the width of its result, and the widths of its operands.
type Signature = (Op, u32, Vec<u32>);

/// The operations of one format that a lemma covers.
type Family = fn(Format) -> Vec<Signature>;

pub static CONVERSION: Lemma = Lemma {
    name: "conversion-circuit",
    statement: "The circuits for conversions, scaling and rounding to an integer are right.",
    formats: &Format::ALL,
    slow: &[BF16, F32, F64],
    plan: &[Try],
    claims: |g, format| claims(g, conversions(format)),
};

pub static SUM: Lemma = Lemma {
    name: "sum-circuit",
    statement: "The circuit for a sum rounded to nearest even is right.",
    formats: &Format::ALL,
    slow: &[BF16, F32, F64],
    plan: &[Divide(Alignment), Try],
    claims: |g, format| claims(g, sums(format)),
};

pub static PRODUCT: Lemma = Lemma {
    name: "product-circuit",
    statement: "The circuit for a product rounded to nearest even is right.",
    formats: &[F16, BF16, F32],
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

fn conversions(format: Format) -> Vec<Signature> {
    let width = format.width();
    let rounded = |op, rounding, operands: &[u32]| {
        (Op::Float(op, format, rounding), width, operands.to_vec())
    };
    let mut all = vec![rounded(FloatOp::Scale, Rounding::NearestEven, &[width, 32])];
    for op in conversions_to(format).chain([FloatOp::Integral]) {
        let from = if let FloatOp::Convert { from } = op {
            from
        } else {
            format
        };
        all.extend(Rounding::ALL.map(|rounding| rounded(op, rounding, &[from.width()])));
    }
    for signed in [false, true] {
        for bits in [8, 16, 32, 64] {
            all.push(rounded(
                FloatOp::FromInt { signed },
                Rounding::NearestEven,
                &[bits],
            ));
            all.push((Op::ToInt { format, signed }, bits, vec![width]));
        }
    }
    all
}

fn binary(op: FloatOp, format: Format) -> Vec<Signature> {
    let (op, width) = (Op::Float(op, format, Rounding::NearestEven), format.width());
    vec![(op, width, vec![width; 2])]
}

fn sums(format: Format) -> Vec<Signature> {
    binary(FloatOp::Add, format)
}

fn products(format: Format) -> Vec<Signature> {
    binary(FloatOp::Mul, format)
}

/// An operation on variables, and its circuit.
fn generic(g: &Graph, (op, width, operands): &Signature) -> Option<(Term, Term)> {
    let operand =
        |(at, &width)| g.variable(&format!("{width}-bit operand {at}"), Kind::Input, width);
    let operands: Vec<Term> = operands.iter().enumerate().map(operand).collect();
    let term = g.build(*op, *width, &operands);
    Some((term, circuit::expand(g, term)?))
}

fn claims(g: &Graph, signatures: Vec<Signature>) -> Vec<Term> {
    let circuits = signatures.iter().map(|signature| generic(g, signature));
    let claim = |(term, circuit)| g.eq(term, circuit);
    circuits
        .map(|pair| pair.map_or(g.bool(false), claim))
        .collect()
}

/// The operation of `term` in plain bit-vector operations, if such a circuit has been proved.
pub(crate) fn circuit(g: &Graph, term: Term) -> Option<Term> {
    let node = g.node(term);
    let (Op::Float(_, format, _) | Op::ToInt { format, .. }) = node.op else {
        return None;
    };
    let operands = node.operands().iter().map(|&operand| g.width(operand));
    let signature = (node.op, node.width, operands.collect());
    let families: [(&Lemma, Family); 3] = [
        (&CONVERSION, conversions),
        (&SUM, sums),
        (&PRODUCT, products),
    ];
    let covers = |(lemma, family): &(&Lemma, Family)| {
        lemma.holds_at(format) && family(format).contains(&signature)
    };
    families.iter().find(|family| covers(family))?;
    // The very circuit that was proved: `expand` may build another for constant operands.
    let (generic, circuit) = generic(g, &signature)?;
    let variables = g.node(generic);
    let operand = |term, _: &[Term]| {
        let at = variables
            .operands()
            .iter()
            .position(|&variable| variable == term)?;
        Some(node[at])
    };
    Some(g.transform(&[circuit], operand)[0])
}
