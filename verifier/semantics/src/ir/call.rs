//! Calls of functions.
//!
//! A callee that the module defines is run in place. Any other is an event: its arguments and the
//! memory that it can read are observed, and its result and what it can write are unknown.

use negzero_ir::{FloatKind, Function, FunctionAttrs, FunctionCall, Operand, Type};
use negzero_term::Format;

use super::interpreter::Interpreter;
use super::meaning::Severity;
use super::value::Lane;
use crate::Unsupported;
use crate::event::{EventKind, Orders, Passed};
use crate::inputs::PRIVATE_POINTER_BITS;
use crate::role::{self, Role};
use crate::types::{format_of, leaf_widths, scalar_types};

/// How many calls are made in all.
const MOST_CALLS: u32 = 512;

/// Whether the callee takes the caller's float mode to be what it is.
fn shares_mode(caller: &Function, callee: &Function) -> bool {
    let kinds = [FloatKind::Single, FloatKind::Double];
    let mode = |it: &Function| {
        (
            kinds.map(|kind| it.attrs.denormal_mode(kind)),
            it.ieee_mode(),
            it.dx10_clamp(),
        )
    };
    mode(caller) == mode(callee)
}

impl Interpreter<'_> {
    pub(super) fn call_function(
        &mut self,
        call: &FunctionCall,
        operands: &[Operand],
    ) -> Result<Vec<Lane>, Unsupported> {
        self.meaning.calls += 1;
        if self.meaning.calls > MOST_CALLS && !self.wave.is_guided() {
            return self.unsupported(format!("more than {MOST_CALLS} calls"));
        }
        let (signature, (address, args)) = (&*call.signature, call.split(operands));
        let mut arguments = Vec::new();
        for (arg, param) in args.iter().zip(&signature.params) {
            let lanes = match call.body {
                Some(_) => self.read(arg)?,
                None => self.escaping(arg)?,
            };
            arguments.push(self.constrain(lanes, signature.value_type(param.value), &param.attrs));
        }
        let result = match &call.body {
            Some(body) => self.run_callee(signature, body, arguments)?,
            None => self.call_unknown(call, address, arguments)?,
        };
        Ok(self.constrain(result, &signature.return_type, &signature.return_attrs))
    }

    fn run_callee(
        &mut self,
        signature: &Function,
        body: &Function,
        arguments: Vec<Vec<Lane>>,
    ) -> Result<Vec<Lane>, Unsupported> {
        if !shares_mode(self.function, body) {
            return self.unsupported(format!(
                "a call to @{}, which has another float mode",
                body.name
            ));
        }
        let (g, first_effect) = (self.g, self.meaning.effects.len());
        let result = self.within(body, |callee| {
            callee.bind(arguments)?;
            callee.run()
        })?;
        let restricts = signature
            .params
            .iter()
            .any(|it| it.attrs.noalias || it.attrs.readonly);
        self.meaning.has_unread_promises |= restricts
            || signature.attrs.has(FunctionAttrs::LIMITS_ARGUMENTS)
            || body.attrs.has(FunctionAttrs::ALIAS_METADATA);
        // A compiler may drop or move a call on the strength of its attributes.
        let allowed = signature.attrs.memory_effects();
        let effects = self.meaning.effects[first_effect..].iter();
        let broken = effects.filter(|effect| {
            [allowed.arguments, allowed.other]
                .iter()
                .all(|it| match effect.is_store() {
                    true => !it.write,
                    false => !it.read && !effect.constant,
                })
        });
        let broken = g.any(broken.map(|effect| effect.outside_frame(g)));
        (self.meaning).breach(
            broken,
            Severity::Doubtful,
            "the memory attribute of a callee",
        );
        Ok(result)
    }

    fn call_unknown(
        &mut self,
        call: &FunctionCall,
        address: Option<&Operand>,
        arguments: Vec<Vec<Lane>>,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, signature) = (self.g, &*call.signature);
        if self.surroundings.tape.is_some() {
            return self.unsupported(format!(
                "a call to @{}, which has no body, in a launch",
                signature.name
            ));
        }
        if signature.params.iter().any(|it| it.attrs.byval.is_some()) {
            return self.unsupported("a `byval` argument of an unknown function");
        }
        let address = match address {
            Some(address) => {
                let lane = self.escaping(address)?[0];
                self.undefined_if(g.or(lane.poison, g.equals(lane.bits, 0)));
                g.zext(lane.bits, 64)
            }
            None => self.surroundings.symbols.address(g, &signature.name).bits,
        };
        if self.meaning.mode.written != 0 {
            return self.unsupported("a call of an unknown function after a change of MODE");
        }
        if self.function.is_strict() {
            self.meaning
                .assumptions
                .insert("a callee leaves MODE as it finds it");
        }
        let number = self.meaning.events.len();
        leaf_widths(&signature.return_type, self.line)?;
        let result = |(at, ty): (usize, Type)| {
            let width = if ty == Type::Ptr(5) {
                PRIVATE_POINTER_BITS
            } else {
                ty.bits()
            };
            let name = format!("result {at} of call {number}, of {width} bits");
            let bits = g.zext(
                role::per_lane(g, Role::Source.variable(g, &name, width)),
                ty.bits(),
            );
            match format_of(&ty) {
                Some(format @ (Format::F16 | Format::BF16)) if self.dialect.widens_halves => {
                    g.quieted(format, bits)
                }
                _ => bits,
            }
        };
        let types = scalar_types(&signature.return_type);
        let results = Vec::from_iter(types.iter().cloned().enumerate().map(result));
        self.meaning
            .formats
            .extend(types.iter().filter_map(format_of));
        let passed = arguments
            .iter()
            .zip(&signature.params)
            .map(|(lanes, param)| {
                let types = scalar_types(signature.value_type(param.value));
                let passed = |(lane, ty): (&Lane, Type)| Passed {
                    bits: lane.bits,
                    poison: lane.poison,
                    format: format_of(&ty),
                };
                lanes.iter().zip(types).map(passed).collect()
            });
        let kind = EventKind::Call {
            call: call.clone(),
            address,
            arguments: passed.collect(),
            results: results.clone(),
        };
        self.meet(kind, Orders::default(), self.guard);
        let event = self.meaning.events.last().and_then(|it| it.callee_access());
        if event.is_some_and(|(_, writes)| writes) {
            (self.surroundings).clobber(g, &mut self.meaning.memory, number, self.guard);
        }
        Ok(results
            .into_iter()
            .map(|bits| Lane::defined(g, bits))
            .collect())
    }
}
