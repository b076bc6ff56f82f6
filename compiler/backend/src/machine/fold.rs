//! Folds sign changes, half-register moves, clamps and scalings into the modifiers of the
//! instructions around them.

use negzero_ir::{Denormal, FloatKind};
use negzero_isa::Feature;

use super::opcode::{AND, CNDMASK, Form, HALF_TO_SINGLE, LSHR, OR, Opcode, XOR};
use super::{Code, Inst, Kind, Place, Source};
use crate::Fault;
use crate::context::Context;
use crate::graph::{F16, F32, F64, Sign};

pub(crate) fn run(context: &Context, code: &mut Code) {
    let mut folder = Folder::new(context, code);
    for position in 0..folder.code.insts.len() {
        folder.sources(position);
    }
    // What was folded away must not count as a use.
    code.remove_dead();
    let mut folder = Folder::new(context, code);
    for position in 0..folder.code.insts.len() {
        folder.result(position);
    }
    code.remove_dead();
}

struct Folder<'a> {
    context: &'a Context<'a>,
    code: &'a mut Code,
    definitions: Vec<Option<usize>>,
    uses: Vec<usize>,
}

impl<'a> Folder<'a> {
    fn new(context: &'a Context<'a>, code: &'a mut Code) -> Self {
        let mut uses = vec![0; code.slots.len()];
        let reads = code.insts.iter().flat_map(Inst::read_slots);
        reads.for_each(|slot| uses[slot] += 1);
        Folder {
            context,
            definitions: code.definitions(),
            uses,
            code,
        }
    }

    /// The instruction whose first result is exactly this place.
    fn definition(&self, place: Place) -> Option<&Inst> {
        let inst = &self.code.insts[self.definitions[place.slots().next()?]?];
        (inst.dsts[0] == place && inst.merge.is_none()).then_some(inst)
    }

    fn sources(&mut self, position: usize) {
        let Some(opcode) = self.code.insts[position].opcode() else {
            return;
        };
        if opcode.form == Form::Packed {
            return;
        }
        for index in 0..self.code.insts[position].srcs.len() {
            let mut source = self.code.insts[position].srcs[index];
            // Real code has at most an `abs`, a `neg` and a shift in a row.
            for _ in 0..4 {
                let folded = self.sign(opcode, index, source);
                source = folded
                    .or_else(|| self.high_half(opcode, index, source))
                    .unwrap_or(source);
            }
            self.code.insts[position].srcs[index] = source;
        }
        self.mix(position, opcode);
    }

    fn sign(&self, opcode: Opcode, index: usize, source: Source) -> Option<Source> {
        if !opcode.takes_sign(index) {
            return None;
        }
        let ty = opcode.source_type(index);
        let (place, inner) = if ty == F64 {
            let pair = self
                .definition(source.place)
                .filter(|inst| matches!(inst.kind, Kind::Copy))?;
            let (high, inner) = self.sign_change(pair.srcs[1].place, 0xffff_ffff)?;
            (self.code.joined(pair.srcs[0].place, high)?, inner)
        } else if ty.bits() == 16 {
            self.sign_change(source.place, if source.high { 0xffff_0000 } else { 0xffff })?
        } else if opcode == CNDMASK && self.context.injects(Fault::SelectHalfModifier) {
            self.sign_change(source.place, 0xffff)?
        } else {
            self.sign_change(source.place, 0xffff_ffff)?
        };
        // Only a vector register has a high half that an operand can name.
        if source.high && !self.code.is_vector(place) {
            return None;
        }
        // Its encoding has a second destination where `abs` would be.
        if inner.abs && opcode.stem == "v_div_scale" {
            return None;
        }
        let mut sign = source.sign.after(inner);
        sign.neg &= !self.context.injects(Fault::DropNeg);
        sign.neg &= !(sign.abs && self.context.injects(Fault::AbsAfterNeg));
        Some(Source {
            place,
            sign,
            ..source
        })
    }

    /// The register from which `place` differs, among the bits of `field`, only in the top one.
    fn sign_change(&self, place: Place, field: u64) -> Option<(Place, Sign)> {
        let inst = self.definition(place)?;
        let (constant, inner) = (
            inst.srcs.first()?.place.constant()?,
            inst.srcs.get(1)?.place,
        );
        let (touched, sign) = match inst.opcode()? {
            XOR => (constant, Sign::NEG),
            AND => (!constant, Sign::ABS),
            OR => (constant, Sign::NEG.after(Sign::ABS)),
            _ => return None,
        };
        (touched & field == 1 << field.ilog2() && inner.constant().is_none())
            .then_some((inner, sign))
    }

    fn high_half(&self, opcode: Opcode, index: usize, source: Source) -> Option<Source> {
        let shift = self
            .definition(source.place)
            .filter(|inst| inst.opcode() == Some(LSHR))?;
        let place = shift.srcs[1].place;
        let reads_low_half = opcode.source_type(index).bits() == 16 && !source.high;
        let reachable = opcode.reaches_halves(self.context.target) && self.code.is_vector(place);
        (reads_low_half && reachable && shift.srcs[0].place == Place::Const(16)).then_some(Source {
            place,
            high: true,
            ..source
        })
    }

