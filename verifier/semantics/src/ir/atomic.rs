//! Atomics, fences and barriers.
//!
//! Each is an event, before which other threads may act. An atomic is then a load and a store with
//! nothing between them. Lanes that meet at one address take turns, in an order that is a choice.

use negzero_ir::{Atomic, AtomicAccess, AtomicOp, BinaryOp, FastMath, Operand, Type};
use negzero_term::{Format, Term};

use super::float::Nans;
use super::interpreter::Interpreter;
use super::meaning::{EffectKind, Scalar};
use super::value::{Lane, Pointer, regroup};
use crate::address::{AddressSpace, Part};
use crate::denormal::Flow;
use crate::event::{Event, EventKind, Level, Orders, Touch};
use crate::hardware::{Extreme, integer_update};
use crate::launch::{self, Action, Reach, Recorder};
use crate::surroundings::Company;
use crate::types::{format_of, leaf_widths};
use crate::wave::Order;
use crate::{Rule, Unsupported};

/// An atomic, with the values of its operands.
pub(super) struct Operation<'a> {
    pub atomic: &'a Atomic,
    /// The type of what is in memory.
    pub ty: &'a Type,
    pub values: Vec<Vec<Lane>>,
    pub is_result_used: bool,
}

impl Operation<'_> {
    fn order(&self) -> launch::Order {
        let is_narrow = self.ty.scalar().bits() < 32;
        match self.atomic.access {
            _ if self.is_result_used => launch::Order::Matters,
            AtomicAccess::Update(AtomicOp::FAdd | AtomicOp::FSub) => launch::Order::Rounding {
                most_terms: if is_narrow { 16 } else { 4096 },
            },
            AtomicAccess::Update(op) if self.commutes() => launch::Order::Free(op as u8),
            _ => launch::Order::Matters,
        }
    }

    fn commutes(&self) -> bool {
        use AtomicOp::{Add, And, Max, Min, Or, Sub, UMax, UMin, Xor};
        match self.atomic.access {
            AtomicAccess::Load => true,
            AtomicAccess::Update(Add | Sub | And | Or | Xor | Max | Min | UMax | UMin) => {
                !self.is_result_used
            }
            _ => false,
        }
    }
}

