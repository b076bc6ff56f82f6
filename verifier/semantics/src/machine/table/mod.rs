//! Every modelled instruction, by family. Adding an instruction is a row and a test.

mod chips;
mod compare;
mod control;
mod convert;
mod extremes;
mod float;
mod integer;
mod logic;
mod memory;
mod row;
mod scalar;

use std::sync::LazyLock;

use negzero_isa::Target;
use rustc_hash::FxHashMap;

use chips::Chips;
pub(super) use memory::{Family, Lanes, Transfer};
pub(super) use row::*;

/// How well an instruction's result is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    Exact,
    /// Any value within a bound.
    Approximate,
    /// For some inputs the sources disagree, or are silent. Every candidate is allowed.
    Disputed,
}

impl std::fmt::Display for Accuracy {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(match self {
            Self::Exact => "exact",
            Self::Approximate => "approximate",
            Self::Disputed => "disputed",
        })
    }
}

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
pub(super) fn find(mnemonic: &str, target: &Target) -> Option<&'static Action> {
    Some(&TABLE.find(mnemonic, Chips::of(target))?.action)
}

/// Whether any target has `mnemonic`.
pub(super) fn is_known(mnemonic: &str) -> bool {
    TABLE.names.contains_key(mnemonic)
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let families = [
        float::rows,
        extremes::rows,
        convert::rows,
        compare::rows,
        integer::rows,
        logic::rows,
        scalar::rows,
        memory::rows,
        control::rows,
    ];
    families.into_iter().for_each(|rows| rows(&mut table));
    table
});

const MANUALS: &str = "AMD's ISA manuals";
const MEASURED: &str = "AMD's ISA manuals, and rocjitsu's measurements of gfx11 and gfx12";

struct Row {
    action: Action,
    accuracy: Accuracy,
    source: &'static str,
    /// The chips on which it is disputed, and what about.
    disputed: Option<(Chips, &'static str)>,
}

/// The rows, and the builder of the last one: the methods after `row` or `alu` refine it.
#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    /// A name can mean different rows on different chips.
    names: FxHashMap<String, Vec<(Chips, usize)>>,
}

impl Table {
    fn find(&self, mnemonic: &str, chip: Chips) -> Option<&Row> {
        let mut meanings = self.names.get(mnemonic)?.iter();
        let &(_, row) = meanings.find(|(chips, _)| chips.meets(chip))?;
        Some(&self.rows[row])
    }

    fn row(&mut self, name: impl Into<String>, chips: Chips, action: Action) -> &mut Self {
        self.rows.push(Row {
            action,
            accuracy: Accuracy::Exact,
            source: MANUALS,
            disputed: None,
        });
        self.also(name, chips)
    }

    fn alu(
        &mut self,
        name: impl Into<String>,
        chips: Chips,
        result: Type,
        sources: &[Type],
        meaning: Meaning,
    ) -> &mut Self {
        self.row(name, chips, Action::Alu(Alu::new(result, sources, meaning)))
    }

    /// Another spelling.
    fn also(&mut self, name: impl Into<String>, chips: Chips) -> &mut Self {
        if chips != chips::NONE {
            let meanings = self.names.entry(name.into()).or_default();
            debug_assert!(meanings.iter().all(|(taken, _)| !taken.meets(chips)));
            meanings.push((chips, self.rows.len() - 1));
        }
        self
    }

    fn last(&mut self) -> &mut Row {
        self.rows
            .last_mut()
            .expect("a row comes before its details")
    }

    fn source(&mut self, source: &'static str) -> &mut Self {
        self.last().source = source;
        self
    }

    fn approximate(&mut self, source: &'static str) -> &mut Self {
        self.last().accuracy = Accuracy::Approximate;
        self.source(source)
    }

    fn disputed(&mut self, chips: Chips, about: &'static str) -> &mut Self {
        self.last().disputed = Some((chips, about));
        self
    }

    fn refine(&mut self, change: impl FnOnce(&mut Alu)) -> &mut Self {
        match &mut self.last().action {
            Action::Alu(alu) => change(alu),
            _ => unreachable!("only ALU rows have these details"),
        }
        self
    }

    fn form(&mut self, form: Form) -> &mut Self {
        self.refine(|alu| alu.form = form)
    }

    fn denormals(&mut self, denormals: Denormals) -> &mut Self {
        self.refine(|alu| alu.denormals = denormals)
    }

    fn nan(&mut self, nan: Nan) -> &mut Self {
        self.refine(|alu| alu.nan = nan)
    }

    fn other_half(&mut self, other_half: OtherHalf) -> &mut Self {
        self.refine(|alu| alu.other_half = other_half)
    }

    fn variant(&mut self, variant: u8) -> &mut Self {
        self.refine(|alu| alu.variant = variant)
    }

    fn saturated(&mut self, meaning: Meaning) -> &mut Self {
        self.refine(|alu| alu.saturated = Some(meaning))
    }

    /// A further result.
    fn and(&mut self, ty: Type, meaning: Meaning) -> &mut Self {
        self.refine(|alu| alu.extra.push((ty, meaning)))
    }
}
