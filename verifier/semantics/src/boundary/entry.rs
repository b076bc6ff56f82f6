//! The machine's state on entry. What the calling convention does not set is unknown.
//!
//! Each scalar of each argument is put where the layout says: in a register, on the stack or among
//! a kernel's arguments. The other bits of its register stay unknown, unless the convention
//! promises an extension.

use std::collections::HashMap;

use negzero_ir::{Denormal, FloatKind, Function, Type};
use negzero_isa::convention::{self, Exit, Form, Layout, Location as Home, Piece};
use negzero_isa::{Feature, Register, Target};
use negzero_term::{Format, Graph, Kind, Term};

use super::values::{fields, location, pieces_of};
use crate::address::{Address, AddressSpace, Byte};
use crate::amdgpu::{Access, Location};
use crate::kernel::KernelInputs;
use crate::launch::{DISPATCH, KERNARG, Plan};
use crate::memory::{Memory, RESULT_POINTER, STACK_POINTER};
use crate::role::{self, Role};
use crate::{Argument, inputs};

/// The least alignment of a kernel's arguments, and that of its dispatch packet.
const KERNARG_ALIGNMENT: u64 = 16;
const PACKET_ALIGNMENT: u64 = 64;
/// The register and the lowest bit of the wave's number within its group.
const WAVE_ID: (Location, u32) = (Location::Trap(8), 25);

pub(super) struct Entry<'a> {
    g: &'a Graph,
    layout: &'a Layout,
    plan: Option<&'a Plan>,
    registers: HashMap<Location, Term>,
    rounding: Term,
    pub kernel: KernelInputs,
    /// As the IR receives them.
    pub arguments: Vec<Vec<Term>>,
    pub memory: Memory,
    /// Ids too large for their registers.
    pub impossible: Term,
    pub assumptions: Vec<String>,
}

impl<'a> Entry<'a> {
    pub fn new(
        g: &'a Graph,
        function: &Function,
        (target, layout, plan): (&Target, &'a Layout, Option<&'a Plan>),
        arguments: &[Argument],
        memory: Memory,
    ) -> Self {
        let mut entry = Entry {
            g,
            layout,
            plan,
            registers: HashMap::new(),
            rounding: inputs::rounding(g, function),
            kernel: KernelInputs::default(),
            arguments: Vec::new(),
            memory,
            impossible: g.bool(false),
            assumptions: Vec::new(),
        };
        for (argument, leaves) in arguments.iter().zip(&layout.params) {
            let scalars = inputs::scalars(g, argument)
                .into_iter()
                .zip(pieces_of(&argument.ty, leaves));
            let received = scalars
                .map(|(scalar, pieces)| entry.place(scalar, pieces))
                .collect();
            entry.arguments.push(received);
            if argument.ty.leaves().contains(&Type::Ptr(5)) {
                entry.assume("private pointers point below the stack pointer");
            }
        }
        for axis in 0..3 {
            let ids = [
                (inputs::workitem(g, axis), layout.workitem_ids[axis]),
                (inputs::workgroup(g, axis), layout.workgroup_ids[axis]),
            ];
            for (id, piece) in ids.into_iter().filter_map(|(id, piece)| Some((id, piece?))) {
                let carried = g.zext(id, piece.bits);
                entry.impossible = g.or(entry.impossible, g.ne(g.zext(carried, g.width(id)), id));
                entry.place(carried, &[piece]);
            }
        }
        if target.has(Feature::ArchitectedSgprs) {
            let (register, low) = WAVE_ID;
            let word = g.insert(entry.register(register), low, inputs::wave_id(g));
            entry.registers.insert(register, word);
        }
        entry.place_kernel_inputs(function);
        if let Some(register) = layout.result_pointer {
            entry.set(register, g.constant(32, RESULT_POINTER));
        }
        if layout.exit == Exit::Return {
            for &(position, offset) in &layout.referenced_kernargs {
                entry.arguments[position] = vec![g.constant(32, STACK_POINTER + u64::from(offset))];
            }
            // Through a buffer descriptor, the stack pointer counts the bytes of the whole wave.
            let lanes = if layout.scratch_resource.is_some() {
                target.wave_size()
            } else {
                1
            };
            entry.set(
                convention::STACK_POINTER,
                g.constant(32, STACK_POINTER * u64::from(lanes)),
            );
        }
        entry
    }

    fn place_kernel_inputs(&mut self, function: &Function) {
        let (g, layout) = (self.g, self.layout);
        for (byte, offset) in self.plan.iter().flat_map(|it| &it.kernarg).zip(0..) {
            (self.kernel.known).extend(byte.map(|byte| (offset, g.constant(8, byte.into()))));
        }
        if let Some(pair) = layout.kernarg_pointer {
            let referenced = function.params.iter().filter_map(|param| {
                let ty = param.attrs.byref.as_ref()?;
                Some(param.attrs.align.unwrap_or(1).max(ty.abi_align()))
            });
            let alignment = referenced.fold(KERNARG_ALIGNMENT, u64::max);
            let pointer = self.place_pointer(("kernarg", KERNARG), alignment, pair);
            let at = |offset: u32| g.offset(pointer, offset.into());
            for &(position, offset) in &layout.referenced_kernargs {
                self.arguments[position] = vec![at(offset)];
            }
            self.kernel.kernarg_pointer = Some(pointer);
            self.kernel.implicit_pointer = layout.hidden_kernargs.map(at);
        }
        if let Some(pair) = layout.dispatch_pointer {
            self.kernel.dispatch_pointer =
                Some(self.place_pointer(("dispatch", DISPATCH), PACKET_ALIGNMENT, pair));
        }
        for &(register, offset) in &layout.preloaded_kernargs {
            self.set(register, g.join(&self.kernel.bytes(g, offset.into(), 4)));
        }
    }

