//! Entry and exit: arguments, ids, MODE and the result, where the calling convention has them.

use negzero_isa::convention::{Form, Location, Piece, STACK_POINTER};
use negzero_isa::{
    Feature, Generation, Instruction, ModifierValue, Operand, OperandKind, Register, RegisterFile,
};
use rustc_hash::FxHashMap;

use super::{Derived, Selector, Value};
use crate::Refusal;
use crate::graph::{I64, Id, Ty};
use crate::machine::opcode::{AND, LSHR, SINGLE_TO_HALF};
use crate::machine::{Counter, Fixed, Inst, Kind, Place};

/// The largest argument offset that every generation's loads hold.
const MAX_OFFSET: u32 = 1020;
/// The four denormal bits of MODE, set to keep everything.
const KEEP_DENORMALS: u32 = 0xf;

#[derive(Default)]
pub(super) struct Entry {
    /// The inputs that have been read, by their location and size in words.
    inputs: FxHashMap<(Location, u16), Place>,
    /// The caller's denormal bits, where they are unknown and must be put back.
    saved_mode: Option<Place>,
}

fn denormal_bits() -> Operand {
    let arguments = vec![
        OperandKind::Symbol("HW_REG_MODE".into()),
        OperandKind::Integer(4),
        OperandKind::Integer(4),
    ];
    let name = "hwreg".into();
    OperandKind::Call { name, arguments }.into()
}

