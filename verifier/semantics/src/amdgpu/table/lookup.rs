//! Finds the row of a mnemonic on a target.
//!
//! The table is built once, from the rows of every family. One mnemonic may have different rows on
//! different chips.

use std::sync::LazyLock;

use negzero_isa::{Feature, Instruction, Target};

use super::builder::{Accuracy, Table};
use super::chips::Chips;
use super::{
    atomic, compare, control, convert, dot, extremes, float, integer, lanes, logic, memory, mix,
    narrow, scalar, texel,
};
use crate::amdgpu::row::Action;

/// An instruction that the emulator knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modelled {
    /// Without an encoding suffix.
    pub mnemonic: &'static str,
    pub accuracy: Accuracy,
    /// Where its meaning comes from.
    pub source: &'static str,
}

/// Every instruction that is modelled for `target`, in alphabetical order.
pub fn listing(target: &Target) -> Vec<Modelled> {
    let chip = Chips::of(target);
    let table: &'static Table = &TABLE;
    let modelled = table.names.keys().filter_map(|mnemonic| {
        let row = table.find(mnemonic, chip)?;
        let (accuracy, source) = match row.disputed {
            Some((chips, source)) if chips.meets(chip) => (Accuracy::Disputed, source),
            _ => (row.accuracy, row.source),
        };
        Some(Modelled {
            mnemonic,
            accuracy,
            source,
        })
    });
    let mut modelled: Vec<_> = modelled.collect();
    modelled.sort_by_key(|instruction| instruction.mnemonic);
    modelled
}

/// What `mnemonic` does on `target`.
pub(in crate::amdgpu) fn find(mnemonic: &str, target: &Target) -> Option<&'static Action> {
    Some(&TABLE.find(mnemonic, Chips::of(target))?.action)
}

/// The same for an instruction. In VOPD3, a selection may name its mask, as it does by itself.
pub(in crate::amdgpu) fn action_of(
    instruction: &Instruction,
    target: &Target,
) -> Option<&'static Action> {
    let names_mask =
        instruction.operands.len() == 4 && instruction.mnemonic == "v_dual_cndmask_b32";
    match names_mask && target.has(Feature::Vopd3) {
        true => find("v_cndmask_b32", target),
        false => find(&instruction.mnemonic, target),
    }
}

/// Whether any target has `mnemonic`.
pub(in crate::amdgpu) fn is_known(mnemonic: &str) -> bool {
    TABLE.names.contains_key(mnemonic)
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let families = [
        float::rows,
        mix::rows,
        dot::rows,
        narrow::rows,
        extremes::rows,
        convert::rows,
        compare::rows,
        integer::rows,
        logic::rows,
        lanes::rows,
        scalar::rows,
        memory::rows,
        texel::rows,
        atomic::rows,
        control::rows,
    ];
    families.into_iter().for_each(|rows| rows(&mut table));
    table
});

pub(crate) fn has_instruction(name: &str, target: &Target) -> bool {
    find(name, target).is_some()
}
