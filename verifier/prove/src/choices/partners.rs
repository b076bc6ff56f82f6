//! Finds the float of the other side that one of the IR's may be equal to, by running both.

use negzero_semantics::{Excerpts, Refinement, format_of};
use negzero_term::{Format, Graph, Kind, Node, Op, Term, mask, scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::random::SplitMix;
use super::sample::Sampler;

/// The ordinary inputs that are tried. They have all their digits, so that roundings show.
const INPUTS: [u64; 12] = [2, 3, 6, 7, 10, 11, 14, 15, 18, 22, 26, 30];

/// Of the floats that an operand is chosen from, behind how many others are looked for.
const MOST_BEHIND: usize = 8;

/// After those come inputs whose floats are NaNs: all of them, and then every other one.
const WITH_NANS: usize = 3;

type Values = [u64; INPUTS.len() + WITH_NANS];

pub(crate) struct Partners<'p> {
    g: &'p Graph,
    sampler: Sampler<'p>,
    /// Those of the arguments.
    formats: FxHashMap<Term, Format>,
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
        Op::Float(_, format, _) | Op::FloatLess(format) => {
            (format, &node.operands()[..node.operands().len().min(3)])
        }
        _ => return None,
    })
}

/// The numbers that the IR's operations give on the way to `expected`, operands first. Those that
/// only a departure from the plain reading computes are left out.
pub(crate) fn results(g: &Graph, excerpts: &Excerpts, expected: &[Term]) -> Vec<(Term, Format)> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = Vec::from_iter(expected.iter().map(|&it| (it, None)));
    while let Some((term, format)) = pending.pop() {
        let node = g.node(term);
        if node.operands().is_empty() || !seen.insert((term, format)) {
            continue;
        }
        let is_gated = node.op == Op::Ite && excerpts.choice(node[0]).is_some();
        found.extend(
            format
                .filter(|_| !matches!(node.op, Op::Concat | Op::WithNan(_) | Op::Elementary(_)))
                .map(|it| (term, it)),
        );
        match (float_operands(&node), node.op) {
            (Some((format, floats)), _) => {
                pending.extend(floats.iter().map(|&it| (it, Some(format))));
                let is_payload = matches!(node.op, Op::WithNan(_));
                pending.extend(
                    node.operands()[floats.len()..]
                        .iter()
                        .filter(|_| !is_payload)
                        .map(|&it| (it, None)),
                );
            }
            _ if is_gated => pending.push((node[2], None)),
            (_, Op::Ite) => pending.extend([(node[0], None), (node[1], format), (node[2], format)]),
            // A sign operation is left to the part that uses it, since compilers move those about.
            (_, Op::Concat)
                if g.width(node[0]) == 1 && g.node(node[1]).op == (Op::Extract { low: 0 }) =>
            {
                let whole = g.node(node[1])[0];
                pending.extend([
                    (node[0], None),
                    (whole, format.filter(|_| g.width(whole) == node.width)),
                ]);
            }
            _ => pending.extend(node.operands().iter().map(|&it| (it, None))),
        }
    }
    found.sort_unstable();
    found
}

/// Whether the other side's approximate instructions seem to be refined in several steps, as by the
/// standard sequences for a division or a logarithm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refined {
    None,
    Some,
    All,
}

pub(crate) fn refined(problem: &Refinement) -> Refined {
    use negzero_term::FloatOp::{Add, Fma, Mul, ScaledFma};
    const FEWEST_STEPS: usize = 5;
    let g = &problem.graph;
    let (mut approximations, mut steps) = (0, 0);
    for term in g.cone(&Vec::from_iter(
        problem.observations.iter().map(|it| it.actual),
    )) {
        match g.node(term).op {
            Op::Unknown(id) if g.kind(id) == Kind::Approximation => approximations += 1,
            Op::Float(Fma | ScaledFma, ..) => steps += 2,
            // Those in f64 say what an approximate instruction gives.
            Op::Float(Add | Mul, Format::F32, _) => steps += 1,
            _ => {}
        }
    }
    match steps / FEWEST_STEPS {
        sequences if sequences == 0 || approximations == 0 => Refined::None,
        sequences if sequences < approximations => Refined::Some,
        _ => Refined::All,
    }
}

impl<'p> Partners<'p> {
    /// `theirs` are the terms of the other side, operands first.
    pub fn new(problem: &'p Refinement, theirs: &[Term]) -> Self {
        let g = &problem.graph;
        let mut partners = Partners {
            g,
            sampler: Sampler::new(problem, 0).ordinary(),
            formats: (problem.arguments.iter())
                .filter_map(|it| Some((*it.leaves.first()?, format_of(&it.ty)?)))
                .collect(),
            values: FxHashMap::default(),
            floats: FxHashMap::default(),
        };
        let operands = theirs.iter().filter_map(|&term| {
            float_operands(&g.node(term)).map(|(format, floats)| (format, floats.to_vec()))
        });
        let observed = (problem.observations.iter())
            .filter_map(|it| Some((it.format?, vec![g.number_in(it.format?, it.actual)])));
        for (format, mut floats) in operands.chain(observed) {
            // A selection or a sign operation may stand between a result and its use.
            for at in 0..MOST_BEHIND {
                let Some(node) = floats.get(at).map(|&it| g.node(it)) else {
                    break;
                };
                match node.op {
                    Op::Ite => floats.extend([node[1], node[2]]),
                    Op::Concat => floats.extend(
                        g.node(node[1])
                            .operands()
                            .iter()
                            .filter(|&&it| g.width(it) == node.width),
                    ),
                    _ => {}
                }
            }
            floats.retain(|&it| !matches!(g.node(it).op, Op::WithNan(_)));
            for &float in floats.iter().filter(|&&it| g.value(it).is_none()) {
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
                Op::Unknown(id) if g.kind(id) == Kind::Input && input >= INPUTS.len() => {
                    let is_nan = input == INPUTS.len()
                        || SplitMix::new(&[id.index() as u64, input as u64]).below(2) == 0;
                    match self.formats.get(&term).filter(|_| is_nan) {
                        Some(format) => format.nan(),
                        None => {
                            self.sampler.value(id, &numbers[..operands.len()], 2) & mask(node.width)
                        }
                    }
                }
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
