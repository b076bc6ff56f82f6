//! Atomics in LDS and in global memory.
//!
//! The memory does their float arithmetic. It rounds to nearest whatever MODE says, and has rules
//! of its own for denormals.

use negzero_ir::AtomicOp;
use negzero_isa::{Generation, Instruction};
use negzero_term::{FloatOp, Format, Graph, Term};

use super::addressing::{Extent, Operands};
use super::interface::{Access, Route};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::ordering::Policy;
use super::registers::Place;
use super::row::{Atomic, Family, Update};
use crate::address::{AddressSpace, Part};
use crate::event::Touch;
use crate::fact::Fact;
use crate::hardware::{Extreme, extreme, integer_update};

/// How one atomic treats floats.
#[derive(Clone, Copy)]
struct FloatRules {
    format: Format,
    flushes_inputs: Term,
    flushes_outputs: Term,
    /// From gfx12, a minimum skips a signalling NaN too, and gives its result flushed.
    is_gfx12: bool,
}

impl FloatRules {
    fn apply(&self, g: &Graph, op: AtomicOp, old: Term, data: Term) -> Term {
        let format = self.format;
        let [a, b] = [old, data].map(|it| g.flushed(format, it, self.flushes_inputs));
        let is_data_first = Fact::AtomicPrefersOperand.term(g);
        let [first, second] = [(data, old), (old, data)].map(|(x, y)| g.ite(is_data_first, x, y));
        let invalid = g.constant(format.width(), format.sign_bit() | format.nan());
        let payload = [second, first]
            .into_iter()
            .fold(invalid, |rest, it| g.ite(g.is_nan(format, it), it, rest));
        let payload = g.insert(payload, format.fraction_bits() - 1, g.bool(true));
        if op == AtomicOp::FAdd {
            let sum = g.nearest(FloatOp::Add, format, &[a, b]);
            return g.with_nan(
                format,
                g.flushed(format, sum, self.flushes_outputs),
                payload,
            );
        }
        let which = if op == AtomicOp::FMin {
            Extreme::Min
        } else {
            Extreme::Max
        };
        let mut number = extreme(g, format, which, a, b);
        if !self.is_gfx12 {
            if g.value(self.flushes_inputs) != Some(0) {
                let wins = g.eq(g.flushed(format, first, self.flushes_inputs), number);
                number = g.without_payload(format, g.ite(wins, first, second));
            }
            let signals = g.or(g.is_signalling(format, old), g.is_signalling(format, data));
            number = g.ite(signals, g.constant(format.width(), format.nan()), number);
        }
        g.with_nan(format, number, payload)
    }
}

