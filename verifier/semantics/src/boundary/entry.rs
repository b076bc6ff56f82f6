//! The machine's state on entry. What the calling convention does not set is unknown.

use std::collections::HashMap;

use negzero_ir::{Denormal, FloatKind, Function};
use negzero_isa::convention::{self, Exit, Form, Layout, Location as Home, Piece};
use negzero_isa::{Register, Target};
use negzero_term::{Format, Graph, Kind, Term};

use super::location;
use crate::machine::{Access, Location, Space};
use crate::memory::{Byte, Memory, RESULT_POINTER, STACK_POINTER};
use crate::{Argument, inputs};

pub(super) struct Entry<'a> {
    g: &'a Graph,
    layout: &'a Layout,
    registers: HashMap<Location, Term>,
    kernargs: HashMap<u64, Term>,
    pub kernarg_pointer: Option<Term>,
    /// As the IR receives them.
    pub arguments: Vec<Vec<Term>>,
    pub memory: Memory,
    /// Ids too large for their registers.
    pub impossible: Term,
    pub assumptions: Vec<String>,
}

/// `float` as a conversion instruction gives it, with the top of a NaN's payload kept and quieted.
pub(super) fn converted(g: &Graph, from: Format, to: Format, float: Term) -> Term {
    let payload = g.insert(
        g.moved_payload(from, to, float),
        to.fraction_bits() - 1,
        g.bool(true),
    );
    g.with_nan(to, g.convert(from, to, float), payload)
}

impl<'a> Entry<'a> {
    pub fn new(g: &'a Graph, target: &Target, layout: &'a Layout, arguments: &[Argument]) -> Self {
        let mut entry = Entry {
            g,
            layout,
            registers: HashMap::new(),
            kernargs: HashMap::new(),
            kernarg_pointer: None,
            arguments: Vec::new(),
            memory: Memory::default(),
            impossible: g.bool(false),
            assumptions: Vec::new(),
        };
        for (argument, leaves) in arguments.iter().zip(&layout.params) {
            let scalars = inputs::scalars(g, argument).into_iter().zip(leaves);
            let received = scalars
                .map(|(scalar, pieces)| entry.place(scalar, pieces))
                .collect();
            entry.arguments.push(received);
            if argument.ty.leaves().contains(&negzero_ir::Type::Ptr(5)) {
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
        if let Some(pair) = layout.kernarg_pointer {
            let pointer = g.concat(
                g.variable("kernarg pointer / 16", Kind::Input, 60),
                g.constant(4, 0),
            );
            entry
                .registers
                .extend(Location::of(pair).zip([0, 32].map(|low| g.extract(pointer, low, 32))));
            entry.kernarg_pointer = Some(pointer);
        }
        for &(register, offset) in &layout.preloaded_kernargs {
            entry.set(
                register,
                g.join(&[0, 1, 2, 3].map(|at| entry.kernarg_byte(u64::from(offset) + at))),
            );
        }
        if let Some(register) = layout.result_pointer {
            entry.set(register, g.constant(32, RESULT_POINTER));
        }
        if layout.exit == Exit::Return {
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

    fn set(&mut self, register: Register, value: Term) {
        self.registers.insert(location(register), value);
    }

    fn assume(&mut self, premise: &str) {
        if !self.assumptions.iter().any(|known| known == premise) {
            self.assumptions.push(premise.to_owned());
        }
    }

    pub fn note_use(&mut self, access: &Access) {
        if access.space == Space::Private {
            self.assume("the code does not depend on where its stack lies");
        }
    }

    /// Puts a scalar into its pieces, and gives it as the function sees it.
    fn place(&mut self, mut scalar: Term, pieces: &[Piece]) -> Term {
        let g = self.g;
        let mut used = 0;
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
            let bits = g.extract(scalar, used, piece.bits);
            used += piece.bits;
            let (field, offset) = match piece.form {
                Form::Plain => (bits, piece.offset),
                Form::ZeroExtended => (g.zext(bits, 32 - piece.offset), piece.offset),
                Form::SignExtended => (g.sext(bits, 32 - piece.offset), piece.offset),
                Form::HalfAsF32 => (converted(g, Format::F16, Format::F32, bits), 0),
                Form::BfloatAsF32 => (g.concat(bits, g.constant(16, 0)), 0),
            };
            let touched = u64::from((offset + g.width(field)).div_ceil(8));
            let bytes_with = |old: Vec<Term>| {
                let new = g.insert(g.join(&old), offset, field);
                (0..touched as u32).map(move |at| g.extract(new, 8 * at, 8))
            };
            match piece.location {
                Home::Register(register) => self.set(
                    register,
                    g.insert(self.register(location(register)), offset, field),
                ),
                Home::Kernarg(start) => {
                    let old = (0..touched)
                        .map(|at| self.kernarg_byte(u64::from(start) + at))
                        .collect();
                    self.kernargs
                        .extend((u64::from(start)..).zip(bytes_with(old)));
                }
                Home::Stack(start) | Home::ResultMemory(start) => {
                    let address = g.constant(32, STACK_POINTER + u64::from(start));
                    let old = self
                        .memory
                        .load(g, address, touched)
                        .iter()
                        .map(|byte| byte.bits)
                        .collect();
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
        known.unwrap_or_else(|| self.g.variable(&location.to_string(), Kind::Input, 32))
    }

    pub fn kernarg_byte(&self, offset: u64) -> Term {
        let known = self.kernargs.get(&offset).copied();
        known.unwrap_or_else(|| {
            self.g
                .variable(&format!("kernarg byte {offset}"), Kind::Input, 8)
        })
    }

    /// Where a `dynamic` denormal mode is not the one that the code starts in. No caller sets
    /// the mode of a kernel or a shader.
    pub fn contradicts_mode(&self, function: &Function) -> Term {
        let (g, mode) = (self.g, self.mode());
        let fields = [
            (FloatKind::Single, Format::F32, 4),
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
        let fixed = g.constant(32, self.layout.mode.into());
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