impl Interpreter<'_> {
    /// Records an event, and lets other threads act.
    pub(super) fn meet(&mut self, kind: EventKind, orders: Orders, guard: Term) {
        if self.is_left_to_tape(&kind, orders, guard) {
            return;
        }
        let (number, memory) = (self.meaning.events.len(), &mut self.meaning.memory);
        let event = Event {
            kind,
            orders,
            guard,
            line: self.line,
            moment: memory.moment(),
        };
        match event.kind {
            EventKind::Call { .. } => {}
            // Machine code has no one place for these, at which its memory could be compared.
            EventKind::Fence | EventKind::WaveBarrier if self.dialect.is_for_code => {
                memory.exchange()
            }
            _ => (self.surroundings).interfere(self.g, memory, (number, guard), event.location()),
        }
        self.meaning.events.push(event);
    }

    /// Puts a barrier on a launch's tape. Tells whether the code need show nothing of the event:
    /// the lanes of one wave run in step without an instruction.
    fn is_left_to_tape(&self, kind: &EventKind, orders: Orders, guard: Term) -> bool {
        let Some((tape, recorder)) = self.surroundings.tape.as_ref().zip(self.recorder(guard))
        else {
            return false;
        };
        match *kind {
            EventKind::WaveBarrier => recorder.push(Action::WaveBarrier),
            EventKind::Barrier(phase) => recorder.push(Action::Barrier(phase)),
            _ => {}
        }
        match kind {
            EventKind::WaveBarrier => true,
            EventKind::Barrier(_) => tape.plan.omits_barriers,
            EventKind::Fence => tape.plan.omits_barriers && orders.atomic <= Level::Group,
            _ => false,
        }
    }

    fn orders(&self, atomic: &Atomic) -> Result<Orders, Unsupported> {
        let refusal = || self.unsupported(format!("the scope `{}`", atomic.scope));
        Orders::of(atomic).map_or_else(refusal, Ok)
    }

    pub(super) fn atomic(
        &mut self,
        atomic: &Atomic,
        operands: &[Operand],
        result: &Type,
        is_result_used: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let Some((pointer, operands)) = operands.split_first() else {
            self.meet(EventKind::Fence, self.orders(atomic)?, self.guard);
            return Ok(Vec::new());
        };
        let ty = &(operands.first()).map_or(result.clone(), |it| self.function.operand_type(it));
        if matches!(atomic.access, AtomicAccess::Update(_)) && ty != result {
            return self.unsupported("an atomic whose result is of another type");
        }
        let values = operands.iter().map(|it| self.escaping(it));
        let operation = Operation {
            atomic,
            ty,
            values: values.collect::<Result<_, _>>()?,
            is_result_used,
        };
        // The intrinsics state no alignment, and need the natural one.
        let (size, is_stated) = (ty.store_size(), atomic.align > 1);
        let align = if is_stated { atomic.align } else { size };
        match self.pointer(pointer, (size, align), false)? {
            Some(pointer) => self.atomic_through(&pointer, &operation),
            None => Ok(Vec::from_iter(
                leaf_widths(result, self.line)?
                    .iter()
                    .map(|&it| Lane::poison(self.g, it)),
            )),
        }
    }

    /// What was in memory, and for a `cmpxchg` whether it was replaced.
    pub(super) fn atomic_through(
        &mut self,
        pointer: &Pointer,
        operation: &Operation,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, ty) = (self.g, operation.ty);
        if !matches!(ty.bits(), 8 | 16 | 32 | 64) {
            return self.unsupported(format!("an atomic on `{ty}`"));
        }
        self.require_alive(pointer.origin);
        let mut result: Option<Vec<Lane>> = None;
        for part in &pointer.parts {
            let number = match part.address.space {
                AddressSpace::Global => 1,
                AddressSpace::Local => 3,
                AddressSpace::Private => 5,
            };
            if operation.atomic.excludes(number) && pointer.is_generic {
                self.undefined_if(part.applies);
                continue;
            }
            let found = self.atomic_in((pointer, part), operation)?;
            let zero = |lane: &Lane| Lane::defined(g, g.constant(g.width(lane.bits), 0));
            let other = result.unwrap_or_else(|| found.iter().map(zero).collect());
            result = Some(self.either(part.is_taken, found, other));
        }
        result.map_or_else(
            || self.unsupported("an atomic that can reach no memory"),
            Ok,
        )
    }

    fn either(&self, condition: Term, then: Vec<Lane>, otherwise: Vec<Lane>) -> Vec<Lane> {
        let pick = |(a, b): (Lane, Lane)| a.or_else(self.g, &Type::Void, condition, b);
        then.into_iter().zip(otherwise).map(pick).collect()
    }

    fn atomic_in(
        &mut self,
        (pointer, part): (&Pointer, &Part),
        operation: &Operation,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, address, size) = (self.g, part.address, part.size);
        let (guard, volatile) = (g.and(self.guard, part.applies), false);
        let touch = match operation.atomic.access {
            AtomicAccess::Load | AtomicAccess::Fence => Touch::Load,
            AtomicAccess::Store => Touch::Store,
            AtomicAccess::Update(_) => Touch::Update,
            AtomicAccess::CompareExchange { .. } => Touch::Swap,
        };
        self.kernel.refuse_store(g, address.bits, self.line)?;
        if address.space.is_shared() {
            let kind = EventKind::Atomic {
                touch,
                address,
                size,
            };
            self.meet(kind, self.orders(operation.atomic)?, guard);
        }
        let commutes = operation.commutes();
        if let Some((recorder, reach)) = self.access_recorder(part) {
            let kind = match touch {
                Touch::Load => EffectKind::Load { size, volatile },
                _ => EffectKind::Store { size, volatile },
            };
            self.record_part(kind, (pointer, part), &[]).commutes = Some(commutes);
            return self.atomic_on_tape(recorder, reach, operation);
        }
        if touch == Touch::Load {
            let bytes = self.meaning.memory.load_under(g, guard, address, size);
            let scalars = self.scalars_of(operation.ty, &bytes)?;
            let kind = EffectKind::Load { size, volatile };
            self.record_part(kind, (pointer, part), &scalars).commutes = Some(commutes);
            return Ok(self.used_again(scalars.iter().map(|it| it.1).collect()));
        }
        let mut turns = vec![(Order::Ascending, g.bool(true))];
        if self.surroundings.company == Company::Lockstep && address.space.is_shared() && !commutes
        {
            let is_reversed = self.meaning.freedoms.common_flag(g, Rule::Order);
            turns = vec![
                (Order::Ascending, g.not(is_reversed)),
                (Order::Descending, is_reversed),
            ];
        }
        let memory = &self.meaning.memory;
        let found = (0..turns.len()).map(|at| memory.load_in_turn(g, guard, (address, size), at));
        let (mut result, mut stored) = (Vec::new(), Vec::<Scalar>::new());
        for (bytes, (order, is_chosen)) in Vec::from_iter(found).into_iter().zip(turns) {
            let old = self.scalars_of(operation.ty, &bytes)?;
            let old = self.used_again(old.iter().map(|it| it.1).collect());
            let (new, given) = self.updated(operation, old);
            stored = self.padded(operation.ty, new)?;
            let bytes = self.bytes_of(&stored, size);
            (self.meaning.memory).store_in_order(g, address, bytes, g.and(guard, is_chosen), order);
            result = match order {
                Order::Ascending => given,
                Order::Descending => self.either(is_chosen, given, result),
            };
        }
        let kind = EffectKind::Store { size, volatile };
        self.record_part(kind, (pointer, part), &stored).commutes = Some(commutes);
        Ok(result)
    }

    fn atomic_on_tape(
        &mut self,
        recorder: Recorder,
        reach: Reach,
        operation: &Operation,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        self.layout(operation.ty)?;
        let mut result = Vec::new();
        let was_poison = recorder.update(reach, operation.order(), |bits| {
            let old = regroup(g, &[Lane::defined(g, bits)], operation.ty.scalar().bits());
            let new;
            (new, result) = match operation.atomic.access {
                AtomicAccess::Load => (old.clone(), old),
                _ => self.updated(operation, old),
            };
            let new = regroup(g, &new, 64)[0];
            [new.bits, new.poison]
        });
        Ok(result
            .iter()
            .map(|it| it.poisoned_if(g, was_poison))
            .collect())
    }

    /// What the atomic leaves in place of `old`, and its result.
    fn updated(&mut self, operation: &Operation, mut old: Vec<Lane>) -> (Vec<Lane>, Vec<Lane>) {
        let (g, values) = (self.g, &operation.values);
        match operation.atomic.access {
            AtomicAccess::Update(AtomicOp::Xchg) => (values[0].clone(), old),
            AtomicAccess::Update(op) => {
                let pairs = old.iter().zip(&values[0]);
                let new =
                    pairs.map(
                        |(&old, &data)| match integer_update(g, op, old.bits, data.bits) {
                            Some(bits) => Lane::new(bits, g.or(old.poison, data.poison)),
                            None => self.float_update(operation, op, old, data),
                        },
                    );
                (new.collect(), old)
            }
            AtomicAccess::CompareExchange { weak, .. } => {
                let (found, expected) = (old[0], values[0][0]);
                let mut succeeds = g.eq(found.bits, expected.bits);
                if weak {
                    let fails = self.meaning.freedoms.flag(g, Rule::SpuriousFailure);
                    succeeds = g.and(succeeds, g.not(fails));
                }
                let poison = g.or(found.poison, expected.poison);
                let new = values[1][0].or_else(g, operation.ty, succeeds, found);
                old.push(Lane::new(succeeds, poison));
                (vec![new.poisoned_if(g, poison)], old)
            }
            _ => (values.concat(), Vec::new()),
        }
    }

    /// Memory does float arithmetic in a mode of its own, which keeps denormals unless a hint lets
    /// it flush them.
    fn float_update(&mut self, operation: &Operation, op: AtomicOp, old: Lane, data: Lane) -> Lane {
        let (g, own_mode) = (self.g, self.denormals);
        // Older intrinsics take pairs of bfloats as integers.
        let format = match format_of(operation.ty) {
            Some(format) => format,
            None if g.width(old.bits) == 16 => Format::BF16,
            None => return Lane::poison(g, g.width(old.bits)),
        };
        let may_flush = operation
            .atomic
            .hints
            .contains(Atomic::IGNORES_DENORMAL_MODE)
            || self.function.attrs.switch("amdgpu-unsafe-fp-atomics") == Some(true);
        let flows = [Flow::In, Flow::Out];
        if may_flush
            || flows
                .iter()
                .any(|&it| g.value(own_mode.flushes(format, it)) != Some(0))
        {
            let departs = self.meaning.freedoms.flag(g, Rule::Flushing);
            self.denormals = own_mode.unless(departs, may_flush);
        }
        let own_flags = self.flags;
        self.flags -= FastMath::CONTRACT | FastMath::REASSOC;
        let [old, data] = [old, data].map(|it| Lane::new(it.bits, it.poison));
        let mut new = match op {
            AtomicOp::FAdd => self.float_binary(BinaryOp::FAdd, format, old, data),
            AtomicOp::FSub => self.float_binary(BinaryOp::FSub, format, old, data),
            AtomicOp::FMax => self.extremum(format, Extreme::Max, Nans::QuietLoses, old, data),
            AtomicOp::FMin => self.extremum(format, Extreme::Min, Nans::QuietLoses, old, data),
            AtomicOp::FMaximum => self.extremum(format, Extreme::Max, Nans::Win, old, data),
            _ => self.extremum(format, Extreme::Min, Nans::Win, old, data),
        };
        (self.denormals, self.flags) = (own_mode, own_flags);
        // LLVM adds up the lanes' values first, which no order of turns need match.
        if matches!(
            self.surroundings.company,
            Company::Lockstep | Company::Launch
        ) && matches!(op, AtomicOp::FAdd | AtomicOp::FSub)
        {
            new.bits = self.unlisted(format, new.bits);
        }
        new
    }
}
