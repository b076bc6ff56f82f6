//! What the two sides of a check share besides their arguments: other threads, globals and apertures.
//!
//! A proof must hold whatever other threads do. So at each atomic, barrier and call of an unknown
//! function, it compares the memory of the two sides, and then gives both the same new, unknown
//! contents. Real threads cannot do just anything, so a counterexample does without that: its lanes
//! are all the threads that there are.

use std::rc::Rc;

use negzero_ir::{CallingConv, CastOp, Function, Global, InstructionKind, Intrinsic, Type};
use negzero_term::{Graph, Term};

use crate::address::{Address, AddressSpace, Apertures, Byte};
use crate::inputs::Argument;
use crate::launch::Tape;
use crate::memory::{Contents, Memory, RESULT_POINTER, Reach};
use crate::role::{self, Role};
use crate::symbols::{Symbols, Table};
use crate::types::scalar_types;
use crate::wave::{Lanes, Wave};

/// How a check treats the other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Company {
    /// They may do anything between two events.
    Arbitrary,
    /// They are the lanes of a given wave or group, which run in step.
    Lockstep,
    /// They write nothing that this lane reads.
    Absent,
    /// They are the work-items of a launch, which run a tape.
    Launch,
}

impl Company {
    /// Whether the code is held to each of the IR's events, as a proof needs.
    pub fn pairs_events(self) -> bool {
        matches!(self, Company::Arbitrary | Company::Launch)
    }
}

pub(crate) struct Surroundings {
    pub company: Company,
    /// Whether a function has an atomic, a fence or a barrier.
    pub synchronizes: bool,
    /// Whether one of those orders other accesses than its own.
    orders: bool,
    pub is_kernel: bool,
    /// Whether there is a caller, whose objects lie on the stack.
    pub is_callable: bool,
    /// Present if flat addresses are told apart by their space. Otherwise all are in global memory.
    pub apertures: Option<Apertures>,
    /// The lane's number, where it is part of the flat addresses of its stack.
    stack_lane: Option<Term>,
    pub symbols: Symbols,
    pub constant_bases: Vec<Term>,
    pub tape: Option<Rc<Tape>>,
}

/// Whether an instruction shows or depends on where a flat address may lead.
fn involves_apertures(function: &Function, kind: &InstructionKind, result: &Type) -> bool {
    let is_segment = |ty: &Type| matches!(ty.scalar(), Type::Ptr(3 | 5));
    let mut types = kind
        .operands()
        .into_iter()
        .map(|it| function.operand_type(it));
    match kind {
        InstructionKind::Cast {
            op: CastOp::AddrSpaceCast,
            ..
        } => is_segment(result) || types.any(|ty| is_segment(&ty)),
        InstructionKind::Call { intrinsic, .. } => {
            matches!(intrinsic, Intrinsic::IsShared | Intrinsic::IsPrivate)
        }
        _ => types.any(|ty| ty == Type::Ptr(3)),
    }
}

impl Surroundings {
    /// `sides` are the source, and the target if that is IR too. `has_apertures` says whether the
    /// processor shows its apertures, and `reads_apertures` whether the code looks at them.
    pub fn new(
        g: &Graph,
        sides: &[&Function],
        lanes: Lanes,
        (has_apertures, stack_lane): (bool, Option<Term>),
        reads_apertures: bool,
    ) -> Surroundings {
        use Intrinsic::{Barrier, BarrierSignal, BarrierWait};
        let (mut synchronizes, mut orders, mut calls) = (false, false, false);
        let mut splits = reads_apertures;
        for function in sides.iter().flat_map(|it| it.with_callees()) {
            for instruction in function.instructions() {
                let kind = &instruction.kind;
                let atomic =
                    (kind.as_atomic().map(|it| it.0)).or_else(|| kind.as_buffer_access()?.atomic);
                let is_barrier = matches!(
                    kind,
                    InstructionKind::Call {
                        intrinsic: Barrier | BarrierSignal | BarrierWait,
                        ..
                    }
                );
                synchronizes |= is_barrier || atomic.is_some();
                orders |= is_barrier || atomic.is_some_and(|it| it.acquires() || it.releases());
                calls |= matches!(kind, InstructionKind::CallFunction { call, .. } if call.body.is_none());
                splits =
                    splits || involves_apertures(function, kind, function.result_type(instruction));
            }
        }
        let convention = sides[0].calling_conv;
        let is_kernel = convention == CallingConv::Kernel;
        Surroundings {
            company: match lanes {
                Lanes::Any => Company::Arbitrary,
                _ if synchronizes && !calls && lanes.count() > 1 => Company::Lockstep,
                _ => Company::Absent,
            },
            synchronizes,
            orders,
            is_kernel,
            is_callable: !is_kernel && !convention.is_shader(),
            apertures: (has_apertures && splits).then(|| Apertures::new(g, false, stack_lane)),
            stack_lane,
            symbols: Symbols::new(g, &sides[0].globals(), None),
            constant_bases: Vec::new(),
            tape: None,
        }
    }

