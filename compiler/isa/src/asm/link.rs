//! References to symbols, and programs that hold what they refer to.

use super::{Item, ItemKind, Operand, OperandKind, Program, integer};

/// An operand such as `f@rel32@lo+4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation<'a> {
    /// Without quotes, or the `.L` of a private symbol.
    pub symbol: &'a str,
    /// Such as `rel32`, `gotpcrel32` or `abs32` for a half, and `rel64`, `gotpcrel` or `abs64`.
    pub kind: &'a str,
    /// Whether it is the high half of 64 bits.
    pub is_high: bool,
    pub addend: i64,
}

impl Operand {
    pub fn relocation(&self) -> Option<Relocation<'_>> {
        let OperandKind::Symbol(text) = &self.kind else {
            return None;
        };
        let (name, end) = text.rsplit_once('@')?;
        let (last, addend) = end.split_at(end.find(['+', '-']).unwrap_or(end.len()));
        let (symbol, kind) = match last {
            "lo" | "hi" => name.rsplit_once('@')?,
            "rel64" | "abs64" | "gotpcrel" => (name, last),
            _ => return None,
        };
        let symbol = symbol.trim_matches('"');
        Some(Relocation {
            symbol: symbol.strip_prefix(".L").unwrap_or(symbol),
            kind,
            is_high: last == "hi",
            addend: match addend {
                "" => 0,
                _ => integer(addend.strip_prefix('+').unwrap_or(addend))?,
            },
        })
    }
}

impl Program {
    /// Appends the functions that the code refers to, and those that they do. `find` gives the
    /// items of a symbol, if it has any.
    pub fn link(&mut self, mut find: impl FnMut(&str) -> Option<Vec<Item>>) {
        let (mut seen, mut next) = (vec![self.name.clone()], 0);
        while let Some(item) = self.items.get(next) {
            let operands = item.kind.instructions().iter().flat_map(|it| &it.operands);
            let symbol = operands.filter_map(Operand::relocation).next();
            if let Some(symbol) = symbol.map(|it| it.symbol.to_owned())
                && !seen.contains(&symbol)
            {
                self.items.extend(find(&symbol).into_iter().flatten());
                seen.push(symbol);
            }
            next += 1;
        }
    }

    /// The items that stand for this function in a program that calls it.
    pub fn as_callee(&self, name: &str) -> Vec<Item> {
        let start = Item {
            kind: ItemKind::Callee(name.to_owned()),
            line: self.items.first().map_or(0, |it| it.line),
        };
        [start].into_iter().chain(self.items.clone()).collect()
    }

    /// The items of the function itself, without what was linked in.
    pub fn own_items(&self) -> &[Item] {
        let is_linked = |it: &Item| matches!(it.kind, ItemKind::Callee(_) | ItemKind::Data { .. });
        let end = self.items.iter().position(is_linked);
        &self.items[..end.unwrap_or(self.items.len())]
    }
}
