//! Matches the IR's floats with the other side's.
//!
//! The IR is rebuilt from its inputs onward. Each float that it computes is held against one of the
//! other side's, with the floats that were matched before as free inputs. Once the two are shown
//! equal, the IR goes on from the other side's term. So no solver sees more than a few operations,
//! and parts of one shape share a proof.
//!
//! The IR's choices are used up on the way. A choice is either given a value, or left to the one
//! part that is proved with it. To every later part it is an input like any other.

use std::cell::RefCell;

use negzero_semantics::{Excerpts, Observation, Place, Refinement, Rule, expansions};
use negzero_term::{FloatOp, Format, Graph, Kind, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Parts, Proof};
use crate::choices::{Partners, results};
use crate::decide::budget::{MOST_PARTNERS, MOST_READINGS_OF_A_PART};
use crate::decide::partition::independent;
use crate::decide::settings::Prover;

impl Parts<'_> {
    /// A proof that the IR allows every observation, if its parts can be matched. It says nothing
    /// of caveats, and does not use the IR's undefined behaviour.
    pub fn prove_all(&mut self, problem: &Refinement) -> Option<Proof> {
        let g = &problem.graph;
        let actual = problem
            .observations
            .iter()
            .flat_map(|it| [it.actual, it.invalid]);
        let theirs = g.cone(&Vec::from_iter(actual));
        let expected = Vec::from_iter(problem.observations.iter().map(|it| it.expected));
        let ours = g.cone(&expected);
        let excerpts = Excerpts::of(problem);
        let results = results(g, &excerpts, &expected);
        let mut matcher = Matcher {
            g,
            problem,
            excerpts,
            results: results.iter().copied().collect(),
            flushed: results
                .iter()
                .filter_map(|it| before_flush(g, it.0))
                .collect(),
            is_theirs: theirs.iter().copied().collect(),
            payloads: FxHashMap::default(),
            theirs,
            partners: None,
            rebuilt: FxHashMap::default(),
            matched: FxHashMap::default(),
            payload_pieces: FxHashSet::default(),
            taken: FxHashSet::default(),
            gates: FxHashMap::default(),
            proof: Proof::default(),
            parts: self,
        };
        matcher.prepare(&ours);
        for (term, _) in results {
            matcher.parts.goes_on()?;
            matcher.rebuilt(term);
        }
        matcher.finish()
    }
}

/// The float that `term` is, unless that becomes a zero of its own sign.
fn before_flush(g: &Graph, term: Term) -> Option<Term> {
    let node = g.node(term);
    (node.op == Op::Ite && node[1] == g.with_sign(g.constant(node.width, 0), g.sign(node[2])))
        .then(|| node[2])
}

struct Matcher<'p, 's> {
    g: &'p Graph,
    problem: &'p Refinement,
    excerpts: Excerpts<'p>,
    parts: &'p mut Parts<'s>,
    /// The numbers that the IR's operations give.
    results: FxHashMap<Term, Format>,
    /// Those of them that are flushed next.
    flushed: FxHashSet<Term>,
    theirs: Vec<Term>,
    is_theirs: FxHashSet<Term>,
    /// The payloads that the other side gives each of its numbers.
    payloads: FxHashMap<Term, Vec<Term>>,
    partners: Option<Partners<'p>>,
    rebuilt: FxHashMap<Term, Term>,
    /// The other side's floats that the IR is known to compute too.
    matched: FxHashMap<Term, Format>,
    /// The parts of their payloads, which lead back through all earlier operations.
    payload_pieces: FxHashSet<Term>,
    /// The choices that are used up, and some terms that have no others.
    taken: FxHashSet<Term>,
    /// The gates under each term, used up or not, unless there are too many.
    gates: FxHashMap<Term, Option<Vec<Term>>>,
    proof: Proof,
}

impl Matcher<'_, '_> {
    fn prepare(&mut self, ours: &[Term]) {
        let g = self.g;
        for node in self.theirs.iter().map(|&it| g.node(it)) {
            if let Op::WithNan(_) = node.op {
                self.payloads.entry(node[0]).or_default().push(node[1]);
            }
        }
        // A quiet NaN is always among the IR's choices, and asks nothing of the operands.
        for node in ours.iter().map(|&it| g.node(it)) {
            if let Op::WithNan(format) = node.op
                && let Some(&payload) = g.node(g.bit(node[1], 0)).operands().first()
                && self
                    .excerpts
                    .choice(payload)
                    .is_some_and(|it| it.rule == Rule::NanBits)
                && g.width(payload) == format.width()
            {
                (self.rebuilt).insert(
                    payload,
                    g.insert(payload, format.fraction_bits() - 1, g.bool(true)),
                );
            }
        }
    }

