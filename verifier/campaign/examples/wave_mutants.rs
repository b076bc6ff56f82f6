//! The mutation test for waves at full size: `wave_mutants COUNT`

#[path = "../tests/wave_mutation/mutate.rs"]
mod mutate;

use std::error::Error;

/// How many generated functions are compiled in each configuration.
const CASES: u64 = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let count = std::env::args().nth(1).ok_or("usage: wave_mutants COUNT")?;
    let tally = mutate::wave_mutants(CASES, count.parse()?);
    (tally.missed.iter().chain(&tally.faults)).for_each(|mutant| println!("{mutant}"));
    println!(
        "{:?}; runs of waves show {} of the miscompiles, {} of the tested and {} of the proved to be wrong",
        tally.counts,
        tally.shown_by_waves,
        tally.missed.len(),
        tally.faults.len()
    );
    match tally.faults.is_empty() {
        true => Ok(()),
        false => Err("some verdicts are wrong".into()),
    }
}
