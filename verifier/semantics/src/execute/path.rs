//! Both sides of a kernel, lifted along the way that one group takes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use negzero_term::batch::Program;
use negzero_term::{Graph, Kind, Node, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use super::columns::{Column, Columns};
use super::group::Group;
use super::guide::GroupGuide;
use super::leaf::Leaf;
use super::storage::Storage;
use crate::launch::{Operation, Plan, Side, Tape};
use crate::types::scalar_types;
use crate::wave::{Lanes, Wave};
use crate::{Argument, Refinement, Subject, Unsupported};

/// The most accesses and barriers of one work-item, on each side.
const MOST_OPERATIONS: usize = 100_000;

/// One side as a program of the vector evaluator, which asks its oracle to make each operation.
pub(super) struct Compiled {
    pub program: Program,
    /// The unknowns that hand over operands: the position of each one's operation, and whether
    /// they are its last.
    pub triggers: FxHashMap<UnknownId, (usize, bool)>,
}

pub(super) struct Path {
    /// It has no observation. Its graph holds every term here.
    pub lifted: Refinement,
    pub tapes: [Vec<Operation>; 2],
    /// What must hold in every lane of a group for the path to be the one that it takes.
    pub premises: Vec<Term>,
    /// Whether those depend on what the buffers hold.
    pub follows_memory: bool,
    leaves: FxHashMap<UnknownId, Leaf>,
    compiled: [OnceCell<Compiled>; 2],
    /// By its number, whether a group takes this path. A search runs each group many times.
    takers: RefCell<FxHashMap<u32, bool>>,
}

fn arguments(g: &Graph, subject: &Subject, plan: &Plan) -> Vec<Argument> {
    let function = subject.function;
    let argument = |(param, scalars): (&negzero_ir::Param, &Vec<u64>)| {
        let value = &function.values[param.value.index()];
        let constant = |(at, ty): (usize, negzero_ir::Type)| {
            g.constant(ty.bits(), scalars.get(at).copied().unwrap_or(0))
        };
        Argument {
            name: value.name.clone(),
            ty: value.ty.clone(),
            leaves: scalar_types(&value.ty)
                .into_iter()
                .enumerate()
                .map(constant)
                .collect(),
        }
    };
    function
        .params
        .iter()
        .zip(&plan.arguments)
        .map(argument)
        .collect()
}

impl Path {
    /// `storage` is each side's memory as `group` finds it.
    pub fn lift(
        subject: &Subject,
        plan: &Rc<Plan>,
        group: Group,
        storage: &[Storage; 2],
    ) -> Result<Path, Unsupported> {
        let (graph, function) = (Graph::new(), subject.function);
        let (g, tape) = (&graph, Rc::new(Tape::new(plan.clone())));
        let guide = GroupGuide::new(g, group, &tape, storage);
        let mut wave = Wave::new(g, group.wave_size as u32);
        wave.guide = Some(&guide);
        let arguments = arguments(g, subject, plan);
        let surroundings = subject.surroundings(g, Lanes::Any, &arguments)?;
        let surroundings = surroundings.launched(g, function, tape.clone());
        let (mut lifted, _) =
            subject.unsettled((g, &wave), &surroundings, arguments, Lanes::Any)?;
        for caveat in &mut lifted.caveats {
            caveat.condition = wave.own(caveat.condition);
        }
        let tapes = tape.operations.take();
        let refusal = if wave.is_exhausted() {
            Some("this much work on lane masks".to_owned())
        } else if !lifted.observations.is_empty() {
            Some("a value that is given to inline assembly or to `undef`, in a launch".to_owned())
        } else {
            let is_long = tapes.iter().any(|it| it.len() > MOST_OPERATIONS);
            is_long.then(|| format!("a work-item that makes over {MOST_OPERATIONS} accesses"))
        };
        if let Some(construct) = refusal {
            return Err(Unsupported::new(construct, function.line));
        }
        let leaves = g.terms_from(0).filter_map(|term| match g.node(term).op {
            Op::Unknown(id) => Some((id, Leaf::of(g, &wave, term))),
            _ => None,
        });
        let (leaves, premises, follows_memory) =
            (leaves.collect(), guide.premises(), guide.follows_memory());
        Ok(Path {
            lifted: Refinement { graph, ..lifted },
            tapes,
            premises,
            follows_memory,
            leaves,
            compiled: Default::default(),
            takers: RefCell::default(),
        })
    }

    pub fn graph(&self) -> &Graph {
        &self.lifted.graph
    }

    pub fn leaf_of(&self, id: UnknownId) -> Leaf {
        self.leaves[&id]
    }

    pub fn leaf(&self, term: Term) -> Leaf {
        match self.graph().node(term).op {
            Op::Unknown(id) => self.leaf_of(id),
            _ => unreachable!("only an unknown is a leaf"),
        }
    }

    /// Whether a group takes this path, whatever the buffers hold.
    pub fn is_taken_by(&self, group: Group) -> bool {
        let mut columns = Columns::new(group, false);
        let holds = |&premise: &Term| {
            columns.get(self.graph(), &|it| self.leaf(it), premise) == Column::Same(1)
        };
        let mut takers = self.takers.borrow_mut();
        *(takers.entry(group.number))
            .or_insert_with(|| !self.follows_memory && self.premises.iter().all(holds))
    }

    pub fn compiled(&self, side: Side) -> &Compiled {
        self.compiled[side as usize].get_or_init(|| {
            let (g, mut roots, mut triggers) = (self.graph(), Vec::new(), FxHashMap::default());
            for (position, operation) in self.tapes[side as usize].iter().enumerate() {
                let operands = operation.operands();
                let parts = operands.chunks(Node::MAX_OPERANDS);
                for (part, left) in parts.clone().zip((0..parts.len()).rev()) {
                    let name = format!("part {left} of operation {position} of {side:?}");
                    let trigger = g.function(&name, Kind::Input, 1, part);
                    if let Op::Unknown(id) = g.node(trigger).op {
                        triggers.insert(id, (position, left == 0));
                    }
                    roots.push(trigger);
                }
            }
            // A program computes its roots in order, so an operation is made before its result is used.
            Compiled {
                program: Program::compile(g, &roots),
                triggers,
            }
        })
    }
}
