//! The assembly names of MIR opcodes, and how many sources they take.

use crate::Generation::{self, Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use crate::{Encoding, Instruction, Target};

/// MIR has one name for an operation that the generations spell differently. Each row is that
/// name, a span of generations, and their spelling.
#[rustfmt::skip]
const RENAMED: &[(&str, Generation, Generation, &str)] = &[
    ("v_add_co_u32", Gfx6, Gfx7, "v_add_i32"),
    ("v_sub_co_u32", Gfx6, Gfx7, "v_sub_i32"),
    ("v_subrev_co_u32", Gfx6, Gfx7, "v_subrev_i32"),
    ("v_subrev_co_u32", Gfx8, Gfx8, "v_subrev_u32"),
    ("v_add_co_u32", Gfx8, Gfx8, "v_add_u32"),
    ("v_sub_co_u32", Gfx8, Gfx8, "v_sub_u32"),
    ("v_addc_u32", Gfx9, Gfx9, "v_addc_co_u32"),
    ("v_subb_u32", Gfx9, Gfx9, "v_subb_co_u32"),
    ("v_addc_u32", Gfx10, Gfx12, "v_add_co_ci_u32"),
    ("v_subb_u32", Gfx10, Gfx12, "v_sub_co_ci_u32"),
    ("v_add_u32", Gfx10, Gfx12, "v_add_nc_u32"),
    ("v_sub_u32", Gfx10, Gfx12, "v_sub_nc_u32"),
    ("v_subrev_u32", Gfx10, Gfx12, "v_subrev_nc_u32"),
    ("v_add_u16", Gfx10, Gfx12, "v_add_nc_u16"),
    ("v_sub_u16", Gfx10, Gfx12, "v_sub_nc_u16"),
    ("v_mul_legacy_f32", Gfx11, Gfx12, "v_mul_dx9_zero_f32"),
    ("v_fma_legacy_f32", Gfx11, Gfx12, "v_fma_dx9_zero_f32"),
    ("v_fma_mix_f16", Gfx11, Gfx12, "v_fma_mixlo_f16"),
    ("v_ffbh_u32", Gfx11, Gfx12, "v_clz_i32_u32"),
    ("v_ffbh_i32", Gfx11, Gfx12, "v_cls_i32"),
    ("v_ffbl_b32", Gfx11, Gfx12, "v_ctz_i32_b32"),
    ("v_cvt_pkrtz_f16_f32", Gfx11, Gfx12, "v_cvt_pk_rtz_f16_f32"),
];

/// Words of an opcode that tell variants apart inside LLVM alone.
const VARIANTS: [&str; 8] = [
    "t16", "fake16", "gfx9", "opsel", "pseudo", "term", "nosdst", "const",
];

/// An instruction with the opcode's mnemonic and encoding, and no operands yet.
pub(super) fn assembly_name(opcode: &str, target: &Target) -> Instruction {
    let opcode = opcode.to_ascii_lowercase();
    let words: Vec<_> = opcode
        .split('_')
        .filter(|word| !VARIANTS.contains(word))
        .collect();
    let mut instruction = Instruction::new(&words.join("_"), []);
    let (name, generation) = (instruction.mnemonic.as_str(), target.generation());
    let renamed = RENAMED
        .iter()
        .find(|row| row.0 == name && (row.1..=row.2).contains(&generation));
    let (stem, format) = name.rsplit_once('_').unwrap_or_default();
    let is_extreme = [
        "_min", "_max", "_min3", "_max3", "_med3", "_minmax", "_maxmin",
    ];
    let is_extreme = format.starts_with('f') && is_extreme.iter().any(|end| stem.ends_with(end));
    let is_legacy =
        matches!(name, "v_fma_f16" | "v_mad_f16" | "v_div_fixup_f16") && !opcode.contains("gfx9");
    let has_one_encoding = name.starts_with("v_pk_") || name.contains("_mix");
    instruction.mnemonic = match renamed {
        Some(row) => row.3.to_owned(),
        None if is_extreme && generation == Gfx12 => format!("{stem}_num_{format}"),
        None if is_legacy && generation == Gfx9 => format!("{stem}_legacy_{format}"),
        None => name.to_owned(),
    };
    if has_one_encoding {
        instruction.encoding = Encoding::None;
    }
    instruction
}

/// How many sources a vector instruction has in MIR, a tied accumulator included.
pub(super) fn source_count(mnemonic: &str) -> usize {
    const THREE: &[&str] = &[
        "fma",
        "mad",
        "mac",
        "med3",
        "min3",
        "max3",
        "minmax",
        "maxmin",
        "minimum3",
        "maximum3",
        "minimummaximum",
        "maximumminimum",
        "div_",
        "bfe",
        "bfi",
        "perm",
        "align",
        "lshl_or",
        "lshl_add",
        "add_lshl",
        "and_or",
        "or3",
        "add3",
        "xor3",
        "xad",
        "addc",
        "subb",
        "add_co_ci",
        "sub_co_ci",
        "cube",
        "sad",
        "lerp",
        "dot",
        "bitop3",
    ];
    const ONE: &[&str] = &[
        "cvt",
        "rcp",
        "rsq",
        "sqrt",
        "sin",
        "cos",
        "exp",
        "log",
        "fract",
        "floor",
        "ceil",
        "trunc",
        "rndne",
        "frexp",
        "mov",
        "not",
        "bfrev",
        "ffb",
        "clz",
        "ctz",
        "cls",
        "s_",
        "readfirstlane",
    ];
    let name = mnemonic.trim_start_matches("v_").trim_start_matches("pk_");
    let is_any = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    match mnemonic {
        "v_pk_mov_b32" => 2,
        _ if name.starts_with("cvt_pk") => 2,
        _ if is_any(THREE) => 3,
        _ if is_any(ONE) => 1,
        _ => 2,
    }
}
