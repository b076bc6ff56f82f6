//! Divides a goal into cases that together cover every input.

use negzero_term::{Format, Graph, Op, Term};

/// A way to divide a goal that is too hard whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// By each variable's top bit. Both sides of a claim about signs then share their circuits.
    Signs,
    /// Into where one of the floats is infinite or a NaN, and where none is. A NaN has no sign
    /// to mirror, which keeps the insides of two mirrored circuits from being equal.
    Finite,
    /// By whether each float is zero, denormal, normal or beyond. Two multipliers then have the
    /// same operands.
    Classes,
    /// By the difference of two floats' exponents, which fixes an adder's shift.
    Alignment,
    /// By the highest set bit of one more denormal, which fixes the shift that normalises it.
    LeadingOnes,
}

/// A goal on a part of the inputs.
#[derive(Clone, Debug)]
pub struct Case {
    pub goal: Term,
    /// The variables of the whole goal.
    pub variables: Vec<Term>,
    /// What stands for each of them here.
    pub values: Vec<Term>,
}

/// Where `guard` holds, a variable's bits from `low` upward are `field`, which is not made of them.
struct Alternative {
    low: u32,
    field: Term,
    guard: Term,
}

pub fn variables(graph: &Graph, goal: Term) -> Vec<Term> {
    let is_unknown = |&term: &Term| matches!(graph.node(term).op, Op::Unknown(_));
    graph.cone(&[goal]).into_iter().filter(is_unknown).collect()
}

impl Case {
    pub fn whole(graph: &Graph, goal: Term) -> Case {
        let variables = variables(graph, goal);
        let values = variables.clone();
        Case {
            goal,
            variables,
            values,
        }
    }

    /// The cases, without those that are plainly impossible. Variables as wide as `format` are
    /// taken for floats, which bears on how easy the cases are, not on what they cover.
    pub fn split(&self, graph: &Graph, split: Split, format: Format) -> Vec<Case> {
        let (fraction, exponent_bits) = (format.fraction_bits(), format.exponent_bits());
        let used = variables(graph, self.goal);
        let live = (0..self.variables.len()).filter(|&at| used.contains(&self.variables[at]));
        let width = |at: usize| graph.width(self.variables[at]);
        let floats: Vec<usize> = live
            .clone()
            .filter(|&at| width(at) == format.width())
            .collect();
        let exponent = |at: usize| graph.extract(self.values[at], fraction, exponent_bits);
        let fixed = |low, width, value| Alternative {
            low,
            field: graph.constant(width, value),
            guard: graph.bool(true),
        };

        let mut divisions: Vec<(usize, Vec<Alternative>)> = Vec::new();
        match split {
            Split::Signs => divisions.extend(
                live.map(|at| (at, [0, 1].map(|sign| fixed(width(at) - 1, 1, sign)).into())),
            ),
            Split::Finite => {
                let (mut cases, mut finite) = (Vec::new(), self.clone());
                for at in floats {
                    let beyond = [fixed(fraction, exponent_bits, u64::MAX)];
                    cases.extend(finite.divide(graph, at, &beyond));
                    finite = cases.pop().expect("the rest is the last case");
                }
                cases.push(finite);
                return cases;
            }
            Split::Classes => {
                for at in floats {
                    let [denormal, beyond] =
                        [0, u64::MAX].map(|to| fixed(fraction, exponent_bits, to));
                    let guard =
                        graph.not(graph.equals(graph.extract(self.values[at], 0, fraction), 0));
                    let zero = fixed(0, format.width() - 1, 0);
                    divisions.push((at, vec![zero, Alternative { guard, ..denormal }, beyond]));
                }
            }
            Split::Alignment => {
                let is_free = |&at: &usize| graph.value(exponent(at)).is_none();
                if let [a, b] = floats[..]
                    && let Some((at, other)) =
                        [(a, b), (b, a)].into_iter().find(|(at, _)| is_free(at))
                {
                    divisions.push((at, near(graph, format, exponent(other))));
                }
            }
            Split::LeadingOnes => {
                let top = |at: usize| graph.bit(self.values[at], fraction - 1);
                let is_open = |&at: &usize| {
                    graph.value(exponent(at)) == Some(0) && graph.value(top(at)).is_none()
                };
                if let Some(at) = floats.into_iter().find(is_open) {
                    let places = (0..fraction).map(|low| fixed(low, fraction - low, 1));
                    divisions.push((at, places.collect()));
                }
            }
        }
        divisions
            .iter()
            .fold(vec![self.clone()], |cases, (at, alternatives)| {
                let divided = cases
                    .iter()
                    .flat_map(|case| case.divide(graph, *at, alternatives));
                divided
                    .filter(|case| graph.value(case.goal) != Some(0))
                    .collect()
            })
    }

