//! The hash-consed store of terms.
//!
//! A node is made only once, so two terms with the same structure are the same index. Both sides of
//! a check share one graph, and whatever they compute in the same way needs no proof.

use std::cell::RefCell;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::apply::apply;
use crate::{Node, Op, Term, UnknownId, mask};

/// The work of making or finding a term, with the constructor around it, and of visiting one.
const TERM_WORK: u64 = 50;
const VISIT_WORK: u64 = 30;

/// Who decides an unknown's value, and so how a proof and a counterexample quantify over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Arguments, memory, and all that the calling convention leaves undefined.
    Input,
    /// A freedom of the IR.
    Choice,
    /// The error of an approximate instruction. Zero gives the correctly rounded result.
    Approximation,
    /// An error with no documented bound. A proof holds for every value of it, and a
    /// counterexample takes it as zero.
    Unbounded,
    /// A point on which the sources about the hardware disagree. Zero is the likeliest reading.
    Fact,
}

/// An unknown value or function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub name: String,
    pub kind: Kind,
    /// The width of the value, or of the function's result.
    pub width: u32,
}

/// Terms in which equal structure is the same node.
///
/// Constructors take `&self`, so that calls can nest. They fold constants and bring bit moves
/// into one form: masks, constant shifts and extensions all become concatenations of slices.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    store: RefCell<Store>,
}

#[derive(Clone, Debug, Default)]
struct Store {
    nodes: Vec<Node>,
    /// Finds a node among `nodes`. Without copies of them it stays in the processor's cache.
    terms: HashTable<Term>,
    slices: FxHashMap<(Term, u32, u32), Term>,
    unknowns: Vec<Unknown>,
    /// The tag of each of `unknowns`.
    tags: Vec<u8>,
    names: FxHashMap<String, UnknownId>,
    /// The value of each settled fact, and whether it has been asked for.
    settled: FxHashMap<String, (u64, bool)>,
}

impl Graph {
    pub fn new() -> Graph {
        // Growing to the size of a small function's graph is a large part of building it.
        const TERMS: usize = 800;
        let store = Store {
            nodes: Vec::with_capacity(TERMS),
            terms: HashTable::with_capacity(TERMS),
            slices: FxHashMap::with_capacity_and_hasher(TERMS / 4, FxBuildHasher),
            ..Store::default()
        };
        Graph {
            store: store.into(),
        }
    }

    /// How many nodes there are: one more than the highest [`Term::index`].
    pub fn size(&self) -> usize {
        self.store.borrow().nodes.len()
    }

    /// Every term from the one with this index on, operands first.
    pub fn terms_from(&self, index: usize) -> impl Iterator<Item = Term> + use<> {
        (index as u32..self.size() as u32).map(Term)
    }

    #[inline]
    pub fn node(&self, term: Term) -> Node {
        self.store.borrow().nodes[term.index()]
    }

    #[inline]
    pub fn width(&self, term: Term) -> u32 {
        self.store.borrow().nodes[term.index()].width
    }

    /// The term's value, if it is a constant.
    #[inline]
    pub fn value(&self, term: Term) -> Option<u64> {
        match self.store.borrow().nodes[term.index()].op {
            Op::Const(value) => Some(value),
            _ => None,
        }
    }

    /// The low `width` bits of `value`.
    pub fn constant(&self, width: u32, value: u64) -> Term {
        self.intern(Op::Const(value & mask(width)), width, &[])
    }

    pub fn bool(&self, value: bool) -> Term {
        self.constant(1, value.into())
    }

    /// The unknown value of this name: the same term each time.
    pub fn variable(&self, name: &str, kind: Kind, width: u32) -> Term {
        self.function(name, kind, width, &[])
    }

    /// The unknown function of this name at `arguments`, whose widths must be the same each time.
    pub fn function(&self, name: &str, kind: Kind, width: u32, arguments: &[Term]) -> Term {
        if kind == Kind::Fact
            && let Some(value) = self.settled(name)
        {
            return self.constant(width, value);
        }
        let id = {
            let store = &mut *self.store.borrow_mut();
            if let Some(&id) = store.names.get(name) {
                let known = &store.unknowns[id.index()];
                assert_eq!(
                    (known.kind, known.width),
                    (kind, width),
                    "two unknowns named {name}"
                );
                id
            } else {
                let id = UnknownId(store.unknowns.len() as u32);
                store.unknowns.push(Unknown {
                    name: name.to_owned(),
                    kind,
                    width,
                });
                store.tags.push(0);
                store.names.insert(name.to_owned(), id);
                id
            }
        };
        self.intern(Op::Unknown(id), width, arguments)
    }

    /// Makes the [`Kind::Fact`] of this name a constant from now on.
    pub fn settle(&self, name: &str, value: u64) {
        self.store
            .borrow_mut()
            .settled
            .insert(name.to_owned(), (value, false));
    }

    /// The value that a fact was settled to.
    pub fn settled(&self, name: &str) -> Option<u64> {
        let store = &mut *self.store.borrow_mut();
        let (value, is_asked_for) = store.settled.get_mut(name)?;
        *is_asked_for = true;
        Some(*value)
    }

    pub fn has_asked_for(&self, settled: &str) -> bool {
        self.store
            .borrow()
            .settled
            .get(settled)
            .is_some_and(|it| it.1)
    }

    /// An unknown value that is distinct from every other.
    pub fn fresh(&self, description: &str, kind: Kind, width: u32) -> Term {
        let number = self.store.borrow().unknowns.len();
        self.variable(&format!("{description} #{number}"), kind, width)
    }

    pub fn unknown(&self, id: UnknownId) -> Unknown {
        self.store.borrow().unknowns[id.index()].clone()
    }

