//! Makes each instruction fit an encoding: literals, the constant bus, and what SDWA can read.

use negzero_isa::{Feature, RegisterFile};
use rustc_hash::FxHashMap;

use super::opcode::{Form, Opcode};
use super::{Code, Inst, Kind, Place, Source};
use crate::context::Context;
use crate::graph::{F16, F64, I1, I64, Sign, Ty};
use crate::{Fault, constants};

/// A copy is reused for this many instructions. Keeping it longer would tie up a register.
const REUSE_DISTANCE: usize = 24;

pub(crate) fn run(context: &Context, code: &mut Code) {
    prefer_vcc(context, code);
    let insts = std::mem::take(&mut code.insts);
    let mut constrainer = Constrainer {
        context,
        code,
        copies: FxHashMap::default(),
    };
    for mut inst in insts {
        if let Some(opcode) = inst.opcode() {
            constrainer.fit(&mut inst, opcode);
        }
        constrainer.code.insts.push(inst);
    }
}

/// Puts a comparison's result in `vcc` where that is free, which allows the 32-bit encodings.
fn prefer_vcc(context: &Context, code: &mut Code) {
    let (last_uses, vcc) = (code.last_uses(), context.vcc());
    let mut holder: Option<(Place, usize)> = None;
    for position in 0..code.insts.len() {
        let inst = &mut code.insts[position];
        if let Some((mask, _)) = holder {
            let readers = inst.srcs.iter_mut().filter(|src| src.place == mask);
            readers.for_each(|src| src.place = vcc);
        }
        holder = holder.filter(|&(_, end)| end > position);
        if holder.is_some() || inst.opcode().is_none_or(|opcode| opcode.dst != I1) {
            continue;
        }
        let mask = inst.dsts[0];
        let end = last_uses[mask.slots().start].unwrap_or(position);
        let mut between = code.insts[position..end].iter().flat_map(|inst| &inst.dsts);
        if end - position <= REUSE_DISTANCE && !between.any(|dst| dst.is_vcc()) {
            code.insts[position].dsts[0] = vcc;
            holder = Some((mask, end));
        }
    }
}

struct Constrainer<'a> {
    context: &'a Context<'a>,
    code: &'a mut Code,
    /// The VGPRs that hold a constant or an SGPR of some width, and where each was last used.
    copies: FxHashMap<(Place, usize), (Place, usize)>,
}

