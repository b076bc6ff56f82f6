//! Whether, at one input, any reading of the IR and of the hardware makes the two sides agree.

use negzero_semantics::{Problem, Rule};
use negzero_term::{Graph, Kind, Op, Term};

use crate::search::{Effort, Found, Search};
use crate::witness::Assignment;

pub(crate) enum Judgement {
    /// No reading matches. `culprit` is the position of an observation that is wrong.
    Forbidden {
        culprit: usize,
    },
    /// With these choices, approximations and facts, which use these rules.
    Allowed {
        reading: Assignment,
        rules: Vec<Rule>,
    },
    Unknown(String),
}

/// `roots` with the unknowns of the kinds that `fixed` accepts replaced by their values.
pub(crate) fn fix(
    g: &Graph,
    roots: &[Term],
    values: &Assignment,
    fixed: impl Fn(Kind) -> bool,
) -> Vec<Term> {
    g.transform(roots, |term, arguments| {
        let Op::Unknown(id) = g.node(term).op else {
            return None;
        };
        let kind = Some(g.kind(id)).filter(|&kind| fixed(kind))?;
        let arguments: Option<Vec<u64>> = arguments
            .iter()
            .map(|&argument| g.value(argument))
            .collect();
        // A function at an argument that is still open stays open, unless it is zero throughout.
        let zero = kind == Kind::Unbounded && !values.0.keys().any(|(own, _)| *own == id);
        let value = arguments
            .map(|arguments| values.get(id, &arguments))
            .or(zero.then_some(0))?;
        Some(g.constant(g.width(term), value))
    })
}

/// `model` with as much as possible set to zero, while `goal` still holds.
pub(crate) fn plainest(g: &Graph, goal: Term, mut model: Assignment) -> Assignment {
    model.0.retain(|_, value| *value != 0);
    for key in model.0.keys().rev().cloned().collect::<Vec<_>>() {
        let mut without = model.clone();
        without.0.remove(&key);
        if without.satisfies(g, goal) {
            model = without;
        }
    }
    model
}

/// Judges the observations at the given positions. What `inputs` leaves out is zero.
pub(crate) fn judge(
    problem: &Problem,
    positions: &[usize],
    inputs: &Assignment,
    search: &Search,
) -> Judgement {
    let g = &problem.graph;
    let inputs = inputs.of_kinds(g, |kind| kind == Kind::Input);
    let excused = g.or(problem.undefined, problem.unfinished);
    let mut roots: Vec<Term> = positions
        .iter()
        .map(|&at| g.or(excused, problem.observations[at].allowed(g)))
        .collect();
    roots.push(problem.unfinished);
    let mut allowed = fix(g, &roots, &inputs, |kind| {
        matches!(kind, Kind::Input | Kind::Unbounded)
    });
    let unfinished = allowed.remove(positions.len());
    let plain = Assignment::default();
    if plain.satisfies(g, unfinished) {
        return Judgement::Unknown("a loop runs for longer than is followed".to_owned());
    }
    let forbidden = |at: usize| match &problem.unsure {
        Some(reason) => Judgement::Unknown(format!("the results differ, but {reason}")),
        None => match problem
            .excuses
            .iter()
            .find(|excuse| inputs.satisfies(g, excuse.0))
        {
            Some((_, place)) => Judgement::Unknown(format!("the results differ {place}")),
            None => Judgement::Forbidden {
                culprit: positions[at],
            },
        },
    };
    let solve = |goal| search.satisfy(goal, Effort::Full);
    let differing: Vec<usize> = (0..allowed.len())
        .filter(|&at| !plain.satisfies(g, allowed[at]))
        .collect();
    if let Some(&at) = differing.iter().find(|&&at| {
        matches!(
            search.satisfy(allowed[at], Effort::Quick),
            Found::Nothing(_)
        )
    }) {
        return forbidden(at);
    }
    let all = g.all(allowed.iter().copied());
    let unlisted = problem
        .choices
        .iter()
        .filter(|choice| choice.rule == Rule::Unlisted)
        .filter_map(|choice| choice.gate);
    let listed = g.and(all, g.not(g.any(unlisted)));
    let found = match search.satisfy(listed, Effort::Quick) {
        found @ Found::Model(..) => found,
        _ => solve(all),
    };
    match found {
        Found::Model(model, _) => {
            let reading = plainest(g, all, model);
            let mut rules: Vec<Rule> = problem
                .choices
                .iter()
                .filter(|choice| reading.is_set(g, choice.gate.or(choice.value)))
                .map(|choice| choice.rule)
                .collect();
            rules.sort_unstable();
            rules.dedup();
            Judgement::Allowed { reading, rules }
        }
        Found::Unknown(reason) => Judgement::Unknown(format!(
            "the results differ on an input, but the IR's choices there were not exhausted: {reason}"
        )),
        Found::Nothing(_) => {
            if let Some(&at) = differing
                .iter()
                .find(|&&at| matches!(solve(allowed[at]), Found::Nothing(_)))
            {
                return forbidden(at);
            }
            // Each observation is allowed alone. LLVM does not keep two uses of a NaN alike.
            let is_nan = |at: usize| {
                let seen = &problem.observations[positions[at]];
                seen.format
                    .is_some_and(|format| inputs.satisfies(g, g.is_nan(format, seen.actual)))
            };
            let numbers = (0..allowed.len()).filter(|&at| !is_nan(at));
            match (
                solve(g.all(numbers.map(|at| allowed[at]))),
                differing.iter().find(|&&at| !is_nan(at)),
            ) {
                (Found::Nothing(_), Some(&at)) => forbidden(at),
                _ => Judgement::Unknown(
                    "two uses of one arithmetic NaN differ in sign or payload".to_owned(),
                ),
            }
        }
    }
}
