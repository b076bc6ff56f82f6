//! What the structure of one function's code says about the convention that it follows.

use std::collections::BTreeSet;

use negzero_ir::{CallingConv, FloatKind, Function, Type};

use super::dataflow::{Dataflow, Read, split};
use super::entry::WORKGROUP_IDS;
use super::{Context, Layout, Leaf, Piece};
use crate::{
    Feature, Generation, Half, Instruction, ModifierValue, OperandKind, Program, Register,
    RegisterFile, Target,
};

/// Where code takes a 16-bit value to be in its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Position {
    Low,
    /// In the high half, or as a whole f32.
    Wide,
}

pub(super) struct Evidence<'a> {
    function: &'a Function,
    flow: Dataflow<'a>,
    /// Whether the IR uses each parameter.
    used: Vec<bool>,
}

fn registers(leaves: &[Leaf]) -> impl Iterator<Item = Register> {
    leaves.iter().flatten().filter_map(Piece::register)
}

/// The first integer among an instruction's operands, as 32 bits.
fn constant(instruction: &Instruction) -> Option<u32> {
    instruction
        .operands
        .iter()
        .find_map(|operand| match operand.kind {
            OperandKind::Integer(value) => Some(value as u32),
            _ => None,
        })
}

/// The half that a logic instruction's mask singles out.
fn position_of_mask(instruction: &Instruction) -> Option<Position> {
    let is_logic = ["_and_b32", "_or_b32", "_xor_b32"]
        .iter()
        .any(|end| instruction.mnemonic.ends_with(end));
    match constant(instruction).filter(|_| is_logic)? {
        0xffff | 0x7fff | 0x8000 | 0xffff_8000 => Some(Position::Low),
        0xffff_0000 | 0x7fff_0000 | 0x7fff_ffff | 0x8000_0000 => Some(Position::Wide),
        _ => None,
    }
}

/// The half that a shift by 16 reads.
fn position_of_shift(instruction: &Instruction) -> Option<Position> {
    match &instruction.mnemonic {
        _ if constant(instruction) != Some(16) => None,
        name if name.contains("lshl") && name.ends_with("_b32") => Some(Position::Low),
        name if name.contains("lshr") && name.ends_with("_b32") => Some(Position::Wide),
        _ => None,
    }
}

fn position_of_read(
    &Read {
        instruction,
        source,
    }: &Read,
) -> Option<Position> {
    let name = &instruction.mnemonic;
    let half = split(instruction).1[source]
        .register()
        .and_then(|register| register.half);
    match instruction.modifier(&format!("src{source}_sel")) {
        Some(ModifierValue::Identifier(part)) if part == "WORD_0" => return Some(Position::Low),
        Some(ModifierValue::Identifier(part)) if part == "WORD_1" => return Some(Position::Wide),
        _ => {}
    }
    if half == Some(Half::High)
        || name.contains("d16_hi")
        || name.ends_with("_f32") && !name.contains("mix")
    {
        Some(Position::Wide)
    } else if ["f16", "_short", "_b16"]
        .iter()
        .any(|end| name.ends_with(end))
    {
        Some(Position::Low)
    } else {
        position_of_shift(instruction).or(position_of_mask(instruction))
    }
}

fn position_of_write(instruction: &Instruction) -> Option<Position> {
    let name = &instruction.mnemonic;
    if name.contains("d16_hi") || name == "v_cvt_f32_f16" {
        Some(Position::Wide)
    } else if ["f16", "f16_f32", "_ushort", "_u16"]
        .iter()
        .any(|end| name.ends_with(end))
    {
        Some(Position::Low)
    } else if name.ends_with("_f32") && !name.contains("bf16") {
        Some(Position::Wide)
    } else {
        // A shift leaves its value in the half that it did not read.
        let shifted = position_of_shift(instruction).map(|read| match read {
            Position::Low => Position::Wide,
            Position::Wide => Position::Low,
        });
        shifted.or(position_of_mask(instruction))
    }
}