    /// The same surroundings of a `kernel`, in the launch that `tape` records.
    pub fn launched(self, g: &Graph, kernel: &Function, tape: Rc<Tape>) -> Surroundings {
        let placed = |name: &str| tape.plan.address_of_global(name);
        Surroundings {
            company: Company::Launch,
            apertures: self
                .apertures
                .map(|_| Apertures::new(g, true, self.stack_lane)),
            symbols: Symbols::new(g, &kernel.globals(), Some(&placed)),
            tape: Some(tape),
            ..self
        }
    }

    /// The tape, if it serves this space.
    pub fn tape_for(&self, space: AddressSpace) -> Option<&Tape> {
        self.tape.as_deref().filter(|_| space.is_shared())
    }

    /// Where an argument that points to global memory lies in an aperture. The host has no other
    /// pointers to give a kernel.
    pub fn impossible_pointers(&self, g: &Graph, arguments: &[Argument]) -> Term {
        let Some(apertures) = self.apertures else {
            return g.bool(false);
        };
        let leaves = (arguments.iter()).flat_map(|it| it.leaves.iter().zip(scalar_types(&it.ty)));
        let global = leaves.filter(|(_, ty)| {
            matches!(ty, Type::Ptr(1 | 4)) || self.is_kernel && *ty == Type::Ptr(0)
        });
        g.any(global.map(|(&leaf, _)| g.not(apertures.holds(g, AddressSpace::Global, leaf))))
    }

    /// The memory of one side, whose constant `tables` hold these bytes.
    pub fn memory<'a>(
        &self,
        g: &Graph,
        wave: &Wave,
        tables: impl Iterator<Item = (&'a Global, Vec<Option<u8>>)>,
        is_source: bool,
    ) -> Memory {
        let table = |(global, bytes): (&Global, _)| Table {
            start: self.symbols.address(g, &global.name).bits,
            bytes,
        };
        let tables = Vec::from_iter(tables.map(table));
        let bases = tables.iter().map(|it| it.start);
        let contents = Contents {
            constant_bases: bases.chain(self.constant_bases.iter().copied()).collect(),
            tables,
            is_local_poison: is_source && self.is_kernel && self.company != Company::Arbitrary,
        };
        Memory::new(
            contents,
            (self.company == Company::Lockstep).then(|| wave.new_log()),
        )
    }

    /// Lets other threads act, before the event with this number. An atomic names its `location`.
    pub fn interfere(
        &self,
        g: &Graph,
        memory: &mut Memory,
        (number, guard): (usize, Term),
        location: Option<(Address, u64)>,
    ) {
        memory.exchange();
        if self.company != Company::Arbitrary {
            return;
        }
        if self.orders {
            memory.refresh(guard, Reach::Shared, &format!("event {number}"));
        }
        if let Some((address, size)) = location {
            let name = format!("memory at event {number}, of {size} bytes");
            let found = role::per_lane(g, Role::Source.variable(g, &name, 8 * size as u32));
            let bytes = (0..size as u32).map(|at| Byte::defined(g, g.extract(found, 8 * at, 8)));
            memory.store(g, address, bytes, guard);
        }
    }

    /// Lets the unknown function of the call with this number write what it can reach.
    pub fn clobber(&self, g: &Graph, memory: &mut Memory, number: usize, guard: Term) {
        let event = format!("call {number}");
        memory.refresh(guard, Reach::Shared, &event);
        if self.is_callable {
            let [first, last] = [0, RESULT_POINTER - 1].map(|it| g.constant(32, it));
            memory.refresh(guard, Reach::Private(first, last), &event);
        }
    }
}
