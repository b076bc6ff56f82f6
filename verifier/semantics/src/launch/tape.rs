//! What each side of a kernel does to the memory that work-items share, in order.
//!
//! An operation is written in the terms of one arbitrary work-item. What it reads is a new unknown,
//! which gets its value when the tape is run.

use std::cell::RefCell;
use std::rc::Rc;

use negzero_term::{Graph, Term};
use rustc_hash::FxHashSet;

use super::description::Side;
use super::plan::Plan;
use crate::address::{Address, AddressSpace, Byte};
use crate::event::Phase;
use crate::role::{self, Role};
use crate::wave::Wave;

/// Memory moves a dword at a time, and a wider access may be torn.
const PIECE: usize = 4;

/// The bytes that an operation reaches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub address: Address,
    pub size: u32,
    /// The whole wave makes it once, through the scalar cache.
    pub is_scalar: bool,
    /// The IR promises that nothing writes these bytes.
    pub is_constant: bool,
    /// A hash of the IR's alias metadata, or zero.
    pub tags: u64,
}

impl Reach {
    pub fn plain(address: Address, size: u64) -> Reach {
        Reach {
            address,
            size: size as u32,
            is_scalar: false,
            is_constant: false,
            tags: 0,
        }
    }

    fn piece(self, g: &Graph, start: usize) -> Reach {
        Reach {
            address: self.address.offset(g, start as i64),
            size: (self.size - start as u32).min(PIECE as u32),
            ..self
        }
    }
}

/// What depends on the order in which work-items make an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// Nothing, as long as all of them make this operation, which the number stands for.
    Free(u8),
    /// Only the rounding of a sum, which so many terms keep within the assumed bound.
    Rounding {
        most_terms: u32,
    },
    Matters,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// `poison` has one bit for each byte, here and in a store.
    Load {
        reach: Reach,
        bits: Term,
        poison: Term,
    },
    Store {
        reach: Reach,
        bits: Term,
        poison: Term,
    },
    /// An atomic, which finds `bits` and leaves `new`: bits, and whether they are poison.
    Update {
        reach: Reach,
        bits: Term,
        poison: Term,
        new: [Term; 2],
        /// The terms that lead from `bits` to `new`, operands first, and those that they use besides.
        formula: Vec<Term>,
        inputs: Vec<Term>,
        order: Order,
    },
    Barrier(Phase),
    WaveBarrier,
    /// The IR has undefined behaviour.
    Undefined,
}

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub action: Action,
    /// Whether this work-item makes it.
    pub guard: Term,
    pub line: u32,
}

impl Operation {
    pub fn reach(&self) -> Option<&Reach> {
        match &self.action {
            Action::Load { reach, .. }
            | Action::Store { reach, .. }
            | Action::Update { reach, .. } => Some(reach),
            _ => None,
        }
    }

    /// The guard, the address if there is one, and then what is written.
    pub fn operands(&self) -> Vec<Term> {
        let mut operands = vec![self.guard];
        operands.extend(self.reach().map(|it| it.address.bits));
        match &self.action {
            Action::Store { bits, poison, .. } => operands.extend([bits, poison]),
            Action::Update { inputs, .. } => operands.extend(inputs),
            _ => {}
        }
        operands
    }

    /// The unknowns for the bits that it reads, and for their poison.
    pub fn results(&self) -> Option<[Term; 2]> {
        match self.action {
            Action::Load { bits, poison, .. } | Action::Update { bits, poison, .. } => {
                Some([bits, poison])
            }
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Tape {
    pub plan: Rc<Plan>,
    /// By side.
    pub operations: RefCell<[Vec<Operation>; 2]>,
}

/// A side's hand on the tape, for one instruction.
#[derive(Clone, Copy)]
pub(crate) struct Recorder<'a> {
    tape: &'a Tape,
    g: &'a Graph,
    side: Side,
    guard: Term,
    line: u32,
}

impl Tape {
    pub fn new(plan: Rc<Plan>) -> Tape {
        Tape {
            plan,
            operations: RefCell::default(),
        }
    }

    pub fn recorder<'a>(
        &'a self,
        (g, wave): (&'a Graph, &'a Wave<'a>),
        side: Side,
        guard: Term,
        line: u32,
    ) -> Recorder<'a> {
        Recorder {
            tape: self,
            g,
            side,
            guard: wave.unless_never(guard),
            line,
        }
    }
}

impl Recorder<'_> {
    pub fn push(&self, action: Action) {
        if self.g.value(self.guard) != Some(0) {
            self.tape.operations.borrow_mut()[self.side as usize].push(Operation {
                action,
                guard: self.guard,
                line: self.line,
            });
        }
    }