    /// An f32 fma reads halves directly. What it does to a denormal half is known only when
    /// nothing is flushed, and is disputed up to gfx908.
    fn mix(&mut self, position: usize, opcode: Opcode) {
        let context = self.context;
        let exact =
            self.code.keeps_denormals || [F16, F32].iter().all(|&ty| context.keeps_denormals(ty));
        let exists = context.has(Feature::FmaMix) && context.target.version() > (9, 0, 8);
        if opcode != Opcode::float("v_fma", Form::Long, F32) || !exact || !exists {
            return;
        }
        for index in 0..3 {
            let outer = self.code.insts[position].srcs[index];
            let extension = self
                .definition(outer.place)
                .filter(|i| i.opcode() == Some(HALF_TO_SINGLE));
            let half = extension.map(|inst| inst.srcs[0]);
            if let Some(half) = half.filter(|half| half.place.constant().is_none()) {
                let inst = &mut self.code.insts[position];
                inst.kind = Kind::Vector(Opcode::float("v_fma_mix", Form::Mix, F32));
                inst.srcs[index] = Source {
                    sign: outer.sign.after(half.sign),
                    select_high: true,
                    ..half
                };
            }
        }
    }

    /// Replaces an instruction by the one that feeds it, with an output modifier. The latter is
    /// left without a use.
    fn result(&mut self, position: usize) {
        let inst = &self.code.insts[position];
        let folded = self
            .clamp(inst)
            .or_else(|| self.omod(inst))
            .or_else(|| self.merge(inst));
        if let Some(folded) = folded {
            let dsts = inst.dsts.clone();
            self.code.insts[position] = Inst { dsts, ..folded };
        }
    }

    /// The instruction that computes a source, if it has no modifier and no other user.
    fn feeder(&self, source: Source, uses: usize) -> Option<(&Inst, Opcode)> {
        let inst = self.definition(source.place)?;
        let only_here = source.place.slots().all(|slot| self.uses[slot] == uses);
        let plain = source.sign.is_plain() && !source.high && !source.neg_high;
        // `vcc` may have changed by the time of the user.
        let movable = inst.dsts.len() == 1 && !inst.reads().any(Place::is_vcc);
        (only_here && plain && movable).then_some((inst, inst.opcode()?))
    }

    fn clamp(&self, inst: &Inst) -> Option<Inst> {
        let outer = inst.opcode().filter(|_| inst.clamp)?;
        let source = inst.srcs[0];
        let (feeder, opcode) = self.feeder(source, 2)?;
        let packed = outer.form == Form::Packed;
        let same_lanes = packed == (opcode.form == Form::Packed) && packed == source.select_high;
        (is_arithmetic(opcode) && opcode.dst == outer.dst && same_lanes).then(|| Inst {
            clamp: true,
            ..feeder.clone()
        })
    }

    /// The output modifier works only with flushing and outside IEEE mode, and loses -0.
    fn omod(&self, inst: &Inst) -> Option<Inst> {
        let context = self.context;
        let flushes = context.denormal_mode(FloatKind::Single).output == Denormal::PreserveSign;
        let ieee = context.has(Feature::IeeeModeBit) && context.function.ieee_mode();
        let works = flushes
            && !self.code.keeps_denormals
            && (!ieee || context.injects(Fault::OmodInIeeeMode));
        if !(works && inst.any_zero && inst.opcode() == Some(Opcode::float_pair("v_mul", F32))) {
            return None;
        }
        let side = inst
            .srcs
            .iter()
            .position(|src| src.place.constant().is_some())?;
        let omod = match f32::from_bits(inst.srcs[side].place.constant()? as u32) {
            2.0 => ("mul", 2),
            4.0 => ("mul", 4),
            0.5 => ("div", 2),
            _ => return None,
        };
        let (feeder, opcode) = self.feeder(inst.srcs[1 - side], 1)?;
        let unmodified = !feeder.clamp && feeder.omod.is_none() && opcode.form != Form::Mix;
        (is_arithmetic(opcode) && opcode.dst == F32 && unmodified).then(|| Inst {
            omod: Some(omod),
            ..feeder.clone()
        })
    }

    /// A 16-bit result is written straight to the high half that it would be moved to.
    fn merge(&self, inst: &Inst) -> Option<Inst> {
        let merge = inst.merge?;
        let (feeder, opcode) = self.feeder(inst.srcs[0], 1)?;
        (opcode.dst.bits() == 16 && opcode.reaches_halves(self.context.target)).then(|| Inst {
            merge: Some(merge),
            ..feeder.clone()
        })
    }
}

fn is_arithmetic(opcode: Opcode) -> bool {
    let stems = [
        "v_add",
        "v_mul",
        "v_fma",
        "v_fma_mix",
        "v_pk_add",
        "v_pk_mul",
        "v_pk_fma",
    ];
    stems.contains(&opcode.stem)
}
