//! Moves values between the forms in which instructions want them.

use negzero_ir::{CastOp, IntPredicate};
use negzero_isa::{Feature, Generation, RegisterFile};

use super::{Derived, Selector, Value};
use crate::graph::{F16, F64, FPTRUNC, I1, I16, I32, Id, Op, Sign, Ty};
use crate::machine::Place;
use crate::machine::opcode::{
    AND, ASHR, BFI, CNDMASK, Form, HALF_TO_SINGLE, LSHR, MOV, OR, Opcode, SHL, XOR,
};

const WORD: u64 = 0xffff_ffff;
const ZERO: Place = Place::Const(0);
/// How many selects in a row are done on the f32 form of halves.
const SINGLE_SELECT_DEPTH: u32 = 3;

/// The mask of an `i1` that is true in every lane.
pub(super) const ALL_LANES: Place = Place::Const(WORD);

impl Selector<'_> {
    /// `and`, `or` or `xor`. A constant goes first, which is where folding looks for it.
    pub(super) fn bitwise(&mut self, opcode: Opcode, a: Place, b: Place) -> Place {
        let (a, b) = if b.constant().is_some() {
            (b, a)
        } else {
            (a, b)
        };
        match (opcode, a.constant(), b.constant()) {
            (AND, Some(a), Some(b)) => Place::Const(a & b),
            (OR, Some(a), Some(b)) => Place::Const(a | b),
            (XOR, Some(a), Some(b)) => Place::Const(a ^ b),
            (AND, Some(WORD), _) | (OR | XOR, Some(0), _) => b,
            (AND, Some(0), _) | (OR, Some(WORD), _) => a,
            _ => self.vector(opcode, &[a, b]),
        }
    }

    pub(super) fn shift(&mut self, opcode: Opcode, x: Place, amount: u32) -> Place {
        match (opcode, x.constant()) {
            _ if amount == 0 => x,
            (SHL, Some(bits)) => Place::Const(bits << amount & WORD),
            (LSHR, Some(bits)) => Place::Const(bits >> amount),
            (ASHR, Some(bits)) => Place::Const((bits as i32 >> amount) as u64 & WORD),
            _ => self.vector(opcode, &[Place::Const(amount.into()), x]),
        }
    }

    /// Applies sign changes to the given bits of a word.
    fn with_signs(&mut self, x: Place, signs: &[(Sign, u32)]) -> Place {
        let bits = |has: fn(Sign) -> bool| {
            signs
                .iter()
                .map(|&(sign, bit)| u64::from(has(sign)) << bit)
                .sum()
        };
        let (cleared, flipped): (u64, u64) = (bits(|sign| sign.abs), bits(|sign| sign.neg));
        if cleared == flipped {
            return self.bitwise(OR, x, Place::Const(flipped));
        }
        let x = self.bitwise(AND, x, Place::Const(!cleared & WORD));
        self.bitwise(XOR, x, Place::Const(flipped))
    }

    pub(super) fn change_sign(&mut self, id: Id) -> Value {
        let (base, sign) = self.graph.strip_sign(id);
        let top = self.graph[id].ty.bits() - 1;
        match self.value(base) {
            Value::High(x) => Value::High(self.with_signs(x, &[(sign, 31)])),
            Value::Pair(low, high) => Value::Pair(low, self.with_signs(high, &[(sign, 31)])),
            Value::Low(x) | Value::Mask(x) => Value::Low(self.with_signs(x, &[(sign, top)])),
        }
    }

    /// A value at the bottom of a word. An `i1` is 0 or 1.
    pub(super) fn low(&mut self, id: Id) -> Place {
        match self.value(id) {
            Value::Low(word) | Value::Pair(word, _) => word,
            Value::Mask(mask) => self.derive(Derived::Low(id), |selector| {
                selector.vector(CNDMASK, &[ZERO, Place::Const(1), mask])
            }),
            Value::High(word) => self.derive(Derived::Low(id), |selector| {
                // The sign changes last, so that it can become a modifier even if the shift cannot.
                let (base, sign) = selector.graph.strip_sign(id);
                if sign.is_plain() {
                    return selector.shift(LSHR, word, 16);
                }
                let low = selector.low(base);
                selector.with_signs(low, &[(sign, 15)])
            }),
        }
    }

    /// A 16-bit value at the top of a word.
    pub(super) fn high(&mut self, id: Id) -> Place {
        if let Value::High(word) = self.value(id) {
            return word;
        }
        let low = self.low(id);
        self.derive(Derived::High(id), |selector| selector.shift(SHL, low, 16))
    }

    /// A 16-bit value at the top of a word that is otherwise clear.
    pub(super) fn above_zeros(&mut self, id: Id) -> Place {
        match self.value(id) {
            Value::High(word) => self.bitwise(AND, word, Place::Const(0xffff_0000)),
            _ => self.high(id),
        }
    }

    pub(super) fn mask(&self, id: Id) -> Place {
        self.value(id).first_word()
    }

    /// The low word and the high word, which is garbage for a value of up to 32 bits.
    pub(super) fn words(&mut self, id: Id) -> [Place; 2] {
        match self.value(id) {
            Value::Pair(low, high) => [low, high],
            _ => [self.low(id), ZERO],
        }
    }

    /// An integer extended to 64 bits. The high word costs nothing if it is not used.
    pub(super) fn extended(&mut self, id: Id, signed: bool) -> [Place; 2] {
        let width = self.graph[id].ty.bits();
        let shift = if signed { ASHR } else { LSHR };
        let low = match self.value(id) {
            Value::Pair(low, high) => return [low, self.extend_word(high, width - 32, signed)],
            Value::High(word) => self.shift(shift, word, 16),
            Value::Low(word) => self.extend_word(word, width, signed),
            Value::Mask(mask) if signed => self.vector(CNDMASK, &[ZERO, Place::Const(WORD), mask]),
            Value::Mask(_) => self.low(id),
        };
        [
            low,
            if signed {
                self.shift(ASHR, low, 31)
            } else {
                ZERO
            },
        ]
    }

    fn extend_word(&mut self, word: Place, width: u32, signed: bool) -> Place {
        if !signed || width == 32 {
            return self.bitwise(AND, word, Place::Const(WORD >> (32 - width)));
        }
        if word.constant().is_some() {
            let top = self.shift(SHL, word, 32 - width);
            return self.shift(ASHR, top, 32 - width);
        }
        let field = [word, ZERO, Place::Const(width.into())];
        self.vector(Opcode::int("v_bfe_i32", Form::Long), &field)
    }

    /// Two words as one 64-bit operand.
    pub(super) fn join(&mut self, [low, high]: [Place; 2]) -> Place {
        if let (Place::Const(low), Place::Const(high)) = (low, high) {
            return Place::Const(low | high << 32);
        }
        self.code.joined(low, high).unwrap_or_else(|| {
            let form = Derived::Joined(low, high);
            self.derive(form, |selector| {
                selector.gather(RegisterFile::Vector, &[low, high])
            })
        })
    }

    /// A value as an operand of its own width.
    pub(super) fn operand(&mut self, id: Id) -> Place {
        let ((base, sign), ty) = (self.graph.strip_sign(id), self.graph[id].ty);
        if ty.bits() <= 32 {
            return self.low(id);
        }
        let words = self.words(base);
        let whole = self.join(words);
        if ty != F64 || sign.is_plain() {
            return whole;
        }
        // Made from the joined registers, so that folding can go back to them.
        let high = self.with_signs(whole.word(1), &[(sign, 31)]);
        self.join([whole.word(0), high])
    }

    /// The value of a type that starts at some bit of a run of words.
    pub(super) fn field(&mut self, words: &[Place], offset: u32, ty: Ty) -> Value {
        let (first, shift) = (offset as usize / 32, offset % 32);
        let word = |index: usize| words.get(first + index).copied().unwrap_or(ZERO);
        let mut aligned = |index: usize, width: u32| match shift + width {
            ..=32 => self.shift(LSHR, word(index), shift),
            _ => {
                let srcs = [word(index + 1), word(index), Place::Const(shift.into())];
                self.vector(Opcode::int("v_alignbit_b32", Form::Long), &srcs)
            }
        };
        match ty.bits() {
            _ if ty == I1 => Value::Mask(self.test_bit(word(0), shift)),
            16 if shift == 16 && word(0).constant().is_none() => Value::High(word(0)),
            width @ ..=32 => Value::Low(match aligned(0, width) {
                Place::Const(bits) => Place::Const(bits & ty.all_ones()),
                word => word,
            }),
            width => Value::Pair(aligned(0, 32), aligned(1, width - 32)),
        }
    }

    fn test_bit(&mut self, word: Place, bit: u32) -> Place {
        match self.bitwise(AND, word, Place::Const(1 << bit)) {
            ZERO => self.new_mask("s_mov", &[ZERO]),
            Place::Const(_) => self.new_mask("s_mov", &[ALL_LANES]),
            bit => self.vector(Opcode::int_compare(IntPredicate::Ne, I32), &[ZERO, bit]),
        }
    }

    /// The words that hold each value at its bit offset. Offsets rise, without gaps in a word.
    pub(super) fn assemble(&mut self, parts: &[(Id, u32)]) -> Vec<Place> {
        let graph = self.graph;
        let end = |&(id, offset): &(Id, u32)| offset + graph[id].ty.bits();
        let word = |index: u32| {
            let (start, stop) = (32 * index, 32 * index + 32);
            let first = parts.partition_point(|part| end(part) <= start);
            let inside = &parts[first..parts.partition_point(|part| part.1 < stop)];
            match *inside {
                [(id, offset)] if offset % 32 == 0 => self.words(id)[usize::from(offset < start)],
                [(low, from), (high, at)]
                    if from == start && at == start + 16 && end(&inside[1]) == stop =>
                {
                    self.pack(low, high)
                }
                _ => inside.iter().fold(ZERO, |word, &(id, offset)| {
                    let words = self.extended(id, false);
                    let piece = match offset.checked_sub(start) {
                        Some(amount) => self.shift(SHL, words[0], amount),
                        None => self.field(&words, start - offset, I32).first_word(),
                    };
                    self.bitwise(OR, word, piece)
                }),
            }
        };
        (0..parts.last().map_or(0, end).div_ceil(32))
            .map(word)
            .collect()
    }

    /// Two 16-bit values in one word. Their sign changes are made together afterwards.
    pub(super) fn pack(&mut self, low: Id, high: Id) -> Place {
        let [(low, low_sign), (high, high_sign)] = [low, high].map(|id| {
            let is_cast = self.graph[id].op == Op::Cast(CastOp::Bitcast);
            self.graph
                .strip_sign(if is_cast { self.graph[id].arg[0] } else { id })
        });
        let form = Derived::Packed(self.value(low), self.value(high));
        let packed = self.derive(form, |selector| selector.pack_plain(low, high));
        self.with_signs(packed, &[(low_sign, 15), (high_sign, 31)])
    }

    fn pack_plain(&mut self, low: Id, high: Id) -> Place {
        use Value::{High, Low};
        let context = self.context;
        let inserts = context.has(Feature::Sdwa) || context.has(Feature::RealTrue16);
        match (self.value(low), self.value(high)) {
            (Low(a), High(b)) if a == b => a,
            (Low(Place::Const(a)), Low(Place::Const(b))) => Place::Const(a | b << 16),
            (Low(ZERO), _) => self.above_zeros(high),
            (_, Low(ZERO)) => self.extended(low, false)[0],
            (High(a), Low(b)) => self.vector(
                Opcode::int("v_alignbit_b32", Form::Long),
                &[b, a, Place::Const(16)],
            ),
            (Low(a), _) if inserts && a.constant().is_none() => {
                let opcode = match context.has(Feature::RealTrue16) {
                    true => Opcode::convert("v_mov_b16", I16, I16),
                    false => MOV.types(I16, [I16; 3]),
                };
                let source = self.low(high);
                self.vector_with(opcode, &[source], |inst| inst.merge = Some(a))
            }
            (a, b) if context.generation() >= Generation::Gfx8 => {
                let bytes = |value| {
                    if matches!(value, High(_)) {
                        0x0302
                    } else {
                        0x0100
                    }
                };
                let selector = Place::Const((0x0404 + bytes(b)) << 16 | bytes(a));
                let srcs = [b.first_word(), a.first_word(), selector];
                self.vector(Opcode::int("v_perm_b32", Form::Long), &srcs)
            }
            _ => {
                let srcs = [Place::Const(0xffff), self.low(low), self.high(high)];
                self.vector(BFI, &srcs)
            }
        }
    }

    /// A half as an f32, before gfx8. Arguments and results travel in that form, so sign changes
    /// and selects are done in it too. With `unrounded`, the receiver rounds to half.
    pub(super) fn single(&mut self, id: Id, unrounded: bool) -> Place {
        self.single_within(id, unrounded, SINGLE_SELECT_DEPTH)
    }

    fn single_within(&mut self, id: Id, unrounded: bool, depth: u32) -> Place {
        let graph = self.graph;
        let (base, sign) = graph.strip_sign(id);
        let [first, if_true, if_false] = graph[base].arg;
        let rounds_single = |id: Id| unrounded && graph[id].op == FPTRUNC && graph[id].ty == F16;
        let is_at_hand = |arm: &Id| {
            let arm = graph.strip_sign(*arm).0;
            let is_constant = matches!(graph[arm].op, Op::Const(_));
            is_constant || rounds_single(arm) || self.forms.contains_key(&Derived::Single(arm))
        };
        let plain = match graph[base].op {
            Op::Const(bits) => Place::Const(crate::constants::widen_half(bits)),
            _ if rounds_single(base) => self.low(first),
            Op::Select if depth > 0 && [if_true, if_false].iter().any(is_at_hand) => {
                let select = |selector: &mut Self| {
                    let arms = [if_false, if_true];
                    let [no, yes] =
                        arms.map(|arm| selector.single_within(arm, unrounded, depth - 1));
                    selector.vector(CNDMASK, &[no, yes, selector.mask(first)])
                };
                match self.forms.contains_key(&Derived::Single(base)) || !unrounded {
                    true => self.derive(Derived::Single(base), select),
                    false => select(self),
                }
            }
            _ => self.derive(Derived::Single(base), |selector| {
                let half = selector.low(base);
                selector.vector(HALF_TO_SINGLE, &[half])
            }),
        };
        self.with_signs(plain, &[(sign, 31)])
    }
}

impl Value {
    /// The register or constant that holds the value, or its low word.
    pub(super) fn first_word(self) -> Place {
        match self {
            Value::Low(word) | Value::High(word) | Value::Pair(word, _) | Value::Mask(word) => word,
        }
    }

    /// A result of a vector instruction.
    pub(super) fn of(place: Place, ty: Ty) -> Self {
        match ty.bits() {
            1 => Value::Mask(place),
            ..=32 => Value::Low(place),
            _ => Value::Pair(place.word(0), place.word(1)),
        }
    }
}
