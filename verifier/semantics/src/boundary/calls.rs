//! A call of an unknown function, as the calling convention has it.
//!
//! The arguments are observed. The callee then gives the IR's results, and changes all that it may:
//! the registers that it need not save, the stack above the pointer, and shared memory.

use negzero_ir::{CallingConv, Function, Type};
use negzero_isa::convention::{self, Exit, Layout, Location as Home, STACK_POINTER};
use negzero_isa::{Abi, Feature};
use negzero_term::Term;

use super::compare::Boundary;
use super::stack::FLAT_SCRATCH;
use super::values::{Holder, fields, location, pieces_of};
use crate::address::Address;
use crate::amdgpu::{CallSite, Location, Returned, StackBase};
use crate::caveat::Caveat;
use crate::event::EventKind;
use crate::ir::Lane;
use crate::memory::Reach;
use crate::role::{self, Role};
use crate::{Place, Unsupported, inputs};

/// The pairs of SGPRs in which a function receives pointers, from s4 on.
const POINTERS: [&str; 4] = [
    "dispatch-ptr",
    "queue-ptr",
    "implicitarg-ptr",
    "dispatch-id",
];
const AXES: [&str; 3] = ["x", "y", "z"];

fn is_ordinary(function: &Function) -> bool {
    matches!(
        function.calling_conv,
        CallingConv::Default | CallingConv::Fast
    )
}

