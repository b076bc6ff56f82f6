//! How rows are written.
//!
//! `row` or `alu` starts a row with the usual defaults. The methods that follow it in a chain
//! change that row: its other spellings, its handling of denormals and NaNs, and the source of its
//! meaning.

use negzero_term::Predicate;
use rustc_hash::FxHashMap;

use super::chips::{self, Chips};
use crate::amdgpu::row::{Action, Alu, Denormals, Form, Meaning, Nan, OtherHalf, Type};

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

pub(super) const MANUALS: &str = "AMD's ISA manuals";
pub(super) const MEASURED: &str =
    "AMD's ISA manuals, and rocjitsu's measurements of gfx11 and gfx12";

pub(super) struct Row {
    pub action: Action,
    pub accuracy: Accuracy,
    pub source: &'static str,
    /// The chips on which it is disputed, and what about.
    pub disputed: Option<(Chips, &'static str)>,
}

/// The rows, and the builder of the last one: the methods after `row` or `alu` refine it.
#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Row>,
    /// A name can mean different rows on different chips.
    pub names: FxHashMap<String, Vec<(Chips, usize)>>,
}

impl Table {
    pub fn find(&self, mnemonic: &str, chip: Chips) -> Option<&Row> {
        let mut meanings = self.names.get(mnemonic)?.iter();
        let &(_, row) = meanings.find(|(chips, _)| chips.meets(chip))?;
        Some(&self.rows[row])
    }

    pub fn row(&mut self, name: impl Into<String>, chips: Chips, action: Action) -> &mut Self {
        self.rows.push(Row {
            action,
            accuracy: Accuracy::Exact,
            source: MANUALS,
            disputed: None,
        });
        self.also(name, chips)
    }

    pub fn alu(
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
    pub fn also(&mut self, name: impl Into<String>, chips: Chips) -> &mut Self {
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

    pub fn source(&mut self, source: &'static str) -> &mut Self {
        self.last().source = source;
        self
    }

    pub fn approximate(&mut self, source: &'static str) -> &mut Self {
        self.last().accuracy = Accuracy::Approximate;
        self.source(source)
    }

    pub fn disputed(&mut self, chips: Chips, about: &'static str) -> &mut Self {
        self.last().disputed = Some((chips, about));
        self
    }

    pub fn refine(&mut self, change: impl FnOnce(&mut Alu)) -> &mut Self {
        match &mut self.last().action {
            Action::Alu(alu) => change(alu),
            _ => unreachable!("only ALU rows have these details"),
        }
        self
    }

    pub fn form(&mut self, form: Form) -> &mut Self {
        self.refine(|alu| alu.form = form)
    }

    pub fn denormals(&mut self, denormals: Denormals) -> &mut Self {
        self.refine(|alu| alu.denormals = denormals)
    }

    pub fn nan(&mut self, nan: Nan) -> &mut Self {
        self.refine(|alu| alu.nan = nan)
    }

    pub fn other_half(&mut self, other_half: OtherHalf) -> &mut Self {
        self.refine(|alu| alu.other_half = other_half)
    }

    pub fn predicate(&mut self, predicate: Predicate) -> &mut Self {
        self.refine(|alu| alu.predicate = predicate)
    }

    pub fn variant(&mut self, variant: u8) -> &mut Self {
        self.refine(|alu| alu.variant = variant)
    }

    pub fn saturated(&mut self, meaning: Meaning) -> &mut Self {
        self.refine(|alu| alu.saturated = Some(meaning))
    }

    /// A further result.
    pub fn and(&mut self, ty: Type, meaning: Meaning) -> &mut Self {
        self.refine(|alu| alu.extra.push((ty, meaning)))
    }
}
