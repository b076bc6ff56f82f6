//! Finds the float of the other side that one of the IR's may be equal to, by running both.

use negzero_semantics::Refinement;
use negzero_term::{Format, Graph, Kind, Node, Op, Term, mask, scalar};
use rustc_hash::FxHashMap;

use super::sample::Sampler;

/// The ordinary inputs that are tried. They have all their digits, so that roundings show.
const INPUTS: [u64; 12] = [2, 3, 6, 7, 10, 11, 14, 15, 18, 22, 26, 30];

type Values = [u64; INPUTS.len()];

pub(crate) struct Partners<'p> {
    g: &'p Graph,
    sampler: Sampler<'p>,
    values: FxHashMap<Term, Values>,
    /// The other side's floats, oldest first, by their format and values.
    floats: FxHashMap<(Format, Values), Vec<Term>>,
}

/// The operands of a node that are floats, with their format.
fn float_operands(node: &Node) -> Option<(Format, &[Term])> {
    use negzero_term::FloatOp::{Convert, FromInt, Scale};
    Some(match node.op {
        Op::Float(FromInt { .. }, ..) => return None,
        Op::Float(Convert { from: format }, ..)
        | Op::Float(Scale, format, _)
        | Op::WithNan(format)
        | Op::ToInt { format, .. } => (format, &node.operands()[..1]),
        Op::Float(_, format, _) => (format, &node.operands()[..node.operands().len().min(3)]),
        _ => return None,
    })
}

impl<'p> Partners<'p> {
    /// `theirs` are the terms of the other side, operands first.
    pub fn new(problem: &'p Refinement, theirs: &[Term]) -> Self {
        let g = &problem.graph;
        let mut partners = Partners {
            g,
            sampler: Sampler::new(problem, 0).ordinary(),
            values: FxHashMap::default(),
            floats: FxHashMap::default(),
        };
        for &term in theirs {
            let node = g.node(term);
            let Some((format, operands)) = float_operands(&node) else {
                continue;
            };
            for &float in operands.iter().filter(|&&it| g.value(it).is_none()) {
                let key = partners.key(format, float);
                let alike = partners.floats.entry(key).or_default();
                if !alike.contains(&float) {
                    alike.push(float);
                }
            }
        }
        partners
    }

    fn key(&mut self, format: Format, float: Term) -> (Format, Values) {
        let plain = |bits| {
            if format.is_nan(bits) {
                format.nan()
            } else {
                bits
            }
        };
        (format, self.values(float).map(plain))
    }

    /// With every choice, error and fact at zero.
    fn values(&mut self, term: Term) -> Values {
        if let Some(&known) = self.values.get(&term) {
            return known;
        }
        let (g, node) = (self.g, self.g.node(term));
        let operands = || Vec::from_iter(node.operands().iter().map(|&it| self.values(it)));
        let operands = stacker::maybe_grow(64 << 10, 2 << 20, operands);
        let values = std::array::from_fn(|input| {
            let numbers = std::array::from_fn(|at| operands.get(at).map_or(0, |it| it[input]));
            match node.op {
                Op::Const(value) => value,
                Op::Unknown(id) if g.kind(id) == Kind::Input => {
                    self.sampler
                        .value(id, &numbers[..operands.len()], INPUTS[input])
                        & mask(node.width)
                }
                Op::Unknown(_) => 0,
                op => scalar::apply(op, node.width, g.width(node[0]), &numbers),
            }
        });
        self.values.insert(term, values);
        values
    }

    /// The other side's floats that have the number of `float` on every input that is tried.
    pub fn of(&mut self, format: Format, float: Term) -> Vec<Term> {
        let key = self.key(format, float);
        self.floats.get(&key).cloned().unwrap_or_default()
    }
}
