//! The table of hazards.
//!
//! The counts are those of section 4.5 of AMD's Vega and CDNA manuals, and of their chapters on
//! matrix instructions. Cells that are illegible there, and gfx1250's, are llc's.

use negzero_isa::{OperandKind, SpecialRegister};

use super::step::{AGPRS, EXEC, M0, SCALARS, Step, VCC, VECTORS, VGPRS};
use crate::amdgpu::row::Action;
use crate::amdgpu::table::chips::*;
use crate::hardware::conversion::Code;
use crate::hardware::matrices::Input;

pub(super) struct Rule {
    pub chips: Chips,
    pub what: &'static str,
    /// What must lie between the two, or zero if they are no such pair.
    pub needs: fn(&Step, &Step) -> u32,
    pub is_disputed: bool,
}

const fn rule(chips: Chips, what: &'static str, needs: fn(&Step, &Step) -> u32) -> Rule {
    Rule {
        chips,
        what,
        needs,
        is_disputed: false,
    }
}

/// A rule that llc keeps, and that the manuals do not have.
const fn of_llc(chips: Chips, what: &'static str, needs: fn(&Step, &Step) -> u32) -> Rule {
    Rule {
        is_disputed: true,
        ..rule(chips, what, needs)
    }
}

fn when(holds: bool, count: u32) -> u32 {
    if holds { count } else { 0 }
}

const LANE_READS: &[&str] = &["v_readlane", "v_readfirstlane"];
const WITH_CARRY: &[&str] = &["v_addc_", "v_subb"];
const WMMA: Chips = between(GFX11, GFX1250);

#[rustfmt::skip]
pub(super) static RULES: &[Rule] = &[
    rule(GFX9, "a hardware register is used just after it is set",
        |a, b| when(matches!(a.action, Action::SetHardwareRegister) && hardware_register(b).is_some() && hardware_register(a) == hardware_register(b), 2)),
    rule(GFX9, "M0 is used just after the scalar unit writes it", |a, b| when(a.writes_to(M0) && a.is_salu() && needs_m0(b), 1)),
    rule(GFX9, "a memory instruction reads an SGPR that the vector unit has just written", |a, b| when(b.is_vmem() && a.is_valu() && a.feeds(b, SCALARS), 5)),
    rule(GFX9, "a lane is selected by an SGPR that the vector unit has just written",
        |a, b| when(a.writes_to(SCALARS) && a.is_valu() && b.is_named(&["v_readlane", "v_writelane"]) && a.writes_to(b.source(1)), 4)),
    rule(GFX9, "v_div_fmas reads a VCC that the vector unit has just written", |a, b| when(a.writes_to(VCC) && a.is_valu() && b.is_named(&["v_div_fmas"]), 4)),
    rule(GFX9, "VCCZ or EXECZ is read just after the vector unit writes the mask", |a, b| when(a.writes_to(SCALARS) && a.is_valu() && b.is_valu() && tests_mask_of(a, b), 5)),
    rule(GFX9, "DPP reads a VGPR that has just been written", |a, b| when(a.feeds(b, VGPRS) && a.is_valu() && b.is_dpp(), 2)),
    of_llc(GFX9, "DPP keeps lanes of a VGPR that has just been written", |a, b| when(a.writes_to(b.result()) && a.is_valu() && b.is_dpp(), 2)),
    of_llc(GFX9, "DPP reads a VGPR that a load has just been issued for", |a, b| when(a.feeds(b, VGPRS) && a.is_memory() && b.is_dpp(), 2)),
    rule(GFX9, "DPP runs under an EXEC that the vector unit has just written", |a, b| when(a.writes_to(EXEC) && a.is_valu() && b.is_dpp(), 5)),
    rule(GFX9, "the data of a wide store is overwritten before it is read",
        |a, b| when(a.wide_data().is_some_and(|it| b.writes_to(it)) && b.is_vector(), if a.version >= (9, 4, 0) { 2 } else { 1 })),

    rule(CDNA3, "the vector unit reads an SGPR that it has just written", |a, b| when(a.feeds(b, SCALARS) && a.is_valu() && b.is_valu() && !b.is_named(WITH_CARRY), 2)),
    of_llc(CDNA3, "a carry is read just after it is written", |a, b| when(a.feeds(b, SCALARS) && a.is_valu() && b.is_named(WITH_CARRY), 2)),
    rule(CDNA3, "a lane is read or written under an EXEC that the vector unit has just written",
        |a, b| when(a.writes_to(EXEC) && a.is_valu() && (b.is_named(LANE_READS) || b.is_named(&["v_writelane"])), 4)),
    rule(CDNA3, "a lane is read of a VGPR that has just been written", |a, b| when(a.feeds(b, VGPRS) && a.is_valu() && b.is_named(LANE_READS), 1)),
    rule(CDNA3, "the result of a transcendental instruction is read at once", |a, b| when(a.feeds(b, VGPRS) && b.is_vector() && a.is_transcendental() && !b.is_transcendental(), 1)),
    rule(CDNA3, "a result that SDWA or op_sel shifts is read at once", |a, b| when(a.feeds(b, VGPRS) && b.is_vector() && a.shifts_result(), 1)),
    of_llc(CDNA3, "a packed result is read at once", |a, b| when(a.feeds(b, VGPRS) && b.is_vector() && a.seems_to_shift_result(), 1)),
    rule(GFX950, "a permlane runs under an EXEC that the vector unit has just written", |a, b| when(a.writes_to(EXEC) && a.is_valu() && b.is_named(&["v_permlane"]), 4)),
    rule(GFX950, "a permlane reads a VGPR that has just been written", |a, b| when(a.feeds(b, VGPRS) && a.is_valu() && b.is_named(&["v_permlane"]), 2)),
    rule(CDNA2, "the result of a dot product is used too soon", |a, b| when(a.is_named(&["v_dot"]) && uses_dot(a, b), 3)),

    rule(between(GFX908, GFX950), "an MFMA reads a register that has just been written",
        |a, b| when(b.matrix().is_some() && a.is_valu() && a.feeds(b, if a.version == (9, 0, 8) { VGPRS } else { VECTORS }), 2)),
    rule(between(GFX908, GFX950), "an MFMA runs under an EXEC that the vector unit has just written", |a, b| when(b.matrix().is_some() && a.is_valu() && a.writes_to(EXEC), 4)),
    rule(CDNA2, "the result of an MFMA is used too soon", after_result),
    rule(CDNA2, "an MFMA adds to a part of the result of another", before_accumulating),
    rule(CDNA2, "the C of an MFMA is overwritten before it is read", before_overwriting),
    rule(GFX908, "an AGPR is used too soon", on_gfx908),

    rule(WMMA, "a WMMA multiplies the result of another",
        |a, b| when(a.matrix().is_some() && b.matrix().is_some() && (0..2).any(|at| a.writes_to(b.source(at))), overlap(a) + 1)),
    rule(GFX1250, "a register is used while a WMMA still reads or writes it", |a, b| {
        let clashes = || a.feeds(b, VGPRS) || b.writes_to(a.result()) || b.feeds(a, VGPRS);
        when(a.matrix().is_some() && b.is_valu() && !b.is_transcendental() && clashes(), overlap(a))
    }),
];

