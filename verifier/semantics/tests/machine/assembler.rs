//! Each mnemonic is modelled for exactly the processors for which LLVM's assembler knows it.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use negzero_isa::{Feature, Target};
use negzero_semantics::machine::listing;

/// One processor of each group that the table tells apart.
const PROCESSORS: [&str; 15] = [
    "gfx600", "gfx701", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942",
    "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1200",
];

fn modelled(cpu: &str) -> BTreeSet<&'static str> {
    let instructions = listing(&Target::new(cpu).unwrap());
    instructions.iter().map(|found| found.mnemonic).collect()
}

/// Given no operands, the assembler complains of them only if it has the instruction.
fn assembled(cpu: &str, mnemonics: &[&'static str]) -> BTreeSet<&'static str> {
    let mut source = tempfile::NamedTempFile::new().unwrap();
    for mnemonic in mnemonics {
        // These can only come second in a pair, which takes whole operands to assemble.
        if ["v_dual_and_b32", "v_dual_lshlrev_b32", "v_dual_add_nc_u32"].contains(mnemonic) {
            writeln!(source, "v_dual_mov_b32 v0, v0 :: {mnemonic} v1, v1, v1").unwrap();
        } else {
            writeln!(source, "{mnemonic}").unwrap();
        }
    }
    let has_halves = Target::new(cpu).unwrap().has(Feature::True16);
    let output = Command::new("llvm-mc-22")
        .args(["-triple=amdgcn", &format!("-mcpu={cpu}")])
        .args(has_halves.then_some("-mattr=+real-true16"))
        .stdin(source.reopen().unwrap())
        .output()
        .expect("llvm-mc-22 is installed");
    let mut known: BTreeSet<_> = mnemonics.iter().copied().collect();
    for message in String::from_utf8_lossy(&output.stderr).lines() {
        if message.contains("not supported on this GPU") || message.contains("invalid instruction")
        {
            let line: usize = message.split(':').nth(1).unwrap().parse().unwrap();
            known.remove(mnemonics[line - 1]);
        }
    }
    // From gfx11 this name means another instruction, which reads other lanes.
    known.retain(|&mnemonic| !has_halves || mnemonic != "v_interp_p2_f32");
    known
}

#[test]
fn mnemonics_exist_where_the_assembler_has_them() {
    let all: BTreeSet<_> = PROCESSORS.into_iter().flat_map(modelled).collect();
    let all: Vec<_> = all.into_iter().collect();
    let mut wrong = Vec::new();
    for cpu in PROCESSORS {
        let (ours, theirs) = (modelled(cpu), assembled(cpu, &all));
        for &mnemonic in ours.symmetric_difference(&theirs) {
            let side = if ours.contains(mnemonic) {
                "only ours"
            } else {
                "missing"
            };
            wrong.push(format!("{mnemonic} {side} on {cpu}"));
        }
    }
    wrong.sort();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
