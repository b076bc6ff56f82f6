//! Reads `llvm-objdump -d` listings, in which branches hold distances and not labels.

use std::collections::HashSet;

use super::listing::code_item;
use super::object::Image;
use super::{Item, ItemKind, OperandKind, Program};

pub(super) fn is_listing(text: &str) -> bool {
    text.lines()
        .any(|line| line.starts_with("Disassembly of section ") || symbol(line).is_some())
}

/// The name in `0000000000000100 <name>:`. The address is optional.
fn symbol(line: &str) -> Option<&str> {
    let name = line
        .trim_start_matches(|c: char| c.is_ascii_hexdigit())
        .trim();
    name.strip_prefix('<')?.strip_suffix(">:")
}

/// An item, with the address that its comment gives.
type Located = (Item, Option<u64>);

pub(super) fn read(text: &str, image: &Image) -> Vec<Program> {
    let mut in_code = true;
    let mut functions: Vec<(&str, Vec<Located>)> = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        let (code, comment) = text.split_once("//").unwrap_or((text, ""));
        if let Some(section) = text
            .strip_prefix("Disassembly of section ")
            .or(text.strip_prefix("Contents of section"))
        {
            in_code = section.starts_with(".text");
        }
        let kind = match symbol(text) {
            _ if !in_code => continue,
            Some(name) if is_local(name) => ItemKind::Label(name.to_owned()),
            Some(name) => {
                functions.push((name, Vec::new()));
                continue;
            }
            None if text.starts_with(char::is_whitespace) && !code.trim().is_empty() => {
                code_item(code.trim())
            }
            None => continue,
        };
        let address = comment.split(':').next().unwrap_or_default().trim();
        if let Some((_, items)) = functions.last_mut() {
            items.push((Item { kind, line }, u64::from_str_radix(address, 16).ok()));
        }
    }
    let programs = functions.into_iter().map(|(name, mut items)| {
        image.name_addresses(&mut items);
        Program {
            name: name.to_owned(),
            items: with_labels(items),
            ..Program::default()
        }
    });
    programs.collect()
}

/// `--symbolize-operands` names branch targets `L0`, `L1` and so on.
fn is_local(name: &str) -> bool {
    name.strip_prefix('L')
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_padding(kind: &ItemKind) -> bool {
    match kind {
        ItemKind::Instruction(instruction) => {
            matches!(&*instruction.mnemonic, "s_nop" | "s_code_end")
        }
        ItemKind::Unreadable { text, .. } => text == "...",
        _ => false,
    }
}

fn with_labels(mut items: Vec<Located>) -> Vec<Item> {
    while items.pop_if(|(item, _)| is_padding(&item.kind)).is_some() {}
    let label = |address: u64| format!(".L{address:x}");
    let mut targets = HashSet::new();
    for (item, address) in &mut items {
        if let (ItemKind::Instruction(branch), Some(address)) = (&mut item.kind, address)
            && (branch.mnemonic == "s_branch" || branch.mnemonic.starts_with("s_cbranch"))
            && let [operand] = &mut branch.operands[..]
            && let OperandKind::Integer(distance) = operand.kind
        {
            // The distance is a signed 16-bit count of dwords from the next instruction.
            let target = address.wrapping_add_signed(4 + 4 * i64::from(distance as i16));
            operand.kind = OperandKind::Symbol(label(target));
            targets.insert(target);
        }
    }
    let mut labelled = Vec::new();
    for (item, address) in items {
        if let Some(address) = address.filter(|address| targets.contains(address)) {
            labelled.push(Item {
                kind: ItemKind::Label(label(address)),
                line: item.line,
            });
        }
        labelled.push(item);
    }
    labelled
}