    /// Whether a term is a gate that a proof may still set.
    fn is_open_gate(&self, term: Term) -> bool {
        self.excerpts
            .choice(term)
            .is_some_and(|it| it.gate == Some(term))
            && !self.taken.contains(&term)
    }

    fn may_be_set(&self, gate: Term) -> bool {
        self.excerpts
            .choice(gate)
            .is_some_and(|it| it.rule != Rule::Unlisted)
    }

    fn give(&mut self, gate: Term, value: bool) {
        self.taken.insert(gate);
        self.rebuilt.insert(gate, self.g.bool(value));
        let bound = self.excerpts.choice(gate).and_then(|it| it.bound.as_ref());
        self.proof.bounds.extend(bound.filter(|_| value).cloned());
    }

    /// A term of the IR, under the choices so far and in the other side's terms where they are known.
    fn rebuilt(&mut self, term: Term) -> Term {
        if self.is_theirs.contains(&term) && !self.results.contains_key(&term) {
            return term;
        }
        if let Some(&known) = self.rebuilt.get(&term) {
            return known;
        }
        let mut new = stacker::maybe_grow(256 << 10, 4 << 20, || self.with_new_operands(term));
        if let Some(&format) = self.results.get(&term) {
            let number = self.g.number_in(format, new);
            let waits = self.flushed.contains(&term) && self.has_flushing_sequence(number);
            let equal = (!waits).then(|| self.partner(format, number)).flatten();
            let equal = equal.unwrap_or(number);
            new = if number == new {
                equal
            } else {
                self.g.with_nan(format, equal, new)
            };
        }
        self.rebuilt.insert(term, new);
        new
    }

    fn with_new_operands(&mut self, term: Term) -> Term {
        let (g, node) = (self.g, self.g.node(term));
        // Where the other side has the very term of one arm, it has made that choice.
        if node.op == Op::Ite && self.is_open_gate(node[0]) {
            for (arm, value) in [(node[1], true), (node[2], false)] {
                if value && !self.may_be_set(node[0]) {
                    continue;
                }
                let arm = self.rebuilt(arm);
                if self.is_theirs.contains(&arm)
                    && g.value(arm).is_none()
                    && self.is_open_gate(node[0])
                {
                    self.give(node[0], value);
                    return arm;
                }
            }
        }
        let operands = Vec::from_iter(node.operands().iter().map(|&it| self.rebuilt(it)));
        g.build_on_numbers(node.op, node.width, &operands)
    }

    fn note_match(&mut self, format: Format, float: Term) {
        let g = self.g;
        if g.node(float).operands().is_empty() || self.matched.insert(float, format).is_some() {
            return;
        }
        let mut pending = self.payloads.remove(&float).unwrap_or_default();
        while let Some(piece) = pending.pop() {
            let node = g.node(piece);
            match node.op {
                Op::Concat => pending.extend(node.operands()),
                Op::Ite => self.payload_pieces.extend([piece]),
                Op::Extract { .. } if !g.node(node[0]).operands().is_empty() => {
                    self.payload_pieces.extend([piece])
                }
                _ => {}
            }
        }
    }

    fn gates_under(&mut self, term: Term) -> Option<Vec<Term>> {
        const MOST_GATES: usize = 24;
        if self.is_theirs.contains(&term) {
            return Some(Vec::new());
        }
        if let Some(known) = self.gates.get(&term) {
            return known.clone();
        }
        let node = self.g.node(term);
        let own = Vec::from_iter(self.is_open_gate(term).then_some(term));
        let gather = || {
            node.operands().iter().try_fold(own, |mut gates, &operand| {
                gates.extend(self.gates_under(operand)?);
                gates.sort_unstable();
                gates.dedup();
                (gates.len() <= MOST_GATES).then_some(gates)
            })
        };
        let gates = stacker::maybe_grow(64 << 10, 2 << 20, gather);
        self.gates.insert(term, gates.clone());
        gates
    }

