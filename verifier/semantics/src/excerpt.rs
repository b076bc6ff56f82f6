//! Copies a part of a large [`Refinement`] out, so that it can be decided alone.
//!
//! Where the copy is cut off, a term becomes a new input. What holds of the copy on every input then
//! holds of the whole, though a counterexample of the copy need not be one of the whole.

use negzero_ir::Type;
use negzero_term::{Format, Graph, Kind, Node, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use crate::launch::Element;
use crate::{Argument, Bound, Choice, Envelope, Observation, Place, Refinement, Role, Rule};

/// A term that a copy takes as an input, with its format if it is a float.
pub type Cut<'c> = &'c dyn Fn(Term) -> Option<Option<Format>>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Part {
    /// An operation, with the positions of its operands among the parts.
    Node(Op, u32, [u32; Node::MAX_OPERANDS]),
    /// The same for an unknown that other terms may apply too, by its name's number.
    Named(u32, u32, [u32; Node::MAX_OPERANDS]),
    Input(u32),
    /// By the numbers of its rule and bound.
    Choice(u32, Option<(Rule, u32)>),
    Observation([u32; 4], bool),
}

/// Some observations, up to the names of their inputs and choices. Those of one shape hold together.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape(Vec<Part>);

impl Shape {
    /// About how many terms the copy has.
    pub fn size(&self) -> usize {
        self.0.len()
    }
}

/// The numbers by which shapes refer to texts, so that they compare across graphs.
#[derive(Default)]
pub struct Names {
    unknowns: FxHashMap<String, u32>,
    bounds: Vec<Option<Bound>>,
}

/// A copy.
#[non_exhaustive]
pub struct Excerpt {
    pub problem: Refinement,
    /// For each of its arguments, the term of the whole that it stands for.
    pub inputs: Vec<Term>,
}

/// A refinement, ready to have parts copied out.
pub struct Excerpts<'r> {
    whole: &'r Refinement,
    types: FxHashMap<Term, Type>,
    choices: FxHashMap<Term, &'r Choice>,
    envelopes: FxHashMap<Term, &'r Envelope>,
}

/// What a term is in a copy.
enum Leaf {
    Input(Option<Format>),
    Choice,
}

impl<'r> Excerpts<'r> {
    pub fn of(whole: &'r Refinement) -> Self {
        let leaves = whole
            .arguments
            .iter()
            .flat_map(|it| it.leaves.iter().copied().zip(crate::scalar_types(&it.ty)));
        let choices = whole.choices.iter().flat_map(|it| {
            it.gate
                .into_iter()
                .chain(it.value)
                .map(move |term| (term, it))
        });
        Excerpts {
            whole,
            types: leaves.filter(|it| it.1.is_float()).collect(),
            choices: choices.collect(),
            envelopes: whole.envelopes.iter().map(|it| (it.value, it)).collect(),
        }
    }

    /// The choice that a term is the gate or the value of.
    pub fn choice(&self, term: Term) -> Option<&'r Choice> {
        self.choices.get(&term).copied()
    }

    fn leaf(&self, term: Term, node: &Node, cut: Cut) -> Option<Leaf> {
        let g = &self.whole.graph;
        if let Some(format) = cut(term) {
            return Some(Leaf::Input(format));
        }
        let Op::Unknown(id) = node.op else {
            return None;
        };
        let is_variable = node.operands().iter().all(|&it| g.value(it).is_some());
        match g.kind(id) {
            Kind::Choice => Some(Leaf::Choice),
            Kind::Input if is_variable && !matches!(Role::of(g, id), Role::Memory(_)) => {
                Some(Leaf::Input(None))
            }
            _ => None,
        }
    }

    /// Nothing if the copy would have over `most` terms.
    pub fn shape(
        &self,
        observations: &[Observation],
        cut: Cut,
        names: &mut Names,
        most: usize,
    ) -> Option<Shape> {
        let mut outline = Outline {
            excerpts: self,
            cut,
            names,
            room: most,
            named: FxHashMap::default(),
            positions: FxHashMap::default(),
            parts: Vec::new(),
        };
        for seen in observations {
            let terms = [seen.expected, seen.poison, seen.actual, seen.invalid];
            let part = Part::Observation(
                terms.map(|it| outline.position(it)),
                seen.place == Place::Behaviour,
            );
            outline.parts.push(part);
        }
        (outline.room > 0).then_some(Shape(outline.parts))
    }

    pub fn copy(&self, observations: &[Observation], cut: Cut) -> Excerpt {
        let mut copier = Copier {
            excerpts: self,
            cut,
            excerpt: Excerpt {
                problem: Refinement::empty(Graph::new(), self.whole.wave_size),
                inputs: Vec::new(),
            },
            copies: FxHashMap::default(),
            met: Vec::new(),
        };
        for seen in observations {
            let [expected, poison, actual, invalid] =
                [seen.expected, seen.poison, seen.actual, seen.invalid].map(|it| copier.copy(it));
            let place = match seen.place {
                Place::Behaviour => Place::Behaviour,
                _ => Place::Result(copier.excerpt.problem.observations.len()),
            };
            copier.excerpt.problem.observations.push(Observation {
                place,
                format: seen.format,
                expected,
                poison,
                actual,
                invalid,
            });
        }
        copier.add_choices();
        copier
            .excerpt
            .problem
            .formats
            .clone_from(&self.whole.formats);
        copier.excerpt
    }
}

