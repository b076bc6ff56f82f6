//! Values that are computed from `undef`.
//!
//! Such a value may differ at each of its uses, as `undef` itself may. The unknowns that stand for
//! `undef` are *open*, and each further use of a value gets its term with new unknowns in their
//! place. That holds through `phi`, `select` and memory, until `freeze` closes them.
//!
//! The copies can double with each instruction, so their number is limited. Past the limit, uses
//! share a value, and the inputs on which that matters are noted.

use negzero_term::{Graph, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Rule;
use crate::freedom::Freedoms;

/// How many unknowns are drawn for further uses.
const MOST_COPIES: usize = 256;
/// How many terms are visited in all to draw unknowns, which cannot always be left undone.
const MOST_WORK: usize = 4_000_000;

/// Whether a new unknown may differ again at a later use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Draw {
    Open,
    Closed,
}

/// The open unknowns of one function.
#[derive(Debug, Default)]
pub(crate) struct Undefs {
    open: FxHashSet<Term>,
    /// No older term can hold an open unknown.
    oldest: Option<Term>,
    dependence: FxHashMap<Term, Term>,
    copies: usize,
    work: usize,
}

impl Undefs {
    /// An `undef` of this width.
    pub(super) fn fresh(&mut self, g: &Graph, freedoms: &mut Freedoms, width: u32) -> Term {
        let bits = freedoms.bits(g, Rule::Undef, width);
        self.open.insert(bits);
        self.oldest.get_or_insert(bits);
        bits
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn is_open(&self, term: Term) -> bool {
        self.open.contains(&term)
    }

    pub(super) fn may_copy(&self) -> bool {
        self.copies < MOST_COPIES && self.work < MOST_WORK / 2
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.work > MOST_WORK
    }

    /// The condition under which an open unknown reaches one of `terms`. Selections are followed,
    /// and any other operation is taken to depend on all of its operands.
    pub(super) fn reaches(&mut self, g: &Graph, terms: &[Term]) -> Term {
        let never = g.bool(false);
        let Some(oldest) = self.oldest else {
            return never;
        };
        let known = |this: &Self, term: Term| match term < oldest {
            true => Some(never),
            false => this.dependence.get(&term).copied(),
        };
        let mut pending = terms.to_vec();
        while let Some(&term) = pending.last() {
            if known(self, term).is_some() {
                pending.pop();
                continue;
            }
            let node = g.node(term);
            let operands = node.operands().iter();
            let Some(parts): Option<Vec<_>> = operands.map(|&it| known(self, it)).collect() else {
                pending.extend(node.operands());
                continue;
            };
            let condition = match node.op {
                _ if self.open.contains(&term) => g.bool(true),
                Op::Ite => g.or(parts[0], g.ite(node[0], parts[1], parts[2])),
                _ => g.any(parts),
            };
            self.dependence.insert(term, condition);
        }
        g.any(terms.iter().filter_map(|&term| known(self, term)))
    }

    /// `terms` as another use sees them.
    pub(super) fn redraw(
        &mut self,
        g: &Graph,
        freedoms: &mut Freedoms,
        terms: &[Term],
        draw: Draw,
    ) -> Vec<Term> {
        if g.value(self.reaches(g, terms)) == Some(0) {
            return terms.to_vec();
        }
        g.transform(terms, |term, _| {
            self.work += 1;
            self.open.contains(&term).then(|| match draw {
                Draw::Open => {
                    self.copies += 1;
                    self.fresh(g, freedoms, g.width(term))
                }
                Draw::Closed => freedoms.bits(g, Rule::Undef, g.width(term)),
            })
        })
    }
}