    /// `term` with the `set` gates on, and every other open one off.
    fn read(&mut self, term: Term, set: &[Term], done: &mut FxHashMap<Term, Term>) -> Term {
        let (g, node) = (self.g, self.g.node(term));
        if self.is_open_gate(term) {
            return g.bool(set.contains(&term));
        }
        if self.gates_under(term).is_some_and(|it| it.is_empty()) {
            return term;
        }
        if let Some(&known) = done.get(&term) {
            return known;
        }
        let operands =
            || Vec::from_iter(node.operands().iter().map(|&it| self.read(it, set, done)));
        let new = g.build_on_numbers(
            node.op,
            node.width,
            &stacker::maybe_grow(64 << 10, 2 << 20, operands),
        );
        done.insert(term, new);
        new
    }

    /// The other side's floats that seem to be `float`, the likeliest first.
    fn partners_of(&mut self, format: Format, float: Term) -> Vec<Term> {
        let partners =
            (self.partners).get_or_insert_with(|| Partners::new(self.problem, &self.theirs));
        let mut found = partners.of(format, float);
        found.sort_by_key(|it| (*it != float, self.matched.contains_key(it)));
        found
    }

    /// The sequence for such an operation flushes as it goes, so no float of it is the unflushed result.
    fn has_flushing_sequence(&mut self, number: Term) -> bool {
        let plain = self.read(number, &[], &mut FxHashMap::default());
        let node = self.g.node(plain);
        let is_one = match node.op {
            Op::Float(FloatOp::Div | FloatOp::Sqrt, Format::F32 | Format::F64, _) => true,
            Op::Float(FloatOp::Convert { .. }, Format::F32, _) => {
                matches!(self.g.node(node[0]).op, Op::Elementary(_))
                    && expansions(self.g, plain).is_some()
            }
            _ => false,
        };
        is_one && self.parts.is_of_ir && !self.is_theirs.contains(&number)
    }

    /// A float of the other side that is an accepted sequence for the plain reading of `number`.
    fn expanded(&mut self, format: Format, number: Term) -> Option<Term> {
        self.parts.is_of_ir.then_some(())?;
        let plain = self.read(number, &[], &mut FxHashMap::default());
        let (sequences, bound) = expansions(self.g, plain)?;
        for sequence in sequences {
            // Code may round to 16 bits with integers, so the sequence is matched before that.
            let node = self.g.node(sequence);
            if let Op::Float(FloatOp::Convert { from }, ..) = node.op
                && self.is_theirs.contains(&node[0])
            {
                self.note_match(from, node[0]);
                self.proof.bounds.insert(bound);
                return Some(sequence);
            }
            let mut partners = match self.is_theirs.contains(&sequence) {
                true => vec![sequence],
                false => self.partners_of(format, sequence),
            };
            // Code without a fused step is some other sequence.
            let has = |term: Term, wanted: FloatOp| {
                let mut cone = self.g.cone(&[term]).into_iter();
                cone.any(|it| matches!(self.g.node(it).op, Op::Float(op, ..) if op == wanted))
            };
            partners.retain(|&it| has(it, FloatOp::Fma) || !has(sequence, FloatOp::Fma));
            partners.sort_unstable();
            partners.drain(..partners.len().saturating_sub(2 * MOST_PARTNERS));
            // A quotient is quickly matched with the last of several that agree, which has passed
            // the tests for special operands. For a root that takes a solver, so it gets the first
            // that samples do not refute, which has least after the sequence to see through.
            if has(sequence, FloatOp::ScaledFma) {
                partners.reverse();
            }
            for partner in partners {
                if let Some(equal) = self.shown_equal(format, sequence, partner, false) {
                    self.proof.bounds.insert(bound);
                    return Some(equal);
                }
            }
        }
        None
    }

    /// A term in the other side's floats that is shown equal to `number`.
    fn partner(&mut self, format: Format, number: Term) -> Option<Term> {
        if self.is_theirs.contains(&number) {
            self.note_match(format, number);
            return None;
        }
        let mut gates = self.gates_under(number)?;
        gates.retain(|&it| self.is_open_gate(it));
        if let Some(equal) = self.expanded(format, number) {
            self.parts.wasted = 0;
            gates.iter().for_each(|&it| self.give(it, false));
            return Some(equal);
        }
        let settable = Vec::from_iter(gates.iter().copied().filter(|&it| self.may_be_set(it)));
        let pairs = (settable.iter().enumerate())
            .flat_map(|(at, &a)| settable[..at].iter().map(move |&b| vec![a, b]));
        let readings = [Vec::new()]
            .into_iter()
            .chain(settable.iter().map(|&it| vec![it]))
            .chain(pairs);
        let mut tried = Vec::new();
        for set in readings.take(MOST_READINGS_OF_A_PART) {
            let read = self.read(number, &set, &mut FxHashMap::default());
            for partner in self.partners_of(format, read) {
                if tried.contains(&partner) || tried.len() == MOST_PARTNERS {
                    continue;
                }
                tried.push(partner);
                if let Some(equal) = self.shown_equal(format, read, partner, false) {
                    gates
                        .iter()
                        .for_each(|&it| self.give(it, set.contains(&it)));
                    return Some(equal);
                }
                if let Some(equal) = self.shown_equal(format, number, partner, true) {
                    return Some(equal);
                }
            }
        }
        None
    }