struct Outline<'o, 'r> {
    excerpts: &'o Excerpts<'r>,
    cut: Cut<'o>,
    names: &'o mut Names,
    room: usize,
    named: FxHashMap<UnknownId, u32>,
    positions: FxHashMap<Term, u32>,
    parts: Vec<Part>,
}

impl Outline<'_, '_> {
    fn position(&mut self, term: Term) -> u32 {
        if let Some(&known) = self.positions.get(&term) {
            return known;
        }
        let Some(room) = self.room.checked_sub(1) else {
            return 0;
        };
        self.room = room;
        let part = stacker::maybe_grow(64 << 10, 2 << 20, || self.part(term));
        self.parts.push(part);
        let position = self.parts.len() as u32;
        self.positions.insert(term, position);
        position
    }

    fn part(&mut self, term: Term) -> Part {
        let (g, node) = (
            &self.excerpts.whole.graph,
            self.excerpts.whole.graph.node(term),
        );
        match self.excerpts.leaf(term, &node, self.cut) {
            Some(Leaf::Input(_)) => return Part::Input(node.width),
            Some(Leaf::Choice) => {
                let bounds = &mut self.names.bounds;
                let described = self.excerpts.choice(term).map(|choice| {
                    let known = bounds.iter().position(|it| *it == choice.bound);
                    let number = known.unwrap_or_else(|| {
                        bounds.push(choice.bound.clone());
                        bounds.len() - 1
                    });
                    (choice.rule, number as u32)
                });
                return Part::Choice(node.width, described);
            }
            None => {}
        }
        let operands =
            std::array::from_fn(|at| node.operands().get(at).map_or(0, |&it| self.position(it)));
        let Op::Unknown(id) = node.op else {
            return Part::Node(node.op, node.width, operands);
        };
        let names = &mut self.names.unknowns;
        let name = self.named.entry(id).or_insert_with(|| {
            let next = names.len() as u32;
            *names.entry(g.unknown(id).name).or_insert(next)
        });
        Part::Named(*name, node.width, operands)
    }
}

struct Copier<'o, 'r> {
    excerpts: &'o Excerpts<'r>,
    cut: Cut<'o>,
    excerpt: Excerpt,
    copies: FxHashMap<Term, Term>,
    /// The choices of the whole that have been copied.
    met: Vec<Term>,
}

impl Copier<'_, '_> {
    fn copy(&mut self, term: Term) -> Term {
        if let Some(&known) = self.copies.get(&term) {
            return known;
        }
        let copy = stacker::maybe_grow(64 << 10, 2 << 20, || self.new_copy(term));
        self.copies.insert(term, copy);
        copy
    }

    fn new_copy(&mut self, term: Term) -> Term {
        let (whole, node) = (
            &self.excerpts.whole.graph,
            self.excerpts.whole.graph.node(term),
        );
        match self.excerpts.leaf(term, &node, self.cut) {
            Some(Leaf::Input(format)) => {
                let problem = &mut self.excerpt.problem;
                let name = format!("input {}", problem.arguments.len());
                let leaf = Role::Argument.variable(&problem.graph, &name, node.width);
                let ty = self
                    .excerpts
                    .types
                    .get(&term)
                    .cloned()
                    .or(format.map(|it| Element::Float(it).ty()));
                problem.arguments.push(Argument {
                    name,
                    ty: ty.unwrap_or(Type::Int(node.width)),
                    leaves: vec![leaf],
                });
                self.excerpt.inputs.push(term);
                leaf
            }
            Some(Leaf::Choice) => {
                self.met.push(term);
                self.excerpt
                    .problem
                    .graph
                    .fresh("choice", Kind::Choice, node.width)
            }
            None => {
                let operands = Vec::from_iter(node.operands().iter().map(|&it| self.copy(it)));
                let g = &self.excerpt.problem.graph;
                let Op::Unknown(id) = node.op else {
                    return g.build_on_numbers(node.op, node.width, &operands);
                };
                let unknown = whole.unknown(id);
                match Role::of(whole, id) {
                    Role::Other => g.function(&unknown.name, unknown.kind, node.width, &operands),
                    role => role.function(g, &unknown.name, node.width, &operands),
                }
            }
        }
    }

    fn add_choices(&mut self) {
        let mut next = 0;
        while let Some(&term) = self.met.get(next) {
            next += 1;
            if let Some(choice) = self.excerpts.choice(term) {
                // A gate that was cut off, or given a value, leaves its value a choice of its own.
                let is_copied =
                    |it: &Term| self.copies.contains_key(it) && (self.cut)(*it).is_none();
                let gate = choice.gate.filter(is_copied);
                if gate.is_none_or(|it| it == term) {
                    let [gate, value] = [gate, choice.value.filter(is_copied)]
                        .map(|it| it.map(|it| self.copies[&it]));
                    self.excerpt.problem.choices.push(Choice {
                        gate,
                        value,
                        twin: None,
                        ..choice.clone()
                    });
                }
            }
            if let Some(&envelope) = self.excerpts.envelopes.get(&term) {
                let [value, center, applies] =
                    [term, envelope.center, envelope.applies].map(|it| self.copy(it));
                self.excerpt.problem.envelopes.push(Envelope {
                    value,
                    center,
                    applies,
                    ..*envelope
                });
            }
        }
    }
}