    /// A case for each alternative, and one for where none of them holds.
    fn divide(&self, graph: &Graph, at: usize, alternatives: &[Alternative]) -> Vec<Case> {
        let variable = self.variables[at];
        let (mut cases, mut uncovered) = (Vec::new(), graph.bool(true));
        for &Alternative { low, field, guard } in alternatives {
            let replacement = graph.insert(variable, low, field);
            let roots = [&self.values[..], &[graph.and(self.goal, guard)]].concat();
            let mut values =
                graph.transform(&roots, |term, _| (term == variable).then_some(replacement));
            let goal = values.pop().expect("the goal is the last root");
            cases.push(Case {
                goal,
                values,
                ..self.clone()
            });

            let holds = graph.and(
                guard,
                graph.eq(graph.extract(variable, low, graph.width(field)), field),
            );
            uncovered = graph.and(uncovered, graph.not(holds));
        }
        let goal = graph.and(self.goal, uncovered);
        cases.push(Case {
            goal,
            ..self.clone()
        });
        cases
    }
}

/// Each exponent that is close enough to `other` for the significands to meet in a sum.
fn near(graph: &Graph, format: Format, other: Term) -> Vec<Alternative> {
    let (bits, reach) = (
        format.exponent_bits(),
        i64::from(format.fraction_bits()) + 3,
    );
    let at_distance = |distance| {
        let wide = graph.offset(graph.zext(other, bits + 2), distance);
        Alternative {
            low: format.fraction_bits(),
            field: graph.extract(wide, 0, bits),
            guard: graph.equals(graph.extract(wide, bits, 2), 0),
        }
    };
    (-reach..=reach).map(at_distance).collect()
}

#[cfg(test)]
mod tests {
    use negzero_term::{Kind, scalar};
    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    use super::*;
    use crate::testing;

    #[test]
    fn every_input_is_in_a_case() {
        let (graph, mut rng) = (Graph::new(), SmallRng::seed_from_u64(1));
        let [a, b] = ["a", "b"].map(|name| graph.variable(name, Kind::Input, 16));
        // Always set, though not plainly so.
        let goal = graph.eq(graph.sub(graph.add(a, b), b), a);
        let mut cases = vec![Case::whole(&graph, goal)];
        for split in [
            Split::Signs,
            Split::Finite,
            Split::Classes,
            Split::Alignment,
            Split::LeadingOnes,
        ] {
            let before = cases.len();
            cases = cases
                .iter()
                .flat_map(|case| case.split(&graph, split, Format::F16))
                .collect();
            assert!(cases.len() > before);
        }
        let is_itself = |case: &Case| {
            graph.all([
                case.goal,
                graph.eq(case.values[0], a),
                graph.eq(case.values[1], b),
            ])
        };
        let covered = graph.any(cases.iter().map(is_itself));
        for _ in 0..200 {
            let input = testing::values(&mut rng, &[16, 16]);
            let values = scalar::evaluate(&graph, &[covered], |id, _| input[id.index()]);
            assert_eq!(values[&covered], 1, "{input:x?}");
        }
    }
}
