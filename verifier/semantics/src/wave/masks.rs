//! Lane masks in scalar registers, 32 lanes at a time.
//!
//! A bitwise operation on masks is the same operation on each lane's bit: `ballot(a) & ballot(b)` is
//! `ballot(a & b)`. Every scalar result is brought into that form. A mask that is used in any other
//! way stays a number whose bits are other lanes' conditions.

use negzero_term::{Op, Term};

use super::{Collective, Traits, Wave};

/// A condition is split on its uniform parts only if it has no more than this many.
const MOST_UNIFORM_PARTS: usize = 6;

impl Wave<'_> {
    fn half_ballot(&self, condition: Term, is_high: bool) -> Term {
        let (g, condition) = (self.g, self.canonical(condition));
        match self.is_uniform(condition) {
            true => g.ite(condition, g.constant(32, u64::MAX), g.constant(32, 0)),
            false => self.collect(Collective::Ballot { is_high }, 32, &[condition]),
        }
    }

    /// The mask of the lanes in which `condition` holds, as wide as the wave.
    pub fn ballot(&self, condition: Term) -> Term {
        let low = self.half_ballot(condition, false);
        match self.size {
            32 => low,
            _ => self.g.concat(self.half_ballot(condition, true), low),
        }
    }

    /// This lane's bit of a mask, which is given as one word for each half of the wave.
    pub fn bit_of(&self, words: &[Term]) -> Term {
        let low = self.bit_in(words[0], 0, false);
        match words.get(1) {
            Some(&high) => self.by_half(low, self.bit_in(high, 0, true)),
            None => low,
        }
    }

    /// The same for a mask in one term, as wide as the wave.
    pub fn bit_of_whole(&self, mask: Term) -> Term {
        let words = (0..self.size / 32).map(|at| self.g.extract(mask, 32 * at, 32));
        self.bit_of(&Vec::from_iter(words))
    }

    fn by_half(&self, low: Term, high: Term) -> Term {
        let [low, high] = [low, high].map(|it| self.canonical(it));
        match low == high {
            true => low,
            false => self.canonical(self.g.ite(self.g.bit(self.lane, 5), high, low)),
        }
    }

    /// The operands that bits `low..low + 32` of `term` come from bit by bit, each with the place
    /// of its own bits.
    fn bitwise_sources(&self, term: Term, low: u32) -> Vec<(Term, u32)> {
        let node = self.g.node(term);
        match node.op {
            Op::Not | Op::And | Op::Or | Op::Xor => {
                node.operands().iter().map(|&it| (it, low)).collect()
            }
            Op::Ite => vec![(node[1], low), (node[2], low)],
            Op::Extract { low: below } => vec![(node[0], low + below)],
            Op::Concat => match self.g.width(node[1]) {
                split if low >= split => vec![(node[0], low - split)],
                split if low + 32 <= split => vec![(node[1], low)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The bit of a lane in this half of the wave, in the word at `low` of `term`.
    fn bit_in(&self, term: Term, low: u32, is_high: bool) -> Term {
        let (g, node) = (self.g, self.g.node(term));
        if self.collective(term) == Some(Collective::Ballot { is_high }) {
            return node[0];
        }
        if let Some(&known) = self.own_bits.borrow().get(&(term, low, is_high)) {
            return known;
        }
        let sources = self.bitwise_sources(term, low).into_iter();
        let bits =
            || Vec::from_iter(sources.map(|(source, low)| self.bit_in(source, low, is_high)));
        let bits = stacker::maybe_grow(256 << 10, 4 << 20, bits);
        let bit = match (node.op, &bits[..]) {
            (Op::Extract { .. } | Op::Concat, &[bit]) => bit,
            (Op::Ite, &[then, otherwise]) => g.ite(node[0], then, otherwise),
            (op, [_, ..]) => g.build(op, 1, &bits),
            (Op::SignExtend, _) if g.width(node[0]) <= low + 1 => g.sign(node[0]),
            _ => {
                let word = g.extract(term, low, 32);
                match g.value(word) {
                    Some(value @ (0 | 0xffff_ffff)) => g.bool(value != 0),
                    _ => g.bit(g.lshr(word, g.zext(g.extract(self.lane, 0, 5), 32)), 0),
                }
            }
        };
        self.own_bits.borrow_mut().insert((term, low, is_high), bit);
        bit
    }

    /// Which half of the wave the word at `low` of `term` is a mask of, if it is made of ballots.
    fn half_of(&self, term: Term, low: u32, depth: u32) -> Option<bool> {
        if let Some(Collective::Ballot { is_high }) = self.collective(term) {
            return Some(is_high);
        }
        let depth = depth
            .checked_sub(1)
            .filter(|_| self.traits(term).contains(Traits::COLLECTIVE))?;
        let mut sources = self.bitwise_sources(term, low).into_iter();
        sources.find_map(|(source, low)| self.half_of(source, low, depth))
    }

    /// The same for a word. Results are tidied one by one, so a ballot lies only a few steps down.
    fn half_of_word(&self, word: Term) -> Option<bool> {
        self.half_of(word, 0, 6)
    }

    /// A scalar result, with bitwise operations on ballots as one ballot, and a test of a ballot
    /// against zero as [`any`](Self::any).
    pub fn tidy(&self, value: Term) -> Term {
        let g = self.g;
        if !self.traits(value).contains(Traits::COLLECTIVE) {
            return value;
        }
        let word = |low| {
            let word = g.extract(value, low, 32);
            let ballot = |is_high| self.half_ballot(self.bit_in(word, 0, is_high), is_high);
            self.half_of_word(word).map_or(word, ballot)
        };
        match g.width(value) {
            1 => self.tidy_test(value),
            32 => word(0),
            64 => g.concat(word(32), word(0)),
            _ => value,
        }
    }

    fn tidy_test(&self, test: Term) -> Term {
        let (g, node) = (self.g, self.g.node(test));
        let tested = |test: Term, is_high: bool| {
            let node = g.node(test);
            let is_zero_test = node.op == Op::Eq && g.value(node[1]) == Some(0);
            (is_zero_test && self.collective(node[0]) == Some(Collective::Ballot { is_high }))
                .then(|| g.node(node[0])[0])
        };
        let halves = |low, high| Some(self.by_half(tested(low, false)?, tested(high, true)?));
        let condition = match node.op {
            Op::Not => return g.not(self.tidy_test(node[0])),
            Op::And => halves(node[0], node[1]).or_else(|| halves(node[1], node[0])),
            _ => tested(test, false).filter(|_| self.size == 32),
        };
        condition.map_or(test, |condition| g.not(self.any(condition)))
    }

    /// Whether `condition` holds in any lane. Some lane is active on entry.
    pub fn any(&self, condition: Term) -> Term {
        let (g, condition) = (self.g, self.canonical(condition));
        // Exhausted diagrams no longer shrink, and the function is refused anyway.
        if self.is_uniform(condition) || self.is_exhausted() {
            return condition;
        }
        if self.implies(self.entered, condition) {
            return g.bool(true);
        }
        let diagram = self.diagram(condition);
        let mut uniform = self.diagrams.borrow().variables(diagram);
        uniform.retain(|&variable| self.is_uniform(variable));
        match uniform.last() {
            Some(&part) if uniform.len() <= MOST_UNIFORM_PARTS && self.is_variable(part) => {
                let [set, clear] =
                    [part, g.not(part)].map(|it| self.any(self.restricted(condition, it)));
                g.ite(part, set, clear)
            }
            _ => self.settled(self.collect(Collective::Any, 1, &[condition])),
        }
    }

    fn is_variable(&self, term: Term) -> bool {
        let diagram = self.diagram(term);
        self.diagrams.borrow().variables(diagram) == [term]
    }

    /// The same as [`any`](Self::any), for a condition that a proof has to rule out.
    pub fn any_to_rule_out(&self, condition: Term) -> Term {
        match self.is_uniform(condition) || !self.implies(condition, self.entered) {
            true => self.any(condition),
            false => self.collect(Collective::AnyToRuleOut, 1, &[condition]),
        }
    }

    /// One value for two paths that meet, which is `theirs` where `on_theirs` holds and else `ours`.
    /// Each comes with what holds of all lanes on its path.
    ///
    /// A branch around a block that no lane runs changes no lane's values. So the value of the
    /// path that ran the block mostly does for both.
    pub fn joined(&self, on_theirs: Term, ours: (Term, Term), theirs: (Term, Term)) -> Term {
        let serves =
            |value, (other, known)| self.assuming(known, value) == self.assuming(known, other);
        if ours.0 == theirs.0 || serves(ours.0, theirs) {
            ours.0
        } else if serves(theirs.0, ours) {
            theirs.0
        } else {
            self.g.ite(on_theirs, theirs.0, ours.0)
        }
    }

    /// The same for a scalar register, which may hold a mask.
    pub fn joined_scalar(&self, on_theirs: Term, ours: (Term, Term), theirs: (Term, Term)) -> Term {
        if ours.0 == theirs.0 {
            return ours.0;
        }
        let Some(is_high) = self.half_of_word(ours.0).or(self.half_of_word(theirs.0)) else {
            return self.g.ite(on_theirs, theirs.0, ours.0);
        };
        let [ours, theirs] = [ours, theirs]
            .map(|(word, known)| (self.canonical(self.bit_in(word, 0, is_high)), known));
        self.half_ballot(self.joined(on_theirs, ours, theirs), is_high)
    }

    /// A mask with every quad filled that has a lane in `mask`, if that is a ballot.
    pub fn whole_quads(&self, mask: Term) -> Option<Term> {
        let g = self.g;
        self.half_of(mask, 0, 6)
            .filter(|_| g.width(mask) == self.size)?;
        let bit = self.bit_of_whole(mask);
        let mates =
            (0..4).map(|step| self.at(bit, g.xor(self.lane, g.constant(super::LANE_BITS, step))));
        Some(self.ballot(g.any(mates)))
    }
}
