//! A reduced function on each compiler, processor and instruction selector.

use negzero_check::{Compiler, Settings, Verdict};
use negzero_isa::Selector;
use negzero_triage::{Failure, Setup};
use rayon::prelude::*;
use serde::Serialize;

#[derive(Serialize)]
pub struct Cell {
    compiler: String,
    cpu: String,
    selector: &'static str,
    /// None where the compiler does not know the processor.
    verdict: Option<Verdict>,
}

const SELECTORS: [&str; 2] = ["SelectionDAG", "GlobalISel"];

/// Empty unless the compilers are `llc`s.
pub fn cells(
    compilers: &[Compiler],
    cpus: &[String],
    found: &Setup,
    reduced: &Failure,
    settings: &Settings,
) -> Vec<Cell> {
    let mut reduced = reduced.clone();
    reduced.function.attrs.strings.remove("target-cpu");
    let uses_global = found.flags.selector() != Selector::SelectionDag;
    let mut setups = Vec::new();
    for compiler in compilers.iter().filter(|it| matches!(it, Compiler::Llc(_))) {
        for cpu in if cpus.is_empty() {
            std::slice::from_ref(&found.cpu)
        } else {
            cpus
        } {
            for (selector, global) in SELECTORS.into_iter().zip([false, true]) {
                let flags = match found.flags.clone() {
                    flags if global == uses_global => flags,
                    flags => flags.with("global-isel", &u8::from(global).to_string()),
                };
                setups.push((
                    Setup {
                        compiler: compiler.clone(),
                        cpu: cpu.clone(),
                        flags,
                    },
                    selector,
                ));
            }
        }
    }
    let cell = |(setup, selector): (Setup, &'static str)| Cell {
        verdict: setup
            .retry(&reduced, settings)
            .ok()
            .map(|(_, record)| record.verdict),
        compiler: setup.compiler.name(),
        cpu: setup.cpu,
        selector,
    };
    setups.into_par_iter().map(cell).collect()
}

/// The lines of a Markdown table, which reads well in a terminal too.
pub fn lines(cells: &[Cell]) -> Vec<String> {
    let verdict = |cell: &Cell| {
        cell.verdict
            .map_or("-".to_owned(), |verdict| verdict.to_string())
    };
    let rows = cells.chunks(2).map(|pair| {
        [
            pair[0].compiler.clone(),
            pair[0].cpu.clone(),
            verdict(&pair[0]),
            verdict(&pair[1]),
        ]
    });
    let heading = ["Compiler", "Target", SELECTORS[0], SELECTORS[1]].map(str::to_owned);
    let mut rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    let widths = [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; 4]| {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(text, width)| format!("| {text:<width$} "));
        padded.collect::<String>() + "|"
    };
    rows.iter()
        .map(line)
        .filter(|_| !cells.is_empty())
        .collect()
}
