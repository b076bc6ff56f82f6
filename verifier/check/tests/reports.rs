//! Each reproducer in `reports/llvm-tests` still shows its bug, with its witness.

use std::path::Path;

use negzero_check::{Compiler, Flags, Input, Settings, Toolchain, Verdict, Witness};
use negzero_prove::{Allowed, replay};

#[test]
fn every_reported_witness_replays() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../reports/llvm-tests");
    let mut replayed = 0;
    for entry in std::fs::read_dir(folder).unwrap() {
        let input = Input::read(&entry.unwrap().path(), None).unwrap();
        let header = |key| input.text.lines().find_map(|line| line.strip_prefix(key));
        let Some((llc, cpu)) = header("; WRONG: ").and_then(|line| line.split_once(' ')) else {
            continue;
        };
        let Ok(toolchain) = Toolchain::open(llc) else {
            eprintln!("skipped {}: there is no {llc}", input.name);
            continue;
        };
        let checks = Compiler::Llc(toolchain)
            .checks(&input, Some(cpu), &Flags::default())
            .unwrap();
        let settings = Settings::default();
        assert_eq!(
            checks[0].decide(&settings).verdict,
            Verdict::Miscompile,
            "{}",
            input.name
        );

        let stated: serde_json::Value =
            serde_json::from_str(header("; WITNESS: ").unwrap()).unwrap();
        let witness: Witness = serde_json::from_value(stated.clone()).unwrap();
        let both = replay(&checks[0].sides().unwrap().subject(), &witness, &settings).unwrap();
        assert_eq!(both.allowed, Allowed::No, "{}", input.name);
        assert_eq!(
            both.expected.to_string(),
            stated["expected"],
            "{}",
            input.name
        );
        assert_eq!(both.actual.to_string(), stated["actual"], "{}", input.name);
        replayed += 1;
    }
    assert!(replayed >= 12, "only {replayed} reproducers ran");
}