/// Whether conventions disagree about where this type is, on this target.
pub(super) fn position_varies(ty: &Type, target: &Target) -> bool {
    match ty {
        _ if ty.is_aggregate() => (0..ty.member_count())
            .filter_map(|at| ty.member(at))
            .any(|ty| position_varies(ty, target)),
        _ if target.has(Feature::Insts16) => *ty == Type::BF16,
        _ => ty.scalar().bits() == 16 && (ty.is_float() || ty.is_vector()),
    }
}

impl<'a> Evidence<'a> {
    pub fn new(function: &'a Function, program: &'a Program) -> Self {
        let mut live = function.clone();
        live.remove_dead_code();
        let uses = live.use_counts();
        let used = function
            .params
            .iter()
            .map(|param| uses[param.value.index()] > 0);
        Evidence {
            function,
            flow: Dataflow::new(program),
            used: used.collect(),
        }
    }

    /// Whether the code reads a register's entry value, or leaves it in place as a result.
    fn reads(&self, register: Register, layout: &Layout) -> bool {
        !self.flow.entry_reads(register).is_empty()
            || self.flow.last_write(register).is_none()
                && registers(&layout.result).any(|r| r == register)
    }

    /// Where the code takes 16-bit arguments and results to be, if it is of one mind.
    pub fn position(&self, layout: &Layout, target: &Target) -> Option<Position> {
        let is_narrow_float =
            |ty: &Type| matches!(ty.float_kind(), Some(FloatKind::Half | FloatKind::BFloat));
        let mut seen = BTreeSet::new();
        for (param, leaves) in self.function.params.iter().zip(&layout.params) {
            let ty = self.function.value_type(param.value);
            if !position_varies(ty, target) {
                continue;
            }
            let reads = registers(leaves)
                .take(1)
                .flat_map(|first| self.flow.entry_reads(first));
            let positions: BTreeSet<_> = reads.filter_map(position_of_read).collect();
            // Packed lanes are read from both halves, so one such read settles it.
            let has_high_lane = positions.contains(&Position::Wide) && !is_narrow_float(ty);
            match ty {
                _ if ty.is_aggregate() => {}
                _ if ty.is_vector() && has_high_lane => seen.extend([Position::Low]),
                _ if is_narrow_float(ty) && ty.is_vector() => seen.extend(positions.first()),
                _ if is_narrow_float(ty) => seen.extend(positions),
                _ => {}
            }
            // Where later arguments are depends on whether this one is packed.
            if ty.leaf_count() > 1 {
                break;
            }
        }
        let ty = &self.function.return_type;
        if seen.is_empty() && !ty.is_vector() && is_narrow_float(ty) && position_varies(ty, target)
        {
            let writes =
                registers(&layout.result).filter_map(|register| self.flow.last_write(register));
            seen.extend(writes.filter_map(position_of_write));
        }
        seen.first().copied().filter(|_| seen.len() == 1)
    }

    /// The SGPR pairs whose entry value is the base of a scalar load from among the arguments.
    pub fn kernarg_bases(&self, context: Context) -> BTreeSet<Register> {
        let spans = context.kernarg_spans();
        let (Some(&(start, _)), Some(&(_, end))) = (spans.first(), spans.last()) else {
            return BTreeSet::new();
        };
        let unit = if context.target.generation() <= Generation::Gfx7 {
            4
        } else {
            1
        };
        let is_base = |read: &Read| {
            let offset = constant(read.instruction).unwrap_or(0).saturating_mul(unit);
            read.instruction.mnemonic.starts_with("s_load")
                && read.source == 0
                && (start..end).contains(&offset)
        };
        let bases = self.flow.live_in(RegisterFile::Scalar).filter(|register| {
            register.index % 2 == 0 && self.flow.entry_reads(*register).iter().any(is_base)
        });
        bases.map(|base| Register { count: 2, ..base }).collect()
    }

