//! A satisfiable goal must stay satisfiable when it is made smaller, merged or reduced to its shape.

use negzero_term::{Graph, Term, UnknownId, mask, scalar};

use super::failure::require;
use crate::assignment::{Assignment, Values};
use crate::decide::goal::{over_approximation, top_of};
use crate::decide::merge::merge;
use crate::decide::sat::{Outcome, Sat};
use crate::decide::shape::Shape;

const MOST_CONFLICTS: u64 = 20;

/// Tries goals about `terms` that the first of `inputs` satisfies.
pub(super) fn check(g: &Graph, terms: &[Term], inputs: &[Assignment]) {
    let (model, last) = (&inputs[0], &terms[terms.len().saturating_sub(6)..]);
    let values = model.evaluate(g, last);
    let facts: Vec<Term> = last
        .iter()
        .map(|term| g.equals(*term, values[term]))
        .collect();
    let [first, second] = [facts[0], facts[facts.len() - 1]];
    let goals = [
        g.all(facts.iter().copied()),
        g.not(g.any(facts.iter().map(|&fact| g.not(fact)))),
        // Neither of these is a conjunction, and each has an operand that is false.
        g.or(g.not(first), second),
        g.not(g.and(first, g.not(second))),
    ];
    for goal in goals {
        let values = model.evaluate(g, &[goal]);
        let tops = [1, 5, 20]
            .into_iter()
            .filter_map(|kept| top_of(g, goal, kept));
        for loose in tops.chain([over_approximation(g, goal)]) {
            let values = extended(g, loose, model, &values);
            let holds = values[&loose] == 1;
            require(
                g,
                holds,
                "a looser goal lost a model",
                &[goal, loose],
                &values,
            );
        }
        let copies = shape_is_a_copy(g, goal, inputs);
        require(g, copies, "a shape is not its goal's", &[goal], &values);
    }
    merging_keeps_the_value(g, goals[0], inputs);
}

/// The values under `model`, where a new variable has that of the term whose number ends its name.
fn extended(g: &Graph, loose: Term, model: &Assignment, old: &Values) -> Values {
    scalar::evaluate(g, &[loose], |id, arguments| {
        let name = g.unknown(id).name;
        let number = name
            .strip_prefix("term ")
            .or(name.strip_prefix("memory byte "));
        let index: Option<usize> = number.and_then(|number| number.parse().ok());
        let replaced = old.iter().find(|(term, _)| Some(term.index()) == index);
        replaced.map_or_else(|| model.get(id, arguments), |(_, &value)| value)
    })
}

/// Whether the goal that is made from the shape has the value of `goal` on each input.
fn shape_is_a_copy(g: &Graph, goal: Term, inputs: &[Assignment]) -> bool {
    let (shape, unknowns) = Shape::of(g, goal);
    let (own, copy) = shape.goal();
    inputs.iter().all(|input| {
        let values = scalar::evaluate(&own, &[copy], |id, at| input.get(unknowns[id.index()], at));
        (values[&copy] == 1) == input.satisfies(g, goal)
    })
}

fn merging_keeps_the_value(g: &Graph, goal: Term, inputs: &[Assignment]) {
    // Samples of only two kinds make candidates of many nodes that are not equal.
    let fill = |id: UnknownId, _: &[&[u64]], out: &mut [u64]| {
        let ones = mask(g.unknown(id).width);
        let pair = [0, inputs[inputs.len() - 1].get(id, &[]) & ones];
        for (lane, value) in out.iter_mut().enumerate() {
            *value = pair[lane % 2];
        }
    };
    let is_unsat = |differ| Sat::new(g).solve(differ, MOST_CONFLICTS, None) == Outcome::Unsat;
    let merged = merge(g, goal, &fill, &is_unsat);
    for input in inputs {
        let values = input.evaluate(g, &[goal, merged]);
        let same = values[&goal] == values[&merged];
        require(g, same, "merging changed a goal", &[goal, merged], &values);
    }
}