impl Selector<'_> {
    pub(super) fn enter(&mut self) {
        if !self.graph.keeps_denormals {
            return;
        }
        if self.layout.dynamic_mode_bits != 0 {
            self.entry.saved_mode = Some(self.entry_mode());
        }
        self.set_denormal_bits(KEEP_DENORMALS);
    }

    /// The denormal bits on entry. Where they are unknown and get changed, they were saved first.
    pub(super) fn entry_mode(&mut self) -> Place {
        if self.layout.dynamic_mode_bits == 0 {
            return Place::Const((self.layout.mode >> 4 & KEEP_DENORMALS).into());
        }
        self.entry.saved_mode.unwrap_or_else(|| {
            let bits = self.code.fresh(RegisterFile::Scalar, 1);
            let read = Instruction::new("s_getreg_b32", [denormal_bits()]);
            self.fixed(Fixed::effect(read), &[bits], &[]);
            bits
        })
    }

    fn set_denormal_bits(&mut self, bits: u32) {
        let bits = i64::from(bits).into();
        self.code
            .insts
            .push(Inst::control(match self.context.generation() {
                generation if generation >= Generation::Gfx10 => {
                    Instruction::new("s_denorm_mode", [bits])
                }
                _ => Instruction::new("s_setreg_imm32_b32", [denormal_bits(), bits]),
            }));
    }

    fn restore_mode(&mut self) {
        if let Some(saved) = self.entry.saved_mode {
            let mut write = Fixed::effect(Instruction::new("s_setreg_b32", [denormal_bits()]));
            write.leading = 1;
            self.fixed(write, &[], &[saved]);
        } else if self.graph.keeps_denormals {
            self.set_denormal_bits(self.layout.mode >> 4 & KEEP_DENORMALS);
        }
    }

    fn register_input(&mut self, register: Register) -> Place {
        let key = (Location::Register(register), register.count);
        let code = &mut self.code;
        *self
            .entry
            .inputs
            .entry(key)
            .or_insert_with(|| code.pinned(register))
    }

    /// Reads one or two words of input. In memory they start at a multiple of four bytes.
    fn input(&mut self, location: Location, count: u16) -> Result<Place, Refusal> {
        if let Some(&place) = self.entry.inputs.get(&(location, count)) {
            return Ok(place);
        }
        let size = u64::from(count) * 4;
        let place = match (location, self.layout.kernarg_pointer) {
            (Location::Register(register), _) if register.index < 128 => {
                return Ok(self.register_input(Register { count, ..register }));
            }
            (Location::Kernarg(offset @ ..=MAX_OFFSET), Some(pointer)) => {
                let unit = if self.context.generation() < Generation::Gfx8 {
                    4
                } else {
                    1
                };
                let mnemonic = self.memory_mnemonic("s", false, size);
                let load = Instruction::new(&mnemonic, [i64::from(offset / unit).into()]);
                let mut load = Fixed::pure(load);
                load.counter = Some(Counter::Scalar);
                let (pointer, place) = (
                    self.register_input(pointer),
                    self.code.fresh(RegisterFile::Scalar, count.into()),
                );
                self.fixed(load, &[place], &[pointer]);
                place
            }
            (Location::Stack(offset @ ..=MAX_OFFSET), _) => {
                let resource = self.layout.scratch_resource;
                let segment = if resource.is_some() {
                    "buffer"
                } else {
                    "scratch"
                };
                let bases = resource
                    .into_iter()
                    .chain([STACK_POINTER])
                    .map(Operand::from);
                let operands = [OperandKind::Off.into()].into_iter().chain(bases);
                let load = Instruction::new(&self.memory_mnemonic(segment, false, size), operands);
                let mut load =
                    Fixed::pure(load.with("offset", ModifierValue::Integer(offset.into())));
                load.counter = Some(Counter::Vector);
                let place = self.code.fresh(RegisterFile::Vector, count.into());
                self.fixed(load, &[place], &[]);
                place
            }
            _ => return Err(Refusal::new("so many arguments")),
        };
        self.entry.inputs.insert((location, count), place);
        Ok(place)
    }

    /// Whether two pieces can be read as one 64-bit operand.
    fn is_pair(&self, low: Piece, high: Piece) -> bool {
        match (low.location, high.location) {
            (Location::Register(a), Location::Register(b)) => {
                let any_start =
                    a.file == RegisterFile::Vector && !self.context.has(Feature::AlignedVgprs);
                a.file == b.file && a.index + 1 == b.index && (any_start || a.index % 2 == 0)
            }
            (Location::Kernarg(offset), _) => offset % 4 == 0 && low.offset == 0,
            _ => false,
        }
    }

    /// The words that hold a piece, and the bit at which it starts.
    fn piece(&mut self, piece: Piece) -> Result<(Vec<Place>, u32), Refusal> {
        let Location::Kernarg(byte) = piece.location else {
            return Ok((vec![self.input(piece.location, 1)?], piece.offset));
        };
        let offset = byte % 4 * 8 + piece.offset;
        let words = (0..(offset + piece.bits).div_ceil(32)).map(|index| (byte / 4 + index) * 4);
        let words = words.map(|start| self.input(Location::Kernarg(start), 1));
        Ok((words.collect::<Result<_, _>>()?, offset))
    }

    pub(super) fn parameter(
        &mut self,
        id: Id,
        param: usize,
        leaf: usize,
    ) -> Result<Value, Refusal> {
        let ty = self.graph[id].ty;
        let mut referenced = self.layout.referenced_kernargs.iter();
        if let Some(&(_, offset)) = referenced.find(|&&(position, _)| position == param) {
            return self.past(self.layout.kernarg_pointer.zip(Some(offset)));
        }
        match self.layout.params[param][leaf][..] {
            [piece] if piece.form == Form::HalfAsF32 => {
                let single = self.input(piece.location, 1)?;
                self.forms.insert(Derived::Single(id), single);
                Ok(Value::Low(self.vector(SINGLE_TO_HALF, &[single])))
            }
            [piece] => {
                let (words, offset) = self.piece(piece)?;
                Ok(self.field(&words, offset, ty))
            }
            [low, high] if self.is_pair(low, high) => {
                Ok(Value::of(self.input(low.location, 2)?, ty))
            }
            [low, high] => {
                let mut word = |piece: Piece| {
                    let (words, offset) = self.piece(piece)?;
                    Ok(self.field(&words, offset, Ty::Int(32)).first_word())
                };
                Ok(Value::Pair(word(low)?, word(high)?))
            }
            _ => Err(Refusal::new(
                "an argument that the calling convention drops",
            )),
        }
    }

    /// The address some bytes past one of a kernel's pointers.
    pub(super) fn past(&mut self, place: Option<(Register, u32)>) -> Result<Value, Refusal> {
        let (pair, offset) =
            place.ok_or_else(|| Refusal::new("a pointer that the function does not receive"))?;
        let pointer = self.register_input(pair);
        let step = [offset.into(), 0].map(Place::Const);
        let [low, high] = self.add([0, 1].map(|word| pointer.word(word)), step, I64, false);
        Ok(Value::Pair(low, high))
    }

    /// A work-item or work-group id, which may share its register.
    pub(super) fn id(&mut self, piece: Option<Piece>) -> Result<Value, Refusal> {
        let piece =
            piece.ok_or_else(|| Refusal::new("an id that the function does not receive"))?;
        let word = self.input(piece.location, 1)?;
        let word = self.shift(LSHR, word, piece.offset);
        Ok(Value::Low(match piece.form {
            Form::ZeroExtended => word,
            _ => self.bitwise(AND, word, Place::Const((1 << piece.bits) - 1)),
        }))
    }

    pub(super) fn leave(&mut self, leaves: &[Id]) -> Result<(), Refusal> {
        let pieces = leaves
            .iter()
            .zip(&self.layout.result)
            .flat_map(|(&id, pieces)| {
                pieces
                    .iter()
                    .enumerate()
                    .map(move |(index, &piece)| (id, index, piece))
            });
        let pieces: Vec<_> = pieces.collect();
        let (mut registers, mut words) = (Vec::new(), Vec::new());
        for sharers in pieces.chunk_by(|a, b| a.2.location == b.2.location) {
            let (id, index, piece) = sharers[0];
            let register = piece.register();
            let register =
                register.ok_or_else(|| Refusal::new("a result too large for registers"))?;
            let word = match (piece.form, sharers.get(1)) {
                (_, Some(&(high, ..))) => self.pack(id, high),
                (Form::Plain, _) => self.words(id)[index],
                (Form::ZeroExtended, _) => self.extended(id, false)[index],
                (Form::SignExtended, _) => self.extended(id, true)[index],
                (Form::HalfAsF32, _) => self.single(id, true),
                (Form::BfloatAsF32, _) => self.above_zeros(id),
            };
            words.push(if register.file == RegisterFile::Vector {
                word
            } else {
                self.uniform(word)
            });
            registers.push(self.code.pinned(register));
        }
        self.restore_mode();
        self.code
            .insts
            .push(Inst::new(Kind::Copy, &registers, &words));
        self.code
            .insts
            .push(Inst::new(Kind::Return, &[], &registers));
        Ok(())
    }
}
