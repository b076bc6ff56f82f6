//! What is left to prove: that some observations are right on every input, under some reading.
//!
//! The claim is `∀ input. ∃ choice. right(input, choice)`. It follows from
//! `∀ input. right(input, guess₁(input)) ∨ … ∨ right(input, guessₙ(input))` whatever the guesses
//! are, and that has no `∃` left. This module is the only place where guesses enter a proof, and
//! it lets them replace choices and nothing else. Observations that share no choice have
//! obligations of their own.

use negzero_semantics::{Refinement, Rule};
use negzero_term::{Kind, Term};

use super::decision::Method;
use super::partition::connected;
use crate::assignment::{Assignment, substitute, unknown_of};
use crate::choices::{Readings, Sampler, guess, guessing_off};

pub(super) const NO_PROOF: &str = "no proof was asked for";

pub(super) struct Obligation<'p> {
    problem: &'p Refinement,
    /// Positions among the problem's observations.
    pub members: Vec<usize>,
    /// For each member, where it is wrong with the choices guessed.
    wrong: Vec<Term>,
    any_wrong: Term,
    pub readings: Readings<'p>,
    /// Why there will be no proof, once an input has shown that.
    obstacle: Option<String>,
    /// How much of the budget for new readings is spent.
    pub rounds: u32,
    /// The step that showed that no input is left, or why none has.
    pub discharged: Result<Method, String>,
}

/// The obligations for `wrong`, which says for each observation where it is wrong.
pub(super) fn obligations<'p>(
    problem: &'p Refinement,
    wrong: &[Term],
    sampler: &Sampler,
    seeks_proof: bool,
) -> Vec<Obligation<'p>> {
    let (g, guesses) = (&problem.graph, guess(problem, sampler));
    let guessed = g.transform(wrong, |term, _| {
        let is_choice = g.kind(unknown_of(g, term)?) == Kind::Choice;
        let &guess = guesses.get(&term).filter(|_| is_choice)?;
        Some(g.ite(guessing_off(g), term, guess))
    });
    let obligation = |members: Vec<usize>| {
        let wrong: Vec<Term> = members.iter().map(|&at| guessed[at]).collect();
        let any_wrong = g.any(wrong.iter().copied());
        Obligation {
            problem,
            members,
            wrong,
            any_wrong,
            readings: Readings::new(problem, any_wrong, seeks_proof),
            obstacle: None,
            rounds: 0,
            discharged: Err(NO_PROOF.to_owned()),
        }
    };
    let parts = connected(g, wrong, |kind| kind == Kind::Choice);
    parts.into_iter().map(obligation).collect()
}

impl Obligation<'_> {
    pub fn obstacle(&self) -> Option<&String> {
        self.obstacle.as_ref()
    }

    /// Rules a proof out. The search for a counterexample goes on.
    pub fn give_up_proof(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
        self.readings.fix_hardware = true;
    }

    /// Leaves the inputs on which `condition` holds out of the search for a counterexample.
    pub fn skip_inputs(&mut self, condition: Term) {
        assert!(self.obstacle.is_some(), "a proof has to cover every input");
        let g = &self.problem.graph;
        for wrong in self.wrong.iter_mut().chain([&mut self.any_wrong]) {
            *wrong = g.and(g.not(condition), *wrong);
        }
        self.readings.aim_at(self.any_wrong);
    }

    /// Terms that are set exactly on the inputs that no reading so far allows.
    pub fn goals(&self) -> Vec<Term> {
        let g = &self.problem.graph;
        let is_fixed =
            |kind| kind == Kind::Choice || self.obstacle.is_some() && kind != Kind::Input;
        let under = |reading: &Assignment, roots: &[Term]| {
            g.transform(roots, |term, _| {
                let id = unknown_of(g, term).filter(|&id| is_fixed(g.kind(id)))?;
                Some(g.constant(g.width(term), reading.get(id, &[])))
            })
        };
        match &self.readings.list[..] {
            [only] => under(only, &self.wrong),
            several => {
                let wrong = |reading| under(reading, &[self.any_wrong])[0];
                vec![g.all(several.iter().map(wrong))]
            }
        }
    }

    /// The readings that will not do for `input`, as a term over the choices alone.
    pub fn wrong_at(&self, input: &Assignment) -> Term {
        let g = &self.problem.graph;
        let choices = self.problem.choices.iter();
        let unlisted = choices.filter(|choice| choice.rule == Rule::Unlisted);
        g.or(
            substitute(g, &[self.any_wrong], input, |kind| kind != Kind::Choice)[0],
            g.any(unlisted.filter_map(|choice| choice.gate)),
        )
    }
}