    /// The unknowns for what the next operation reads.
    fn results(&self, reach: Reach) -> [Term; 2] {
        let g = self.g;
        let fresh = |width| Role::Loaded.variable(g, &format!("loaded {}", g.size()), width);
        let unknown = |width| match g.value(self.guard) {
            Some(0) => g.constant(width, 0),
            _ if reach.is_scalar => fresh(width),
            _ => role::per_lane(g, fresh(width)),
        };
        let poison = match self.side {
            Side::Ir => unknown(reach.size),
            Side::Code => g.constant(reach.size, 0),
        };
        [unknown(8 * reach.size), poison]
    }

    fn bytes(&self, [bits, poison]: [Term; 2]) -> impl Iterator<Item = Byte> {
        let g = self.g;
        (0..g.width(poison)).map(move |at| Byte {
            bits: g.extract(bits, 8 * at, 8),
            poison: g.bit(poison, at),
        })
    }

    pub fn load(&self, whole: Reach) -> Vec<Byte> {
        let (g, mut bytes) = (self.g, Vec::new());
        for start in (0..whole.size as usize).step_by(PIECE) {
            let reach = whole.piece(g, start);
            let address = g.value(reach.address.bits);
            let constant = address
                .filter(|_| reach.address.space == AddressSpace::Global)
                .and_then(|it| self.tape.plan.constant_at(self.side, it, reach.size.into()));
            if let Some(constant) = constant {
                let byte = |&byte: &u8| Byte::defined(g, g.constant(8, byte.into()));
                bytes.extend(constant.iter().map(byte));
                continue;
            }
            let [bits, poison] = self.results(reach);
            self.push(Action::Load {
                reach,
                bits,
                poison,
            });
            bytes.extend(self.bytes([bits, poison]));
        }
        bytes
    }

    pub fn store(&self, whole: Reach, bytes: &[Byte]) {
        let g = self.g;
        for (at, piece) in bytes.chunks(PIECE).enumerate() {
            let joined = |part: fn(&Byte) -> Term| g.join(&Vec::from_iter(piece.iter().map(part)));
            self.push(Action::Store {
                reach: whole.piece(g, at * PIECE),
                bits: joined(|it| it.bits),
                poison: joined(|it| it.poison),
            });
        }
    }

    /// An atomic. `update` gets the old bits, and gives the new ones with their poison. The result
    /// is whether the old ones were poison.
    pub fn update(
        &self,
        reach: Reach,
        order: Order,
        update: impl FnOnce(Term) -> [Term; 2],
    ) -> Term {
        let (g, [bits, poison]) = (self.g, self.results(reach));
        let new = update(bits);
        let (mut formula, mut depends) = (Vec::new(), FxHashSet::from_iter([bits]));
        for term in g.terms_from(bits.index() + 1) {
            if g.node(term)
                .operands()
                .iter()
                .any(|it| depends.contains(it))
            {
                depends.insert(term);
                formula.push(term);
            }
        }
        let used = formula
            .iter()
            .flat_map(|&it| g.node(it).operands().to_vec());
        let mut inputs = Vec::from_iter(used.chain(new).filter(|it| !depends.contains(it)));
        inputs.sort_unstable();
        inputs.dedup();
        self.push(Action::Update {
            reach,
            bits,
            poison,
            new,
            formula,
            inputs,
            order,
        });
        g.not(g.equals(poison, 0))
    }
}