    /// Whether arguments are used by code that may read them in ways that are not followed.
    pub fn may_hide_kernarg_pointer(&self) -> bool {
        self.flow.reads_unseen && self.used.contains(&true)
    }

    /// The ways in which the registers that the code reads do not fit a layout's scalar inputs.
    pub fn misfits(&self, context: Context, layout: &Layout) -> Vec<String> {
        let mut misfits = Vec::new();
        for (id, piece) in WORKGROUP_IDS.into_iter().zip(&layout.workgroup_ids) {
            if let Some(register) = piece.as_ref().and_then(Piece::register)
                && context.calls(id)
                && !self.reads(register, layout)
            {
                misfits.push(format!(
                    "the code does not read a work-group id from {register}"
                ));
            }
        }
        match self.function.calling_conv {
            CallingConv::Kernel => {
                let bases = self.kernarg_bases(context);
                if let Some(base) = bases.first()
                    && layout
                        .kernarg_pointer
                        .is_none_or(|pointer| !bases.contains(&pointer))
                {
                    misfits.push(format!("the code loads its arguments through {base}"));
                }
            }
            _ => misfits.extend(self.inreg_misfits(layout)),
        }
        misfits
    }

    fn inreg_misfits(&self, layout: &Layout) -> Vec<String> {
        let params = &self.function.params;
        let mut misfits = Vec::new();
        if !params.iter().any(|param| param.attrs.inreg) {
            return misfits;
        }
        for (leaves, _) in layout
            .params
            .iter()
            .zip(&self.used)
            .filter(|(_, used)| **used)
        {
            if let Some(first) = registers(leaves).next()
                && !self.flow.reads_unseen
                && !registers(leaves).any(|register| self.reads(register, layout))
            {
                misfits.push(format!("the code does not read the argument in {first}"));
            }
        }
        let inputs = layout.params.iter().flat_map(|leaves| registers(leaves));
        let inputs: BTreeSet<_> = inputs
            .chain(
                layout
                    .workgroup_ids
                    .iter()
                    .flatten()
                    .filter_map(Piece::register),
            )
            .chain(
                layout
                    .scratch_resource
                    .into_iter()
                    .flat_map(Register::dwords),
            )
            .collect();
        let strays = self
            .flow
            .live_in(RegisterFile::Scalar)
            .filter(|r| r.index < 30 && !inputs.contains(r));
        misfits
            .extend(strays.map(|stray| format!("the code reads {stray}, which holds no argument")));
        misfits
    }

    /// `amdgpu_ps` also drops arguments whose uses llc optimises away, and renumbers the rest.
    /// Then the last register of the layout is not an input any more.
    pub fn pixel_input_doubt(&self, layout: &Layout) -> Option<String> {
        if self.function.calling_conv != CallingConv::Ps {
            return None;
        }
        let last_vgpr = |leaves: &Vec<Leaf>| {
            registers(leaves)
                .filter(|r| r.file == RegisterFile::Vector)
                .max()
        };
        let used = layout
            .params
            .iter()
            .zip(&self.used)
            .filter(|(_, used)| **used);
        let ends: Vec<_> = used.filter_map(|(leaves, _)| last_vgpr(leaves)).collect();
        let last = *ends.last()?;
        let is_dropped = |leaves: &Vec<Leaf>| leaves.iter().any(Vec::is_empty);
        let may_have_dropped_more = ends.len() > 1 && !self.reads(last, layout);
        let may_have_kept_more = layout.params.iter().any(is_dropped)
            && self
                .flow
                .live_in(RegisterFile::Vector)
                .any(|register| register > last);
        (may_have_dropped_more || may_have_kept_more).then(|| {
            format!("amdgpu_ps drops unused arguments, and the code's inputs do not end at {last} as expected")
        })
    }
}
