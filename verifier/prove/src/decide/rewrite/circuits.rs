//! Exact bit-vector circuits for float operations: the abstraction's last resort.
//!
//! [`circuit::expand`] can build more circuits than have been proved right. Only those of the
//! families here are handed out, and the lemmas prove those same families.

use negzero_term::{FloatOp, Format, Graph, Kind, Op, Rounding, Term, circuit};

use super::proved::{CONVERSION_CIRCUIT, Formats, PRODUCT_CIRCUIT, SUM_CIRCUIT};

/// An operation, the width of its result, and the widths of its operands.
pub type Signature = (Op, u32, Vec<u32>);

/// The operations of one format that a lemma covers.
type Family = fn(Format) -> Vec<Signature>;

pub fn conversions_to(format: Format) -> impl Iterator<Item = FloatOp> {
    Format::ALL
        .into_iter()
        .filter(move |&from| from != format)
        .map(|from| FloatOp::Convert { from })
}

pub fn conversions(format: Format) -> Vec<Signature> {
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

pub fn sums(format: Format) -> Vec<Signature> {
    binary(FloatOp::Add, format)
}

pub fn products(format: Format) -> Vec<Signature> {
    binary(FloatOp::Mul, format)
}

/// An operation on variables, and its circuit.
pub fn generic(g: &Graph, (op, width, operands): &Signature) -> Option<(Term, Term)> {
    let operand =
        |(at, &width)| g.variable(&format!("{width}-bit operand {at}"), Kind::Input, width);
    let operands: Vec<Term> = operands.iter().enumerate().map(operand).collect();
    let term = g.build(*op, *width, &operands);
    Some((term, circuit::expand(g, term)?))
}

/// The operation of `term` in plain bit-vector operations, if such a circuit has been proved.
pub(crate) fn circuit(g: &Graph, term: Term) -> Option<Term> {
    let node = g.node(term);
    let (Op::Float(_, format, _) | Op::ToInt { format, .. }) = node.op else {
        return None;
    };
    let operands = node.operands().iter().map(|&operand| g.width(operand));
    let signature = (node.op, node.width, operands.collect());
    let families: [(Formats, Family); 3] = [
        (CONVERSION_CIRCUIT, conversions),
        (SUM_CIRCUIT, sums),
        (PRODUCT_CIRCUIT, products),
    ];
    let covers = |(lemma, family): &(Formats, Family)| {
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