/// Which register `s_setreg` or `s_getreg` names, whatever its field.
fn hardware_register(step: &Step) -> Option<String> {
    let operand = match step.action {
        Action::SetHardwareRegister => step.instruction.operands.first()?,
        Action::GetHardwareRegister => step.instruction.operands.get(1)?,
        _ => return None,
    };
    let name = match &operand.kind {
        OperandKind::Integer(code) => (code & 63).to_string(),
        OperandKind::Call { arguments, .. } => arguments.first()?.to_string(),
        _ => return None,
    };
    Some(name.replace("HW_REG_MODE", "1"))
}

fn needs_m0(step: &Step) -> bool {
    step.is_named(&["s_movrel", "s_sendmsg", "v_interp"])
        || matches!(step.action, Action::ToLocal(_))
        || step.modifiers().flag("lds")
}

fn tests_mask_of(first: &Step, second: &Step) -> bool {
    second.instruction.operands.iter().any(|it| match it.kind {
        OperandKind::Special(SpecialRegister::Vccz) => first.writes_to(VCC),
        OperandKind::Special(SpecialRegister::Execz) => first.writes_to(EXEC),
        _ => false,
    })
}

/// Only the same instruction may take the result at once, and only as its addend.
fn uses_dot(dot: &Step, later: &Step) -> bool {
    match dot.instruction.mnemonic == later.instruction.mnemonic {
        true => (0..2).any(|at| dot.writes_to(later.source(at))),
        false => {
            (later.is_valu() || later.is_memory())
                && (dot.feeds(later, VGPRS) || later.writes_to(dot.result()))
        }
    }
}

/// Whether the matrix core runs it, which from gfx942 f32 and f64 products bypass.
fn is_on_core(step: &Step) -> bool {
    step.matrix().is_some_and(|it| {
        !it.has_doubles() && (step.version < (9, 4, 0) || !matches!(it.inputs[0], Input::Float(_)))
    })
}

