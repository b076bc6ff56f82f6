//! Reads the DPP modifiers of an ALU instruction.

use negzero_isa::{Encoding, Feature, Generation, Instruction, ModifierValue};

use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::row::{Alu, Form};
use crate::hardware::{Controls, Fetch};

/// The controls that take a count, each with the `dpp_ctrl` of a count of zero and the counts it allows.
const COUNTED: [(&str, u64, std::ops::Range<i64>); 11] = [
    ("row_shl", 0x100, 1..16),
    ("row_shr", 0x110, 1..16),
    ("row_ror", 0x120, 1..16),
    ("wave_shl", 0x12f, 1..2),
    ("wave_rol", 0x133, 1..2),
    ("wave_shr", 0x137, 1..2),
    ("wave_ror", 0x13b, 1..2),
    ("row_bcast", 0x142 - 15, 15..16),
    ("row_bcast", 0x143 - 31, 31..32),
    ("row_share", 0x150, 0..16),
    ("row_xmask", 0x160, 0..16),
];

#[derive(Clone, Copy)]
pub(super) struct Dpp {
    /// The position of the source that it moves.
    pub source: usize,
    pub fetch: Fetch,
}

/// A list such as `quad_perm:[1,0,3,2]` as one number, with `bits` for each entry.
fn packed(modifiers: &mut Modifiers, name: &str, bits: u32) -> Option<u64> {
    modifiers.take(name, |value| match value {
        ModifierValue::List(list)
            if list.len() == 1 << bits && list.iter().all(|it| (0..1 << bits).contains(it)) =>
        {
            Some(
                list.iter()
                    .rfold(0, |packed, &entry| packed << bits | entry as u64),
            )
        }
        _ => None,
    })
}

impl Machine<'_> {
    fn dpp_control(&self, modifiers: &mut Modifiers) -> Option<u64> {
        let is_cdna = self.target.generation() == Generation::Gfx9;
        let counted = |(name, base, counts): (&str, u64, std::ops::Range<i64>)| {
            let name = if name == "row_share" && is_cdna {
                "row_newbcast"
            } else {
                name
            };
            Some(base + modifiers.integer(name, |count| counts.contains(&count))? as u64)
        };
        (COUNTED.into_iter().find_map(counted))
            .or_else(|| packed(modifiers, "quad_perm", 2))
            .or_else(|| modifiers.flag("row_mirror").then_some(0x140))
            .or_else(|| modifiers.flag("row_half_mirror").then_some(0x141))
    }

    pub(super) fn decode_dpp(
        &self,
        row: Option<&Alu>,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<Option<Dpp>> {
        let (name, generation) = (&instruction.mnemonic, self.target.generation());
        let is_named = matches!(instruction.encoding, Encoding::Dpp | Encoding::E64Dpp);
        // A compare is printed without the suffix.
        let may_be = is_named || instruction.encoding == Encoding::None && name.starts_with("v_");
        if !may_be || !is_named && instruction.modifiers.is_empty() {
            return Ok(None);
        }
        let (selectors, control) = (packed(modifiers, "dpp8", 3), self.dpp_control(modifiers));
        if !is_named && selectors.or(control).is_none() {
            return Ok(None);
        }
        let fetch_inactive = generation >= Generation::Gfx10
            && modifiers.integer("fi", |bit| matches!(bit, 0 | 1)) == Some(1);
        let fetch = match (selectors, control) {
            (Some(selectors), None) if generation >= Generation::Gfx10 => {
                Some(self.permuter().dpp8(selectors, fetch_inactive))
            }
            (None, Some(control)) => {
                let [row_mask, bank_mask] = ["row_mask", "bank_mask"].map(|name| {
                    modifiers
                        .integer(name, |mask| (0..16).contains(&mask))
                        .unwrap_or(0xf) as u64
                });
                // Through gfx10, the assembler takes `bound_ctrl:0` for the set bit too.
                let bit = modifiers.integer("bound_ctrl", |bit| matches!(bit, 0 | 1));
                let bound_ctrl = bit.is_some_and(|bit| bit == 1 || generation <= Generation::Gfx10);
                self.permuter().dpp(
                    control,
                    Controls {
                        row_mask,
                        bank_mask,
                        bound_ctrl,
                        fetch_inactive,
                    },
                )
            }
            _ => None,
        };
        let is_wide = row.is_some_and(|row| row.sources.first().is_none_or(|ty| ty.width() > 32));
        let has_form = !is_wide
            || control.is_some_and(|it| it >> 4 == 0x15) && self.target.has(Feature::AlignedVgprs);
        let Some(fetch) = fetch.filter(|_| {
            has_form && (row.is_none_or(|it| it.form != Form::Packed) || name.contains("fmac"))
        }) else {
            return self.refuse(format!("this use of DPP on {}", self.target.name()));
        };
        // The hardware exchanges the operands of these before it moves one.
        let starts = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
        let is_reversed = starts(&["v_subrev", "v_subbrev"])
            && row.is_some_and(|it| !it.has_floats())
            || starts(&["v_lshlrev", "v_lshrrev", "v_ashrrev"]) && generation < Generation::Gfx11;
        Ok(Some(Dpp {
            source: usize::from(is_reversed),
            fetch,
        }))
    }
}