    /// `number` in terms of `partner`, if they are equal, or else equal wherever they are no NaNs.
    fn shown_equal(
        &mut self,
        format: Format,
        number: Term,
        partner: Term,
        may_choose: bool,
    ) -> Option<Term> {
        let g = self.g;
        let plain = |float| g.with_nan(format, float, g.constant(format.width(), format.nan()));
        // The first claim is often false only on a NaN that is hard to find, and the second will do.
        let claims = [
            ([number, partner], Prover::Quick),
            ([number, partner].map(plain), self.parts.prover),
        ];
        let claim = claims
            .into_iter()
            .position(|([expected, actual], prover)| {
                let seen = Observation {
                    place: Place::Result(0),
                    format: Some(format),
                    expected,
                    poison: g.bool(false),
                    actual,
                    invalid: g.bool(false),
                };
                self.proves(&[seen], may_choose, prover)
            })?;
        self.note_match(format, partner);
        if claim == 0 {
            return Some(partner);
        }
        // The bits of its NaN become an input, so nothing that they depend on may be chosen later.
        self.use_up(number);
        Some(g.with_nan(
            format,
            partner,
            g.fresh("bits of a NaN", Kind::Input, format.width()),
        ))
    }

    fn use_up(&mut self, term: Term) {
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            if !self.is_theirs.contains(&term) && self.taken.insert(term) {
                pending.extend(self.g.node(term).operands());
            }
        }
    }

    /// Proves some observations, first from the nearest floats that were matched, and then from
    /// those behind them. With `may_choose`, that uses up every choice that they depend on.
    fn proves(&mut self, observations: &[Observation], may_choose: bool, prover: Prover) -> bool {
        let g = self.g;
        if observations
            .iter()
            .all(|it| g.value(it.allowed(g)) == Some(1))
        {
            return true;
        }
        let mut passed = FxHashSet::default();
        for _ in 0..2 {
            let met = RefCell::new((Vec::new(), Vec::new()));
            let cut = |term: Term| {
                if let Op::Unknown(id) = g.node(term).op
                    && g.kind(id) == Kind::Choice
                {
                    let is_free = may_choose && !self.taken.contains(&term);
                    met.borrow_mut().0.extend(is_free.then_some(term));
                    return (!is_free).then_some(None);
                }
                let format = self.matched.get(&term).filter(|_| !passed.contains(&term));
                met.borrow_mut().1.extend(format.map(|_| term));
                (format.is_some() || self.payload_pieces.contains(&term)).then_some(format.copied())
            };
            let proof = self.parts.prove(&self.excerpts, observations, &cut, prover);
            let (choices, floats) = met.into_inner();
            if let Some(proof) = proof {
                self.proof.add(&proof);
                self.taken.extend(choices);
                return true;
            }
            if floats.is_empty() {
                break;
            }
            passed.extend(floats);
        }
        false
    }

    /// Proves what is left between the last floats that were matched and the observations.
    fn finish(mut self) -> Option<Proof> {
        let (g, problem) = (self.g, self.problem);
        let without_poison = Vec::from_iter(problem.observations.iter().map(|seen| Observation {
            expected: self.rebuilt(seen.expected),
            poison: g.bool(false),
            ..*seen
        }));
        let expected = Vec::from_iter(without_poison.iter().map(|it| it.expected));
        for members in independent(g, &expected) {
            self.parts.goes_on()?;
            let mut observations =
                Vec::from_iter(members.iter().map(|&at| without_poison[at].clone()));
            if !self.proves(&observations, true, self.parts.prover) {
                for (seen, &at) in observations.iter_mut().zip(&members) {
                    seen.poison = self.rebuilt(problem.observations[at].poison);
                }
                self.proves(&observations, true, self.parts.prover)
                    .then_some(())?;
            }
        }
        Some(self.proof)
    }
}