impl Constrainer<'_> {
    fn fit(&mut self, inst: &mut Inst, mut opcode: Opcode) {
        let target = self.context.target;
        if opcode.form == Form::Packed {
            inst.srcs
                .iter_mut()
                .for_each(|source| self.narrow_packed(source));
        } else {
            opcode = self.shorten(inst, opcode);
            inst.kind = Kind::Vector(opcode);
        }
        let sdwa = inst.needs_sdwa(target);
        let limit = if opcode.dst == I64 {
            1
        } else {
            target.constant_bus_limit()
        };
        let mut bus: Vec<Place> = Vec::new();
        // Last to first: a lane mask cannot leave the bus, and only the first source may be a
        // literal in the 32-bit encoding, which depends on where the second one is.
        for index in (0..inst.srcs.len()).rev() {
            let (source, ty) = (inst.srcs[index], opcode.source_type(index));
            let whole = opcode.form == Form::Packed && source.select_high;
            let inline = |bits| !whole && constants::is_inline(target, ty, bits);
            let room = bus.len() < limit || bus.contains(&source.place);
            let allowed = match source.place {
                place if self.code.is_vector(place) => continue,
                _ if ty == I1 => true,
                _ if sdwa && !target.has(Feature::SdwaScalar) => false,
                Place::Const(bits) if inline(bits) => continue,
                Place::Const(bits) => {
                    let encodable = index == 0 && inst.fits_32_bits(self.code, target)
                        || target.has(Feature::Vop3Literal) && !sdwa && opcode.form != Form::Mix;
                    let alone = bus.iter().all(|place| place.constant().is_none());
                    if room && encodable && alone && self.has_literal(ty, bits) {
                        true
                    } else if opcode.takes_sign(index) && inline(bits ^ ty.sign_bit()) {
                        // -0 and -1/2π are not inline, but a modifier makes them from what is.
                        inst.srcs[index].place = Place::Const(bits ^ ty.sign_bit());
                        inst.srcs[index].sign.neg ^= !source.sign.abs;
                        continue;
                    } else {
                        false
                    }
                }
                _ => room,
            };
            if !allowed {
                inst.srcs[index].place = self.copy(source.place, ty.bits().div_ceil(32) as usize);
            } else if !bus.contains(&source.place) {
                bus.push(source.place);
            }
        }
    }

    /// A literal has 32 bits, which are the high ones of an f64.
    fn has_literal(&self, ty: Ty, bits: u64) -> bool {
        match ty {
            // The assembler would take a small high word for an inline integer.
            F64 if constants::is_inline(self.context.target, Ty::Int(32), bits >> 32) => false,
            F64 => bits as u32 == 0 || self.context.injects(Fault::DoubleLiteralCut),
            I64 => bits <= i32::MAX as u64,
            _ => true,
        }
    }

    /// An inline constant has only a low half, which both results can read with either sign.
    fn narrow_packed(&self, source: &mut Source) {
        let Some(bits) = source.place.constant() else {
            return;
        };
        let (low, high) = (bits & 0x7fff, bits >> 16 & 0x7fff);
        if low == high && constants::is_inline(self.context.target, F16, low) {
            source.place = Place::Const(low);
            source.sign.neg ^= bits & 0x8000 != 0;
            source.neg_high ^= bits >> 31 != 0;
            source.select_high = false;
        }
    }

    /// Rearranges an instruction towards the 32-bit encoding, which alone takes a literal before
    /// gfx10: no modifiers, and a VGPR second.
    fn shorten(&self, inst: &mut Inst, mut opcode: Opcode) -> Opcode {
        if opcode.form != Form::Short || opcode.exchanged.is_none() {
            return opcode;
        }
        let negated = |source: &Source| source.sign == Sign::NEG;
        if let Some(side) = inst.srcs.iter().position(negated) {
            let other = &mut inst.srcs[1 - side];
            match (opcode.stem, other.place) {
                ("v_mul", Place::Const(bits)) => {
                    other.place = Place::Const(bits ^ opcode.dst.sign_bit());
                    inst.srcs[side].sign.neg = false;
                }
                ("v_add", _) if other.sign.is_plain() => {
                    let stems = ["v_subrev", "v_sub"];
                    opcode.stem = stems[side];
                    opcode.exchanged = Some(stems[1 - side]);
                    inst.srcs[side].sign.neg = false;
                }
                _ => {}
            }
        }
        let [first, second] = [0, 1].map(|index| inst.srcs[index].place);
        let better = self.code.is_vector(first) && !self.code.is_vector(second);
        if let Some(stem) = opcode.exchanged.filter(|_| better) {
            inst.srcs.swap(0, 1);
            if !self.context.injects(Fault::CommuteKeepsOpcode) {
                opcode.exchanged = Some(std::mem::replace(&mut opcode.stem, stem));
            }
        }
        opcode
    }

    /// A VGPR copy of a constant or of scalar registers.
    fn copy(&mut self, place: Place, words: usize) -> Place {
        let now = self.code.insts.len();
        let recent = self
            .copies
            .get(&(place, words))
            .filter(|copy| now - copy.1 <= REUSE_DISTANCE);
        let copy = recent.map(|copy| copy.0).unwrap_or_else(|| {
            let copy = self.code.fresh(RegisterFile::Vector, words);
            let parts = [place.word(0), place.word(1)];
            self.code
                .insts
                .push(Inst::new(Kind::Copy, &[copy], &parts[..words]));
            copy
        });
        self.copies.insert((place, words), (copy, now));
        copy
    }
}