    #[inline]
    pub fn kind(&self, id: UnknownId) -> Kind {
        self.store.borrow().unknowns[id.index()].kind
    }

    /// Labels an unknown for the graph's user. The graph itself gives tags no meaning.
    pub fn set_tag(&self, id: UnknownId, tag: u8) {
        self.store.borrow_mut().tags[id.index()] = tag;
    }

    /// What [`Graph::set_tag`] last gave the unknown, or else zero.
    #[inline]
    pub fn tag(&self, id: UnknownId) -> u8 {
        self.store.borrow().tags[id.index()]
    }

    /// Every term that `roots` depend on, themselves included, operands first.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        let store = self.store.borrow();
        let words = roots.iter().max().map_or(0, |last| last.index() / 64 + 1);
        let mut pending = vec![0u64; words];
        let mark = |pending: &mut [u64], terms: &[Term]| {
            for term in terms {
                pending[term.index() / 64] |= 1 << (term.index() % 64);
            }
        };
        mark(&mut pending, roots);
        // Operands have lower numbers than their users, so one pass downward meets them all.
        let mut cone = Vec::with_capacity(words.min(8) * 32);
        for word in (0..words).rev() {
            while let Some(bit) = pending[word].checked_ilog2() {
                pending[word] ^= 1 << bit;
                let term = Term(word as u32 * 64 + bit);
                cone.push(term);
                mark(&mut pending, store.nodes[term.index()].operands());
            }
        }
        crate::work::spend(cone.len() as u64 * VISIT_WORK + words as u64);
        cone.reverse();
        cone
    }

    /// Rebuilds `roots` from the bottom up. `replace` sees each old term, and its operands as
    /// rebuilt, and may give a term to stand in its place.
    pub fn transform(
        &self,
        roots: &[Term],
        mut replace: impl FnMut(Term, &[Term]) -> Option<Term>,
    ) -> Vec<Term> {
        let cone = self.cone(roots);
        let mut rebuilt = FxHashMap::with_capacity_and_hasher(cone.len(), FxBuildHasher);
        for term in cone {
            let node = self.node(term);
            let mut changed = node;
            for operand in &mut changed.operands[..usize::from(node.arity)] {
                *operand = rebuilt[operand];
            }
            let new = replace(term, changed.operands()).unwrap_or_else(|| {
                if changed == node {
                    term
                } else {
                    self.build(node.op, node.width, changed.operands())
                }
            });
            rebuilt.insert(term, new);
        }
        roots.iter().map(|root| rebuilt[root]).collect()
    }

    /// The node as given, with constants folded and commuting operands ordered (a constant last).
    pub(crate) fn fold(&self, op: Op, width: u32, operands: &[Term]) -> Term {
        let mut values = [0; Node::MAX_OPERANDS];
        let constant = operands
            .iter()
            .zip(&mut values)
            .all(|(&operand, slot)| self.value(operand).map(|value| *slot = value).is_some());
        if constant {
            let first_width = self.width(operands[0]);
            return self.constant(width, apply(op, width, first_width, &values));
        }
        let mut ordered = padded(operands);
        if op.commutes() {
            (ordered[0], ordered[1]) = self.ordered(operands[0], operands[1]);
        }
        self.intern(op, width, &ordered[..operands.len()])
    }

    pub(crate) fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        let rank = |term| (self.value(term).is_some(), term);
        if rank(a) <= rank(b) { (a, b) } else { (b, a) }
    }

    pub(crate) fn intern(&self, op: Op, width: u32, operands: &[Term]) -> Term {
        assert!((1..=64).contains(&width), "a term of {width} bits");
        crate::work::spend(TERM_WORK);
        let padded = padded(operands);
        let Store { nodes, terms, .. } = &mut *self.store.borrow_mut();
        let key = hash(op, width, padded);
        let is_same = |term: &Term| {
            let node = &nodes[term.index()];
            (node.width, node.operands, usize::from(node.arity), node.op)
                == (width, padded, operands.len(), op)
        };
        if let Some(&known) = terms.find(key, is_same) {
            return known;
        }
        let term = Term(nodes.len() as u32);
        nodes.push(Node {
            op,
            width,
            arity: operands.len() as u8,
            operands: padded,
        });
        terms.insert_unique(key, term, |term| {
            let node = &nodes[term.index()];
            hash(node.op, node.width, node.operands)
        });
        term
    }

    /// Slices are pushed into shared operands, which takes exponential time without a memo.
    pub(crate) fn remember_slice(
        &self,
        key: (Term, u32, u32),
        make: impl FnOnce() -> Term,
    ) -> Term {
        if let Some(&known) = self.store.borrow().slices.get(&key) {
            return known;
        }
        // A slice of a long chain of sums recurses along all of it.
        let slice = stacker::maybe_grow(256 << 10, 4 << 20, make);
        self.store.borrow_mut().slices.insert(key, slice);
        slice
    }
}

pub(crate) fn padded(operands: &[Term]) -> [Term; Node::MAX_OPERANDS] {
    assert!(operands.len() <= Node::MAX_OPERANDS, "too many operands");
    std::array::from_fn(|at| operands.get(at).copied().unwrap_or(Term(0)))
}

/// Building a graph is mostly hashing, and a derived hash would take a step for each field.
#[inline]
fn hash(op: Op, width: u32, operands: [Term; Node::MAX_OPERANDS]) -> u64 {
    let [a, b, c, _] = operands.map(|term| u64::from(term.0));
    let detail = match op {
        Op::Const(value) => value,
        Op::Unknown(id) => id.0.into(),
        Op::Extract { low } => low.into(),
        _ => c,
    };
    FxBuildHasher.hash_one((
        std::mem::discriminant(&op),
        detail,
        a << 36 ^ b << 8 ^ u64::from(width),
    ))
}
