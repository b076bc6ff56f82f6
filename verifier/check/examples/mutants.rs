//! The mutation test at full size: `mutants COUNT TEST.ll...`

#[path = "../tests/mutation/mutate.rs"]
mod mutate;

use std::error::Error;
use std::path::Path;

use negzero_check::{Input, LitTest};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let count = arguments
        .next()
        .ok_or("usage: mutants COUNT TEST.ll...")?
        .parse()?;
    let mut checks = Vec::new();
    for path in arguments {
        checks.extend(LitTest::recorded(&Input::read(Path::new(&path), None)?, None)?.checks);
    }
    let tally = mutate::mutants_of(&checks, count);
    tally.faults.iter().for_each(|fault| println!("{fault}"));
    println!("{:?}, {} contradicted", tally.counts, tally.faults.len());
    if tally.faults.is_empty() {
        Ok(())
    } else {
        Err("some verdicts are wrong".into())
    }
}