fn is_gfx950(step: &Step) -> bool {
    step.version == (9, 5, 0)
}

/// Before the result is read or overwritten, other than as the C of an MFMA.
fn after_result(first: &Step, second: &Step) -> u32 {
    let Some(matrix) = first.matrix() else {
        return 0;
    };
    let is_used = match second.matrix() {
        Some(_) => (0..second.reads.len()).any(|at| at != 2 && first.writes_to(second.source(at))),
        None => {
            (second.is_valu() || second.is_memory())
                && (first.feeds(second, VECTORS) || second.writes_to(first.result()))
        }
    };
    let (passes, is_stored) = (
        first.passes(),
        second.is_memory() && first.feeds(second, VECTORS),
    );
    let count = match (matrix.has_doubles(), matrix.size) {
        (true, 4) => {
            if is_stored {
                9
            } else {
                6
            }
        }
        (true, _) if is_stored => 18,
        (true, _) => {
            if is_gfx950(first) && first.feeds(second, VECTORS) {
                19
            } else {
                11
            }
        }
        _ if is_on_core(first) => passes + 3 + u32::from(is_gfx950(first) && passes > 2),
        _ => passes + 2,
    };
    when(is_used, count)
}

fn before_accumulating(first: &Step, second: &Step) -> u32 {
    let (Some(matrix), Some(later)) = (first.matrix(), second.matrix()) else {
        return 0;
    };
    let (passes, is_cdna3) = (first.passes(), first.version >= (9, 4, 0));
    let count = match (matrix.has_doubles(), matrix.size) {
        (true, 4) if first.result() == second.source(2) => {
            when(later.has_doubles() && later.size == 4, 4)
        }
        _ if first.result() == second.source(2) => when(is_cdna3 && passes == 2, 2),
        (true, _) if is_on_core(second) => 0,
        (true, 4) => 4,
        (true, _) => {
            if is_gfx950(first) {
                17
            } else {
                9
            }
        }
        _ if !is_cdna3 => passes + u32::from(later.has_doubles()),
        _ if is_on_core(first) => passes + 1 + u32::from(is_gfx950(first) && passes > 2),
        _ => when(!is_on_core(second), passes),
    };
    when(first.writes_to(second.source(2)), count)
}

fn before_overwriting(first: &Step, second: &Step) -> u32 {
    let overwrites = is_on_core(first)
        && (second.is_valu() || second.is_memory())
        && second.writes_to(first.source(2));
    if overwrites { first.passes() - 1 } else { 0 }
}

/// gfx908 reaches its AGPRs only through moves and MFMAs.
fn on_gfx908(first: &Step, second: &Step) -> u32 {
    let (is_write, is_read) = (
        |it: &Step| it.is_named(&["v_accvgpr_write"]),
        |it: &Step| it.is_named(&["v_accvgpr_read"]),
    );
    let is_factor = || (0..2).any(|at| first.writes_to(second.source(at)));
    let is_addend = || first.writes_to(second.source(2));
    match (first.matrix(), second.matrix()) {
        (Some(_), Some(_)) => {
            when(is_factor(), 4).max(when(is_addend() && first.result() != second.source(2), 2))
        }
        (Some(_), None) if is_read(second) => when(first.feeds(second, AGPRS), first.passes() + 2),
        (Some(_), None) if is_write(second) => {
            when(second.writes_to(first.result()), first.passes() - 1).max(when(
                second.writes_to(first.source(2)),
                first.passes().saturating_sub(3),
            ))
        }
        (None, Some(_)) if is_write(first) => when(is_factor(), 3).max(when(is_addend(), 1)),
        (None, None) if is_write(first) && is_read(second) => when(first.feeds(second, AGPRS), 3),
        (None, None) if is_write(second) => when(first.is_valu() && first.feeds(second, VGPRS), 2),
        (None, None) => when(
            is_read(first) && second.is_memory() && first.feeds(second, VGPRS),
            2,
        ),
        _ => 0,
    }
}

/// How many vector instructions can run beside a WMMA of gfx1250.
fn overlap(step: &Step) -> u32 {
    match step
        .matrix()
        .filter(|_| step.version >= (12, 5, 0))
        .map(|it| (it.inputs[0], it.depth))
    {
        None | Some((Input::Float(_), _)) => 0,
        Some((Input::Integer(_), _)) => 8,
        Some((Input::Narrow(Code::Fp8 | Code::Bf8), 64)) => 1,
        Some(_) => 4,
    }
}
