//! Each reproducer in `reports` still shows its bug.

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

#[test]
fn every_fuzzing_reproducer_fails_as_its_header_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let compiler = Compiler::Llc(Toolchain::open("llc-22").unwrap());
    let mut failed = 0;
    for entry in std::fs::read_dir(root.join("reports/llc-22")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension() != Some("ll".as_ref()) {
            continue;
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        let input = Input::read(&path, None).unwrap();
        let mut header = input.text.lines();

        let start = format!("; negzero check reports/llc-22/{name} --mcpu ");
        let options = header.next().and_then(|line| line.strip_prefix(&start));
        let words: Vec<&str> = options.unwrap_or_default().split_whitespace().collect();
        let (cpu, flags) = match words.as_slice() {
            [cpu, "--llc", "llc-22"] => (*cpu, Flags::default()),
            [cpu, "--llc", "llc-22", "--", flags @ ..] => (*cpu, Flags::new(flags).unwrap()),
            _ => panic!("{name} does not start with its command"),
        };
        let stated = match header.next().and_then(|line| line.split(' ').nth(1)) {
            Some("miscompile") => Verdict::Miscompile,
            Some("error") => Verdict::Error,
            _ => panic!("{name} does not state its verdict"),
        };

        let checks = compiler.checks(&input, Some(cpu), &flags).unwrap();
        let record = checks[0].decide(&Settings::default());
        assert_eq!(record.verdict, stated, "{name}: {:?}", record.reason);
        failed += 1;
    }
    assert!(failed >= 112, "only {failed} reproducers ran");
}