impl Machine<'_> {
    fn float_rules(&self, format: Format, op: AtomicOp, access: &Access) -> FloatRules {
        let (g, generation) = (self.g, self.target.generation());
        let by_mode = [
            self.mode.flushes_inputs(format),
            self.mode.flushes_outputs(format),
        ];
        let fact = |fact: Fact| fact.term(g);
        let [always, never] = [true, false].map(|it| [g.bool(it); 2]);
        let is_gfx12 = generation >= Generation::Gfx12;
        let is_local = access.space == AddressSpace::Local;
        let [flushes_inputs, flushes_outputs] = match (op, format) {
            _ if is_local && is_gfx12 && access.route == Route::Flat => never,
            (AtomicOp::FAdd, Format::F64) => never,
            _ if is_local => by_mode,
            (AtomicOp::FAdd, Format::F32) => match self.target.version() {
                (9, 0, _) => always,
                _ if is_gfx12 => never,
                _ => [fact(Fact::AtomicAddFlushes); 2],
            },
            (AtomicOp::FAdd, _) => never,
            _ if generation == Generation::Gfx9 => never,
            _ if generation == Generation::Gfx11 => by_mode,
            _ => by_mode.map(|it| g.and(it, g.not(fact(Fact::AtomicMinimumIgnoresMode)))),
        };
        FloatRules {
            format,
            flushes_inputs,
            flushes_outputs,
            is_gfx12,
        }
    }

    pub(super) fn atomic(
        &mut self,
        atomic: Atomic,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let Atomic {
            family,
            update,
            size,
            stride,
            ..
        } = atomic;
        let policy = Policy::read(modifiers);
        let returns = atomic.returns.unwrap_or(policy.returns);
        let is_swap = matches!(update, Update::Swap { .. });
        // LDS takes two values in two operands, and other memory in one.
        let values = 1 + u32::from(is_swap || stride.is_some());
        let (count, each) = if family == Family::Local {
            (values, size)
        } else {
            (1, values * size)
        };
        let operands = self.memory_operands(instruction, family, returns, count as usize)?;
        let extent = Extent {
            family,
            size,
            stride,
            is_atomic: true,
        };
        let accesses = self.accesses(extent, &operands, modifiers)?;
        self.update_memory(atomic, &operands, each, &accesses, policy)
    }

    /// Each of the operands for data has `each` bytes.
    pub(super) fn update_memory(
        &mut self,
        atomic: Atomic,
        operands: &Operands,
        each: u32,
        accesses: &[(Part, Access)],
        policy: Policy,
    ) -> Outcome<()> {
        let Atomic {
            family,
            update,
            size,
            stride,
            ..
        } = atomic;
        let (g, returns) = (self.g, operands.destination.is_some());
        let is_swap = matches!(update, Update::Swap { .. });
        let (bytes, sources) = self.read_data(&operands.data, each, 0)?;
        let data = Vec::from_iter(bytes.chunks(size as usize).map(|it| g.join(it)));
        self.check_distinct(accesses);
        if family != Family::Local {
            self.assume("atomics reach memory that supports them");
        }
        self.swaps += u32::from(is_swap);
        let touch = if is_swap { Touch::Swap } else { Touch::Update };
        let tickets = self.begin_access(touch, returns, accesses, policy);
        // An atomic has read its data by the time that it returns the old value.
        if !returns {
            self.lend(&sources, &tickets);
        }
        let mut found = vec![g.constant(8 * size, 0); 1 + usize::from(stride.is_some())];
        for (part, access) in accesses.iter().filter(|it| g.value(it.1.guard) != Some(0)) {
            if access.space == AddressSpace::Private && (size == 8 || atomic.format.is_some()) {
                let reason = || "this flat atomic does not work on the stack".into();
                self.block_proof(access.guard, reason);
            }
            let at = part.start / size as usize;
            let rules = match (update, atomic.format) {
                (Update::Plain(op), Some(format)) => Some(self.float_rules(format, op, access)),
                _ => None,
            };
            let new = |old: Term| match (update, rules) {
                (Update::Plain(op), Some(rules)) => {
                    let width = rules.format.width();
                    let element = |low| {
                        rules.apply(
                            g,
                            op,
                            g.extract(old, low, width),
                            g.extract(data[0], low, width),
                        )
                    };
                    g.join(&Vec::from_iter(
                        (0..8 * size).step_by(width as usize).map(element),
                    ))
                }
                (Update::Plain(op), None) => {
                    integer_update(g, op, old, data[at]).expect("a float row has a format")
                }
                (Update::ReverseSub, _) => g.sub(data[0], old),
                (Update::Swap { is_expected_first }, _) => {
                    let new = usize::from(is_expected_first);
                    g.ite(g.eq(old, data[1 - new]), data[new], old)
                }
            };
            found[at] = g.ite(
                part.is_taken,
                self.environment.update(access, &new)?,
                found[at],
            );
        }
        let Some(destination) = operands.destination else {
            return Ok(());
        };
        let locations = match family {
            Family::Buffer => sources,
            _ => self.vector_locations(destination, found.len() as u32 * size / 4)?,
        };
        let dwords = found
            .iter()
            .flat_map(|&it| (0..size / 4).map(move |at| g.extract(it, 32 * at, 32)));
        for (location, value) in locations.into_iter().zip(dwords) {
            self.receive(
                &Place::whole(vec![location]),
                value,
                &accesses[0].1,
                &tickets,
            );
        }
        Ok(())
    }
}
