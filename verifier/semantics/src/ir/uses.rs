//! The uses of a value that is computed from `undef`.
//!
//! The first use takes the value as it is, and each later one draws it anew. A branch, an address
//! and a `noundef` value must be the same however it is drawn.

use negzero_ir::Operand;
use negzero_term::{Graph, Term};

use super::interpreter::Interpreter;
use super::meaning::{Breach, Meaning, Severity};
use super::undef::Draw;
use super::value::{Lane, Origin};
use crate::{Rule, Unsupported};

fn terms_of(lanes: &[Lane]) -> Vec<Term> {
    let mut terms = Vec::new();
    for mut lane in lanes.iter().copied() {
        lane.for_each_term(|term| terms.push(*term));
    }
    terms
}

impl Meaning {
    /// The condition under which one of `terms` may be computed from `undef`.
    pub fn undef_reaches(&mut self, g: &Graph, terms: &[Term]) -> Term {
        self.undefs.reaches(g, terms)
    }

    /// Whether a term stands for `undef` itself.
    pub fn is_undef(&self, term: Term) -> bool {
        self.undefs.is_open(term)
    }

    /// `terms` as the caller sees them when it uses them a second time.
    pub fn used_again(&mut self, g: &Graph, terms: &[Term]) -> Vec<Term> {
        (self.undefs).redraw(g, &mut self.freedoms, terms, Draw::Closed)
    }
}

impl Interpreter<'_> {
    pub(super) fn fresh_undef(&mut self, width: u32) -> Term {
        let Meaning {
            undefs, freedoms, ..
        } = &mut self.meaning;
        undefs.fresh(self.g, freedoms, width)
    }

    /// The lane, with a value if it is `undef` itself.
    pub(super) fn drawn(&mut self, lane: Lane) -> Lane {
        match lane.origin {
            Origin::Undef => Lane::new(self.fresh_undef(self.g.width(lane.bits)), lane.poison),
            _ => lane,
        }
    }

    fn undef_reaches(&mut self, lanes: &[Lane]) -> Term {
        if self.meaning.undefs.is_empty() {
            return self.g.bool(false);
        }
        let terms = lanes.iter().flat_map(|lane| [lane.bits, lane.poison]);
        self.meaning
            .undef_reaches(self.g, &terms.collect::<Vec<_>>())
    }

    fn redrawn(&mut self, mut lanes: Vec<Lane>, draw: Draw) -> Vec<Lane> {
        let Meaning {
            undefs, freedoms, ..
        } = &mut self.meaning;
        let mut terms = (undefs.redraw(self.g, freedoms, &terms_of(&lanes), draw)).into_iter();
        for lane in &mut lanes {
            lane.for_each_term(|term| *term = terms.next().unwrap_or(*term));
        }
        lanes
    }

    /// What a use sees of a value that has had another, or that lies in memory.
    pub(super) fn used_again(&mut self, lanes: Vec<Lane>) -> Vec<Lane> {
        let (g, reaches) = (self.g, self.undef_reaches(&lanes));
        let reaches = g.and(self.guard, reaches);
        if g.value(reaches) == Some(0) {
            return lanes;
        }
        if self.meaning.undefs.may_copy() {
            return self.redrawn(lanes, Draw::Open);
        }
        self.meaning.shares_undef = g.or(self.meaning.shares_undef, reaches);
        lanes
    }

    /// An operand with one value for all later uses, though it may still be poison.
    pub(super) fn fixed(&mut self, operand: &Operand) -> Result<Vec<Lane>, Unsupported> {
        let (g, lanes) = (self.g, self.lookup(operand)?);
        let mut lanes = self.redrawn(lanes, Draw::Closed);
        for lane in lanes.iter_mut().filter(|lane| lane.origin == Origin::Undef) {
            let bits = (self.meaning.freedoms).bits(g, Rule::Undef, g.width(lane.bits));
            *lane = Lane::new(bits, lane.poison);
        }
        Ok(lanes)
    }

    /// A value that must not be `undef` in any bit. `what` names it.
    pub(super) fn definite(&mut self, lane: Lane, what: &str) -> Lane {
        let (g, lane) = (self.g, self.drawn(lane));
        let possible = g.and(self.guard, self.undef_reaches(&[lane]));
        if g.value(possible) == Some(0) {
            return lane;
        }
        let fixed = self.redrawn(vec![lane], Draw::Closed)[0];
        self.meaning.breaches.push(Breach {
            condition: g.and(self.guard, g.ne(lane.bits, fixed.bits)),
            possible,
            severity: Severity::Undefined,
            promise: format!("the rule that {what} is not `undef`"),
        });
        fixed
    }
}