    /// Puts an aligned pointer into a pair of registers. It is unknown, unless a launch places `object`.
    fn place_pointer(
        &mut self,
        (name, object): (&str, usize),
        alignment: u64,
        pair: Register,
    ) -> Term {
        let (g, zeros) = (self.g, alignment.ilog2());
        let name = format!("{name} pointer / {alignment}");
        let pointer = match self.plan {
            Some(plan) => g.constant(64, plan.provided(object).start),
            None => g.concat(
                g.variable(&name, Kind::Input, 64 - zeros),
                g.constant(zeros, 0),
            ),
        };
        let halves = [0, 32].map(|low| g.extract(pointer, low, 32));
        self.registers.extend(Location::of(pair).zip(halves));
        pointer
    }

    fn set(&mut self, register: Register, value: Term) {
        self.registers.insert(location(register), value);
    }

    pub fn assume(&mut self, premise: &str) {
        if !self.assumptions.iter().any(|known| known == premise) {
            self.assumptions.push(premise.to_owned());
        }
    }

    pub fn note_use(&mut self, access: &Access) {
        if access.space == AddressSpace::Private {
            self.assume("the code does not depend on where its stack lies");
        }
    }

    /// Puts a scalar into its pieces, and gives it as the function sees it.
    fn place(&mut self, mut scalar: Term, pieces: &[Piece]) -> Term {
        let g = self.g;
        for piece in pieces {
            if let Form::HalfAsF32 | Form::BfloatAsF32 = piece.form {
                self.assume(
                    "a 16-bit float that arrives as f32 is exact, and quiet if it is a NaN",
                );
                scalar = g.quieted(
                    if piece.form == Form::HalfAsF32 {
                        Format::F16
                    } else {
                        Format::BF16
                    },
                    scalar,
                );
            }
        }
        for (home, offset, field) in fields(g, scalar, pieces) {
            let touched = u64::from((offset + g.width(field)).div_ceil(8));
            let bytes_with = |old: Vec<Term>| {
                let new = g.insert(g.join(&old), offset, field);
                (0..touched as u32).map(move |at| g.extract(new, 8 * at, 8))
            };
            match home {
                Home::Register(register) => self.set(
                    register,
                    g.insert(self.register(location(register)), offset, field),
                ),
                Home::Kernarg(start) => {
                    let old = self.kernel.bytes(g, start.into(), touched);
                    self.kernel
                        .known
                        .extend((u64::from(start)..).zip(bytes_with(old)));
                }
                Home::Stack(start) | Home::ResultMemory(start) => {
                    let address =
                        Address::private(g.constant(32, STACK_POINTER + u64::from(start)));
                    let old = self.memory.bits(g, address, touched);
                    self.memory.store(
                        g,
                        address,
                        bytes_with(old).map(|bits| Byte::defined(g, bits)),
                        g.bool(true),
                    );
                }
            }
        }
        scalar
    }

    pub fn register(&self, location: Location) -> Term {
        let known = self.registers.get(&location).copied();
        known.unwrap_or_else(|| {
            let unknown = Role::Register.variable(self.g, &location.to_string(), 32);
            if location.is_per_lane() {
                role::per_lane(self.g, unknown)
            } else {
                unknown
            }
        })
    }

    /// Where a `dynamic` denormal mode is not the one that the code starts in. No caller sets
    /// the mode of a kernel or a shader.
    pub fn contradicts_mode(&self, function: &Function) -> Term {
        let (g, mode) = (self.g, self.mode());
        let fields = [
            (FloatKind::Single, Format::F32, 4),
            (FloatKind::BFloat, Format::BF16, 4),
            (FloatKind::Double, Format::F64, 6),
        ];
        g.any(fields.into_iter().flat_map(|(kind, format, low)| {
            let stated = function.attrs.denormal_mode(kind);
            let bits = [stated.input, stated.output].into_iter().zip(0..);
            bits.filter(|(flow, _)| *flow == Denormal::Dynamic)
                .map(move |(_, bit)| {
                    g.ne(
                        g.bit(inputs::dynamic_denormals(g, format), bit),
                        g.bit(mode, low + bit),
                    )
                })
        }))
    }

    pub fn mode(&self) -> Term {
        let g = self.g;
        let mut fixed = g.constant(32, self.layout.mode.into());
        if g.value(self.rounding).is_none() {
            fixed = g.insert(fixed, 0, self.rounding);
        }
        (4..8)
            .filter(|bit| self.layout.dynamic_mode_bits >> bit & 1 == 1)
            .fold(fixed, |mode, bit| {
                let format = if bit < 6 { Format::F32 } else { Format::F64 };
                g.insert(
                    mode,
                    bit,
                    g.bit(inputs::dynamic_denormals(g, format), bit % 2),
                )
            })
    }
}
