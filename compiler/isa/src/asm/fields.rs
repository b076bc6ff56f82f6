//! The fields of a kernel descriptor, and how their values are read.
//!
//! A field is modelled, or modelled at one value only, or listed with the reason why it cannot
//! matter. Any other field is refused, and so is a value that is unknown or does not fit.

use std::collections::BTreeMap;

use super::expression::{Symbols, evaluate};

/// Fields that the calling convention or the verifier reads, by their width in bits. Each list has
/// the `.amdhsa_` names first, and then those of `amd_kernel_code_t`.
#[rustfmt::skip]
const MODELLED: &[(u32, &[&str])] = &[
    (1, &[
        "user_sgpr_private_segment_buffer", "user_sgpr_dispatch_ptr", "user_sgpr_queue_ptr",
        "user_sgpr_kernarg_segment_ptr", "user_sgpr_dispatch_id", "user_sgpr_flat_scratch_init",
        "user_sgpr_private_segment_size", "system_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_y",
        "system_sgpr_workgroup_id_z", "system_sgpr_workgroup_info",
        "system_sgpr_private_segment_wavefront_offset", "enable_private_segment", "uses_dynamic_stack",
        "wavefront_size32", "reserve_vcc", "reserve_flat_scratch", "dx10_clamp", "ieee_mode",
        "fp16_overflow", "workgroup_processor_mode", "tg_split", "enable_wgp_mode",
        "enable_sgpr_private_segment_buffer", "enable_sgpr_dispatch_ptr", "enable_sgpr_queue_ptr",
        "enable_sgpr_kernarg_segment_ptr", "enable_sgpr_dispatch_id", "enable_sgpr_flat_scratch_init",
        "enable_sgpr_private_segment_size", "enable_sgpr_workgroup_id_x", "enable_sgpr_workgroup_id_y",
        "enable_sgpr_workgroup_id_z", "enable_sgpr_workgroup_info",
        "enable_sgpr_private_segment_wave_byte_offset", "is_dynamic_callstack",
        "enable_wavefront_size32", "enable_dx10_clamp", "enable_ieee_mode",
    ]),
    (2, &[
        "system_vgpr_workitem_id", "float_round_mode_32", "float_round_mode_16_64",
        "float_denorm_mode_32", "float_denorm_mode_16_64", "enable_vgpr_workitem_id",
    ]),
    (3, &["wavefront_size"]),
    (4, &["granulated_wavefront_sgpr_count"]),
    (6, &["user_sgpr_count", "granulated_workitem_vgpr_count"]),
    (7, &["user_sgpr_kernarg_preload_length"]),
    (8, &["next_free_sgpr", "float_mode"]),
    (9, &["user_sgpr_kernarg_preload_offset", "accum_offset"]),
    (11, &["next_free_vgpr"]),
    (32, &[
        "private_segment_fixed_size", "kernarg_size", "group_segment_fixed_size",
        "workitem_private_segment_byte_size", "kernarg_segment_byte_size",
        "workgroup_group_segment_byte_size",
    ]),
];

/// Fields that are modelled at one value. Another would make arithmetic trap, move the entry
/// point or the SGPRs, or change what a register or a pointer is.
#[rustfmt::skip]
const FIXED: &[(i64, &[&str])] = &[
    (0, &[
        "exception_fp_ieee_invalid_op", "exception_fp_denorm_src", "exception_fp_ieee_div_zero",
        "exception_fp_ieee_overflow", "exception_fp_ieee_underflow", "exception_fp_ieee_inexact",
        "exception_int_div_zero", "shared_vgpr_count",
        "enable_exception", "enable_exception_msb", "priv", "debug_mode",
        "enable_sgpr_grid_workgroup_count_x", "enable_sgpr_grid_workgroup_count_y",
        "enable_sgpr_grid_workgroup_count_z",
    ]),
    (1, &["is_ptr64"]),
    (256, &["kernel_code_entry_byte_offset"]),
];

/// Fields that cannot change a result, so their values need not be known.
#[rustfmt::skip]
const WITHOUT_BEARING: &[&str] = &[
    // Every instruction that uses GDS or a named barrier is refused.
    "named_barrier_count", "gds_segment_byte_size", "enable_ordered_append_gds",
    "workgroup_fbarrier_count",
    // The runtime sets these from the size in bytes.
    "granulated_lds_size", "group_segment_alignment",
    // These decide where and when a wave runs, and what is fetched ahead of it.
    "forward_progress", "round_robin_scheduling", "inst_pref_size", "enable_fwd_progress", "priority",
    "kernel_code_prefetch_byte_size",
    // This orders loads against samples and stores. Samples are refused, and stores have a
    // counter of their own on the chips that have the field.
    "memory_ordered", "enable_mem_ordered",
    // These serve page faults, traps and debuggers. An operand that names `xnack_mask` is refused.
    "reserve_xnack_mask", "is_xnack_enabled", "enable_trap_handler", "is_debug_enabled",
    "reserved_vgpr_first", "reserved_vgpr_count", "reserved_sgpr_first", "reserved_sgpr_count",
    "debug_wavefront_private_segment_offset_sgpr", "debug_private_segment_buffer_sgpr",
    // The hardware allocates by the granulated counts, and never sees these.
    "wavefront_sgpr_count", "workitem_vgpr_count",
    // These tell the loader about the file, and how to lay out memory that the code takes as given.
    "amd_code_version_major", "amd_code_version_minor", "amd_machine_kind",
    "amd_machine_version_major", "amd_machine_version_minor", "amd_machine_version_stepping",
    "call_convention", "runtime_loader_kernel_symbol", "kernarg_segment_alignment",
    "private_segment_alignment", "private_element_size",
];

/// Adds a line of a descriptor to `fields`, or gives the reason why it is refused.
pub(super) fn read(
    line: &str,
    symbols: &Symbols,
    fields: &mut BTreeMap<String, i64>,
) -> Result<(), &'static str> {
    let end = line.find(|c: char| c.is_whitespace() || c == '=');
    let (name, text) = line.split_at(end.unwrap_or(line.len()));
    let name = name.trim_start_matches(".amdhsa_");
    let value = evaluate(text.trim_start().trim_start_matches('='), symbols);
    if WITHOUT_BEARING.contains(&name) {
        fields.extend(value.map(|value| (name.to_owned(), value)));
        return Ok(());
    }
    // An unknown size of LDS counts as none, which is enough for a kernel that uses none.
    if value.is_none() && name == "group_segment_fixed_size" {
        return Ok(());
    }
    let allowed = if let Some((bits, _)) = MODELLED.iter().find(|row| row.1.contains(&name)) {
        0..1 << bits
    } else if let Some(&(only, _)) = FIXED.iter().find(|row| row.1.contains(&name)) {
        only..only + 1
    } else {
        return Err("this field of the kernel descriptor is not modelled");
    };
    let value = value.ok_or("this expression in the kernel descriptor cannot be evaluated")?;
    if !allowed.contains(&value) {
        return Err("this value in the kernel descriptor is not modelled");
    }
    match fields.insert(name.to_owned(), value) {
        Some(_) => Err("the kernel descriptor sets this field twice"),
        None => Ok(()),
    }
}
