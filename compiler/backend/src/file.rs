//! Whole assembly files, and the descriptors of their kernels.

use std::fmt::{self, Write};

use negzero_ir::{CallingConv, InstructionKind, Intrinsic};
use negzero_isa::convention::{Layout, Piece};
use negzero_isa::{Feature, Generation, Os, Program, Register, RegisterFile, Target};

use crate::Compiled;
use crate::context::Context;
use crate::machine::Code;

/// The size of the hidden arguments, from code object version 5.
const HIDDEN_KERNARG_BYTES: u32 = 256;

/// Gives an HSA kernel the descriptor under which it starts as its layout says.
pub(crate) fn describe_kernel(
    context: &Context,
    layout: &Layout,
    code: &Code,
    program: &mut Program,
) {
    if context.function.calling_conv != CallingConv::Kernel || context.target.os() != Os::AmdHsa {
        return;
    }
    let mut set = |name: &str, value: u32| {
        program.descriptor.insert(name.to_owned(), value.into());
    };
    let end = |register: Register| u32::from(register.index + register.count);

    let mut user_sgprs = layout.scratch_resource.map_or(0, end);
    if !context.has(Feature::ArchitectedFlatScratch) {
        set("user_sgpr_private_segment_buffer", user_sgprs / 4);
    }
    if let Some(pointer) = layout.dispatch_pointer {
        set("user_sgpr_dispatch_ptr", 1);
        user_sgprs = end(pointer);
    }
    if let Some(pointer) = layout.kernarg_pointer {
        // The code never reads the queue pointer, which only pads this one into place.
        set(
            "user_sgpr_queue_ptr",
            (u32::from(pointer.index) > user_sgprs).into(),
        );
        set("user_sgpr_kernarg_segment_ptr", 1);
        user_sgprs = end(pointer);
    }
    let group_ids = layout
        .workgroup_ids
        .iter()
        .flatten()
        .filter_map(Piece::register);
    let mut group_ids = group_ids.filter(|register| register.file == RegisterFile::Scalar);
    user_sgprs = group_ids
        .next()
        .map_or(user_sgprs, |first| first.index.into());
    set("user_sgpr_count", user_sgprs);
    for (axis, id) in ["x", "y", "z"].iter().zip(layout.workgroup_ids) {
        set(
            &format!("system_sgpr_workgroup_id_{axis}"),
            id.is_some().into(),
        );
    }
    let axes = layout.workitem_ids.iter().flatten().count() as u32;
    set("system_vgpr_workitem_id", axes.saturating_sub(1));
    let reads_hidden = context.function.instructions().any(|instruction| {
        matches!(
            instruction.kind,
            InstructionKind::Call {
                intrinsic: Intrinsic::ImplicitArgPtr,
                ..
            }
        )
    });
    let hidden = if reads_hidden {
        HIDDEN_KERNARG_BYTES
    } else {
        0
    };
    set("kernarg_size", layout.hidden_kernargs.unwrap_or(0) + hidden);

    let next_free = |file, at_least: u32| {
        let used = code.slots.iter().filter(|slot| slot.file == file);
        used.filter_map(|slot| Some(u32::from(slot.physical?) + 1))
            .fold(at_least, u32::max)
    };
    let vgprs = next_free(RegisterFile::Vector, axes.max(1));
    set("next_free_vgpr", vgprs);
    set(
        "next_free_sgpr",
        next_free(RegisterFile::Scalar, user_sgprs + 3),
    );
    if context.target.has_unified_registers() {
        set("accum_offset", vgprs.next_multiple_of(4));
    }
    if context.generation() >= Generation::Gfx10 {
        set("wavefront_size32", context.has(Feature::Wave32).into());
    }
    set("float_denorm_mode_32", layout.mode >> 4 & 3);
    set("float_denorm_mode_16_64", layout.mode >> 6 & 3);
    if context.has(Feature::IeeeModeBit) {
        set("dx10_clamp", layout.mode >> 8 & 1);
        set("ieee_mode", layout.mode >> 9 & 1);
    }
}

/// An assembly file with these functions, which must have been compiled for `target`.
pub fn print_file<'a>(
    target: &Target,
    functions: impl IntoIterator<Item = &'a Compiled>,
) -> String {
    let mut text = format!(
        "; {} for {}\n",
        target.os().triple(),
        target.canonical_name()
    );
    for (number, compiled) in functions.into_iter().enumerate() {
        // Writing to a string cannot fail.
        let _ = write_function(&mut text, &compiled.program, number);
    }
    text
}

fn write_function(out: &mut String, program: &Program, number: usize) -> fmt::Result {
    let code = program.to_string();
    // The first line is the label, with whatever quoting the name needs.
    let symbol = code
        .lines()
        .next()
        .unwrap_or_default()
        .trim_end_matches(':');
    let alignment = if program.descriptor.is_empty() { 2 } else { 8 };
    writeln!(out, "\n\t.text\n\t.globl {symbol}\n\t.p2align {alignment}")?;
    writeln!(out, "\t.type {symbol},@function\n{code}.Lfunc_end{number}:")?;
    writeln!(out, "\t.size {symbol}, .Lfunc_end{number}-{symbol}")?;
    if program.descriptor.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {symbol}"
    )?;
    for (name, value) in &program.descriptor {
        writeln!(out, "\t\t.amdhsa_{name} {value}")?;
    }
    writeln!(out, "\t.end_amdhsa_kernel")
}
