//! What a dump of a linked code object shows besides instructions: descriptors, data and addresses.

use std::collections::BTreeMap;

use super::{Item, ItemKind, OperandKind};

/// Where `COMPUTE_PGM_RSRC2` lies in a kernel descriptor.
const RESOURCES_2: u64 = 52;

/// The symbols and the data of an object, by address.
#[derive(Default)]
pub(super) struct Image<'t> {
    pub symbols: BTreeMap<u64, &'t str>,
    bytes: BTreeMap<u64, u8>,
}

impl<'t> Image<'t> {
    /// From the headings of `llvm-objdump -d` or `-D`, and the rows of `-s`.
    pub fn read(text: &'t str) -> Self {
        let (mut image, mut in_contents) = (Image::default(), false);
        for line in text.lines() {
            in_contents =
                line.starts_with("Contents of section") || in_contents && line.starts_with(' ');
            let (first, rest) = line.trim_start().split_once(' ').unwrap_or_default();
            let Ok(address) = u64::from_str_radix(first, 16) else {
                continue;
            };
            if let Some(name) = rest.strip_prefix('<').and_then(|it| it.strip_suffix(">:")) {
                image.symbols.insert(address, name);
            } else if in_contents {
                let digits = rest.split("  ").next().unwrap_or_default().replace(' ', "");
                let byte = |at: usize| u8::from_str_radix(digits.get(2 * at..2 * at + 2)?, 16).ok();
                image.bytes.extend(
                    (0..).map_while(|at| Some((address.checked_add(at as u64)?, byte(at)?))),
                );
            }
        }
        image
    }

    /// The bytes from each symbol of a data section up to the next.
    pub fn data(&self) -> impl Iterator<Item = (&'t str, Vec<u8>)> {
        self.symbols
            .iter()
            .filter(|it| self.bytes.contains_key(it.0))
            .map(|(&start, &name)| {
                let own = (start..=u64::MAX)
                    .take_while(|it| *it == start || !self.symbols.contains_key(it));
                (
                    name,
                    own.map_while(|it| self.bytes.get(&it).copied()).collect(),
                )
            })
    }

    /// The numbered lines of a kernel's descriptor, as the assembler would take them. There are none
    /// unless its bytes are shown too, since `llvm-objdump` does not print all that they hold.
    pub fn descriptor(&self, text: &str, kernel: &str) -> Option<Vec<(u32, String)>> {
        let (start, _) = self
            .symbols
            .iter()
            .find(|it| it.1.strip_suffix(".kd") == Some(kernel))?;
        let user_sgprs = self.bytes.get(&start.checked_add(RESOURCES_2)?)? >> 1 & 31;
        let is_start = |line: &str| line.strip_prefix(".amdhsa_kernel ") == Some(kernel);
        let lines = (1..)
            .zip(text.lines().map(str::trim))
            .skip_while(|it| !is_start(it.1))
            .skip(1);
        // The count of SGPRs that it prints includes the reserved ones.
        let is_read = |line: &str| {
            !["reserve_", "user_sgpr_count"]
                .iter()
                .any(|it| line.contains(it))
                && line.starts_with(".amdhsa_")
        };
        let fields = lines
            .take_while(|it| !it.1.starts_with(".end"))
            .filter(|it| is_read(it.1));
        let mut fields = Vec::from_iter(fields.map(|(number, line)| (number, line.to_owned())));
        fields.push((
            fields.first()?.0,
            format!(".amdhsa_user_sgpr_count {user_sgprs}"),
        ));
        Some(fields)
    }

    /// Gives back its symbol to each address that the linker has made a distance.
    pub fn name_addresses(&self, items: &mut [(Item, Option<u64>)]) {
        /// A gfx12 address has this many instructions after its `s_getpc_b64`, with waits.
        const LONGEST: usize = 6;
        for at in 0..items.len() {
            let is_named = |item: &Item, stems: [&str; 2]| {
                item.kind
                    .instructions()
                    .iter()
                    .any(|it| stems.contains(&&*it.mnemonic))
            };
            let (true, Some(counter)) = (
                is_named(&items[at].0, ["s_getpc_b64", "s_get_pc_i64"]),
                items[at].1,
            ) else {
                continue;
            };
            let part = |stems, suffix: &'static str| {
                let own = (at..items.len())
                    .take(LONGEST)
                    .find(|&it| is_named(&items[it].0, stems))?;
                let bits = match &items[own].0.kind.instructions()[0].operands.get(2)?.kind {
                    &OperandKind::Integer(bits) => bits,
                    other => other.whole_literal()?,
                };
                Some((own, bits as u64, items[own].1?, suffix))
            };
            let halves = [
                part(["s_add_u32", "s_add_co_u32"], "rel32@lo"),
                part(["s_addc_u32", "s_add_co_ci_u32"], "rel32@hi"),
            ];
            let (parts, distance) = match (halves, part(["s_add_nc_u64"; 2], "rel64")) {
                ([Some(low), Some(high)], _) => {
                    (vec![low, high], high.1 << 32 | low.1 & 0xffff_ffff)
                }
                (_, Some(whole)) => (vec![whole], whole.1),
                _ => continue,
            };
            let next = counter.wrapping_add(4);
            let target = next.wrapping_add(distance);
            let found = self.symbols.range(..=target).next_back();
            let is_within = |it: &(&u64, _)| *it.0 == target || self.bytes.contains_key(&target);
            let Some((start, name)) = found
                .filter(is_within)
                .filter(|it| distance != 0 && !it.1.ends_with(".kd"))
            else {
                continue;
            };
            for (own, _, address, suffix) in parts {
                // An addend counts from the literal, which follows its instruction's first dword.
                let addend = (target - start).wrapping_add(address.wrapping_sub(counter));
                if let ItemKind::Instruction(instruction) = &mut items[own].0.kind {
                    instruction.operands[2].kind =
                        OperandKind::Symbol(format!("{name}@{suffix}+{addend}"));
                }
            }
        }
    }
}
