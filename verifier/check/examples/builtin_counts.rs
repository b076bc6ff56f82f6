//! Compares the built-in compiler's ALU instruction counts with those of `llc-22`, over the
//! functions for which `llc`'s code is proved or bounded. The arguments are `.ll` files.

use std::error::Error;

use negzero_check::{
    Check, Compiler, Flags, Input, Lowering, Prover, Settings, Toolchain, decide_all,
};

const TARGETS: [(&str, &str); 11] = [
    ("tahiti", ""),
    ("hawaii", ""),
    ("fiji", ""),
    ("gfx900", ""),
    ("gfx906", ""),
    ("gfx90a", ""),
    ("gfx950", ""),
    ("gfx1030", ""),
    ("gfx1100", "+real-true16"),
    ("gfx1100", "-real-true16"),
    ("gfx1200", ""),
];

/// The scalar instructions that compute nothing.
const NOT_ALU: [&str; 10] = [
    "s_wait",
    "s_nop",
    "s_delay_alu",
    "s_clause",
    "s_load",
    "s_setpc",
    "s_endpgm",
    "s_sendmsg",
    "s_branch",
    "s_cbranch",
];

/// A dual-issue pair counts as two. A function with none counts as one, so that ratios exist.
fn alu_count(check: &Check) -> Option<usize> {
    let Lowering::Code { program, .. } = &check.sides()?.lowering else {
        return None;
    };
    let is_alu = |name: &str| {
        name.starts_with("v_")
            || name.starts_with("s_") && !NOT_ALU.iter().any(|other| name.starts_with(other))
    };
    Some(
        program
            .instructions()
            .filter(|instruction| is_alu(&instruction.mnemonic))
            .count()
            .max(1),
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let read = |path: String| Ok(Input::new(&path, std::fs::read_to_string(&path)?));
    let inputs = std::env::args()
        .skip(1)
        .map(read)
        .collect::<std::io::Result<Vec<_>>>()?;
    let mut settings = Settings::default();
    settings.prover = Prover::Quick;
    let llc = Compiler::Llc(Toolchain::open("llc-22")?);
    println!("| Target | Functions | Built-in | llc-22 | Geometric mean of the ratios |");
    println!("|---|--:|--:|--:|--:|");
    for (cpu, attributes) in TARGETS {
        let flags = Flags::new(&[format!("-mattr={attributes}")])?;
        let mut pairs: Vec<(usize, usize)> = Vec::new();
        for input in &inputs {
            let mut ours = Compiler::BuiltIn(None)
                .checks(input, Some(cpu), &flags)?
                .into_iter();
            let theirs = llc.checks(input, Some(cpu), &flags)?;
            decide_all::<Box<dyn Error>>(&theirs, &settings, |check, record| {
                let own = ours.find(|own| own.origin.function == check.origin.function);
                let counts = own.as_ref().and_then(alu_count).zip(alu_count(check));
                pairs.extend(counts.filter(|_| record.verdict.is_right()));
                Ok(())
            })?;
        }
        let logarithms = pairs
            .iter()
            .map(|&(ours, theirs)| (ours as f64 / theirs as f64).ln());
        let mean = (logarithms.sum::<f64>() / pairs.len() as f64).exp();
        let (ours, theirs) = pairs
            .iter()
            .fold((0, 0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
        let name = format!("{cpu} {attributes}");
        println!(
            "| {} | {} | {ours} | {theirs} | {mean:.2} |",
            name.trim(),
            pairs.len()
        );
    }
    Ok(())
}