impl Boundary<'_> {
    fn callee_layout(&mut self, callee: &Function, line: u32) -> Result<Layout, Unsupported> {
        let (mut abi, target): (Abi, _) = (self.code.abi.clone(), self.code.target);
        if self.code.is_inferred {
            abi.striped_saved_sgprs = false;
            self.entry
                .assume("a callee saves every SGPR that some version of LLVM makes it save");
        }
        let layout = convention::layout(callee, target, &abi)
            .map_err(|it| Unsupported::new(it.to_string(), line))?;
        if layout.result_pointer.is_some() {
            return Err(Unsupported::new(
                "a call whose result is too large for registers",
                line,
            ));
        }
        let types = callee
            .params
            .iter()
            .map(|it| callee.value_type(it.value))
            .chain([&callee.return_type]);
        let varies =
            |ty: &Type| *ty == Type::BF16 || ty.bits() == 16 && !target.has(Feature::Insts16);
        if callee.params.iter().any(|it| it.attrs.inreg)
            || types.flat_map(Type::leaves).any(|it| varies(&it))
        {
            let reason = "compilers differ on where a callee takes `inreg` and 16-bit values";
            self.faults
                .push(Caveat::blocks_all_counterexamples(self.g, reason));
        }
        Ok(layout)
    }

    pub(super) fn call_unknown(&mut self, site: &CallSite) -> Result<Returned, Unsupported> {
        let (g, wave, line) = (self.g, self.wave, site.line);
        let guard = wave.own(site.guard);
        let found = self
            .meetings
            .call(wave.own(site.address), (guard, line), &self.entry.memory);
        let Some((number, event)) = found else {
            return Err(Unsupported::new(
                "a call of a function whose code is not given",
                line,
            ));
        };
        let EventKind::Call {
            call,
            arguments,
            results,
            ..
        } = &event.kind
        else {
            unreachable!("only a call is paired with a call");
        };
        let (callee, layout) = (&*call.signature, self.callee_layout(&call.signature, line)?);
        let register = |at| {
            wave.own(
                site.registers
                    .get(&at)
                    .copied()
                    .unwrap_or_else(|| self.entry.register(at)),
            )
        };
        // Through a buffer descriptor, the stack pointer counts the bytes of the whole wave.
        let lane_bits = layout.scratch_resource.map_or(0, |_| wave.size.ilog2());
        let top = g.lshr(
            register(location(STACK_POINTER)),
            g.constant(32, lane_bits.into()),
        );
        let word = |home| match home {
            Home::Register(at) => register(location(at)),
            Home::Stack(offset) | Home::Kernarg(offset) | Home::ResultMemory(offset) => {
                let bytes = (self.entry.memory).load_under(
                    g,
                    site.guard,
                    Address::private(g.offset(top, offset.into())),
                    4,
                );
                g.join(&Vec::from_iter(bytes.iter().map(|it| it.bits)))
            }
        };
        let (holder, skipped) = (
            Holder {
                g,
                wave,
                word: &word,
            },
            g.not(g.and(guard, event.guard)),
        );
        let mut passed = Vec::new();
        for ((param, leaves), scalars) in callee.params.iter().zip(&layout.params).zip(arguments) {
            let expected = Vec::from_iter(
                scalars
                    .iter()
                    .map(|it| Lane::new(it.bits, g.or(it.poison, skipped))),
            );
            let value = (callee.value_type(param.value), &leaves[..]);
            passed.extend(
                holder
                    .observe(value, &expected, |_| Place::Sink { line: event.line })
                    .0,
            );
        }
        let faults = self.implicit_inputs(callee, &layout, &register);
        self.passed.extend(passed);
        for (condition, input) in faults {
            self.add_fault(
                (guard, line),
                condition,
                &format!("a callee may not be given {input}"),
            );
        }
        self.add_fault(
            (guard, line),
            g.ne(site.mode, self.entry.mode()),
            "a function is called with another MODE",
        );
        self.forbid_idle_lanes(site.guard, "call a function", line);
        if event.callee_access().is_some_and(|(_, writes)| writes) {
            self.surroundings
                .clobber(g, &mut self.entry.memory, number, guard);
        }
        let frame = Reach::Private(top, g.constant(32, u64::MAX));
        self.entry
            .memory
            .refresh(site.path, frame, &format!("the frame of call {number}"));

        let garbage = |at: Location| {
            let unknown = Role::Register.variable(g, &format!("{at} after line {line}"), 32);
            (
                at,
                if at.is_per_lane() {
                    role::per_lane(g, unknown)
                } else {
                    unknown
                },
            )
        };
        let mut given: Vec<(Location, Term)> = Vec::new();
        for (&scalar, pieces) in results
            .iter()
            .zip(pieces_of(&callee.return_type, &layout.result))
        {
            for (home, offset, bits) in fields(g, scalar, pieces) {
                let Home::Register(register) = home else {
                    continue;
                };
                let (at, old) = given
                    .pop_if(|it| it.0 == location(register))
                    .unwrap_or_else(|| garbage(location(register)));
                given.push((at, g.insert(old, offset, bits)));
            }
        }
        let saved = layout.callee_saved.iter().chain(&layout.scratch_resource);
        let saved = Vec::from_iter(saved.flat_map(|&run| Location::of(run)));
        let agprs = if self.code.target.has(Feature::Agprs) {
            256
        } else {
            0
        };
        let all = ((0..256)
            .map(Location::Vector)
            .chain((0..106).map(Location::Scalar)))
        .chain((0..agprs).map(Location::Accumulator))
        .chain([
            Location::VccLo,
            Location::VccHi,
            Location::M0,
            Location::Scc,
        ]);
        Ok(Returned {
            orders: event.orders,
            results: given,
            clobbered: all.filter(|at| !saved.contains(at)).map(garbage).collect(),
        })
    }

    /// Where the callee does not get what the caller was given: its stack, pointers and ids.
    fn implicit_inputs(
        &self,
        callee: &Function,
        layout: &Layout,
        register: &dyn Fn(Location) -> Term,
    ) -> Vec<(Term, String)> {
        let (g, own) = (self.g, self.code.layout);
        let pair = |first: u16, read: &dyn Fn(Location) -> Term| {
            g.join(&[first, first + 1].map(|it| read(Location::Scalar(it))))
        };
        let on_entry = |at| self.entry.register(at);
        let reaches_stack = match (layout.scratch_resource, own.scratch_resource) {
            (Some(theirs), Some(ours)) => g.and(
                self.stack()
                    .is_right(StackBase::Buffer(pair(theirs.index, register))),
                g.eq(
                    pair(theirs.index + 2, register),
                    pair(ours.index + 2, &on_entry),
                ),
            ),
            (Some(_), None) => g.bool(false),
            (None, _) => self
                .stack()
                .is_right(StackBase::FlatScratch(g.join(&FLAT_SCRATCH.map(register)))),
        };
        let mut faults = vec![(g.not(reaches_stack), "its stack".to_owned())];
        if !is_ordinary(callee) {
            return faults;
        }
        let mut require = |name: &str, actual: Term, expected: Option<Term>| {
            let is_wanted = [callee, self.function]
                .iter()
                .all(|it| !it.attrs.has(&format!("amdgpu-no-{name}")));
            faults.extend(
                expected
                    .filter(|_| is_wanted)
                    .map(|it| (g.ne(actual, it), format!("its `{name}`"))),
            );
        };
        let user_sgprs = match self.surroundings.is_kernel {
            true => convention::user_sgprs(
                self.function,
                self.code.program,
                self.code.target,
                self.code.abi,
            ),
            false => Vec::new(),
        };
        for (name, first) in POINTERS.into_iter().zip((4..).step_by(2)) {
            let given = user_sgprs.iter().find(|it| it.0 == name.replace('-', "_"));
            let expected = match name {
                _ if is_ordinary(self.function) => Some(pair(first, &on_entry)),
                "implicitarg-ptr" => self.entry.kernel.implicit_pointer,
                _ => given.map(|it| pair(it.1.index, &on_entry)),
            };
            require(name, pair(first, register), expected);
        }
        for (axis, name) in AXES.into_iter().enumerate() {
            if !self.code.target.has(Feature::ArchitectedSgprs) {
                let expected = own.workgroup_ids[axis].map(|_| inputs::workgroup(g, axis));
                require(
                    &format!("workgroup-id-{name}"),
                    register(Location::Scalar(12 + axis as u16)),
                    expected,
                );
            }
            let field = g.extract(register(Location::Vector(31)), 10 * axis as u32, 10);
            require(
                &format!("workitem-id-{name}"),
                field,
                own.workitem_ids[axis].map(|_| inputs::workitem(g, axis)),
            );
        }
        let kernel_id = (own.exit == Exit::Return && is_ordinary(self.function))
            .then(|| on_entry(Location::Scalar(15)));
        require("lds-kernel-id", register(Location::Scalar(15)), kernel_id);
        faults
    }
}
