//! The bodies of the cargo-fuzz targets, on the committed corpus.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use arbitrary::{Arbitrary, Unstructured};
use negzero_campaign::corpus::StoredCase;
use negzero_campaign::generate::{Case, Generator, Profile, Weights};
use negzero_campaign::harness::{self, Bytes};
use negzero_check::{Compiler, Fault, Flags, Input, Settings, Verdict};

fn corpus(target: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../corpus/fuzz")
        .join(target);
    let mut paths: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    assert!(!paths.is_empty());
    let read = |path: PathBuf| (path.clone(), std::fs::read(path).unwrap());
    paths.into_iter().map(read).collect()
}

fn cases() -> impl Iterator<Item = (PathBuf, Case)> {
    let case = |(path, bytes): (PathBuf, Vec<u8>)| {
        (
            path,
            Case::arbitrary_take_rest(Unstructured::new(&bytes)).unwrap(),
        )
    };
    corpus("lower").into_iter().map(case)
}

#[test]
fn the_corpus_passes_lower_and_prove() {
    for (path, case) in cases() {
        if let Err(failure) = harness::lower(&case, None).and(harness::prove(&case, None)) {
            panic!("{}\n{failure}", path.display());
        }
    }
}

#[test]
fn a_dropped_neg_fails_both_and_prints_as_a_file_that_check_fails_on() {
    let fault = Some(Fault::DropNeg);
    for target in [harness::lower, harness::prove] {
        let failure = cases()
            .find_map(|(_, case)| target(&case, fault).err())
            .unwrap()
            .to_string();
        let command: Vec<_> = failure.lines().next().unwrap().split(' ').collect();
        let [
            ";",
            "negzero",
            "check",
            file,
            "--mcpu",
            cpu,
            "--inject",
            "drop-neg",
            ref flags @ ..,
        ] = command[..]
        else {
            panic!("{failure}");
        };
        let flags = Flags::new(flags.get(1..).unwrap_or_default()).unwrap();
        let checks =
            Compiler::BuiltIn(fault).checks(&Input::new(file, &failure), Some(cpu), &flags);
        assert_eq!(
            checks.unwrap()[0].decide(&Settings::default()).verdict,
            Verdict::Miscompile
        );
    }
}

#[test]
fn the_opt_target_passes_a_right_opt_and_fails_a_wrong_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("opt");
    let script = "#!/bin/sh\nopt-22 \"$@\" | sed 's/= fsub /= fadd /; s/= fmul /= fadd /'\n";
    std::fs::write(&path, script).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let [right, wrong] = [Path::new("opt-22"), &path]
        .map(|opt| harness::Opt::new(opt, &Default::default()).unwrap());
    let fails_only_the_wrong = |byte: u8| {
        let failure = wrong.check(&[byte, byte]).err()?;
        right
            .check(&[byte, byte])
            .is_ok()
            .then(|| failure.to_string())
    };
    let failure = (0..50).find_map(fails_only_the_wrong).unwrap();
    assert!(
        failure.starts_with("; negzero refine failure.ll"),
        "{failure}"
    );
}

/// Each file is also cut short at many places, which the readers must survive.
#[test]
fn the_readers_keep_their_promises_on_their_corpora() {
    type Reader = fn(&str);
    let targets: [(&str, Reader); 4] = [
        ("read_ir", harness::read_ir),
        ("read_mir", harness::read_mir),
        ("read_assembly", harness::read_assembly),
        ("read_checks", harness::read_checks),
    ];
    for (name, target) in targets {
        for (_, bytes) in corpus(name) {
            for length in (0..=bytes.len()).rev().step_by(37) {
                target(&String::from_utf8_lossy(&bytes[..length]));
            }
        }
    }
}

/// The inputs that libFuzzer would make from nothing, each from the one before.
fn lineage(mutate: impl Fn(&mut [u8], usize, usize, u32) -> usize) -> impl Iterator<Item = String> {
    let (mut data, mut size) = (vec![0; 4096], 0);
    (0..).map(move |seed| {
        size = mutate(&mut data, size, 4096, seed);
        String::from_utf8(data[..size].to_vec()).unwrap()
    })
}

#[test]
fn mutated_inputs_are_valid_cases_that_pass_and_that_find_a_fault() {
    let (mut configurations, mut found) = (BTreeSet::new(), 0);
    for text in lineage(harness::mutate).take(300) {
        let case = StoredCase::parse(&text).unwrap();
        assert_eq!(case.to_string(), text);
        case.function.verify().expect(&text);
        configurations.insert(case.configuration);
        let input = Bytes(text.as_bytes());
        harness::lower_input(input, None).unwrap_or_else(|it| panic!("{it}"));
        found += u32::from(harness::lower_input(input, Some(Fault::DropNeg)).is_err());
    }
    assert!(found > 10 && configurations.len() > 10, "{found}");
    assert_eq!(harness::mutate(&mut [0; 20], 0, 20, 0), 0);
}

#[test]
fn mutated_inputs_for_llc_are_valid_ir_and_its_code_is_fed_back() {
    let llc = harness::Llc::new(Path::new("llc-22"), &Default::default()).unwrap();
    let inputs = lineage(|data, size, most, seed| llc.mutate(data, size, most, seed));
    let named = |(number, text): (usize, String)| {
        let mut function = StoredCase::parse(&text).expect(&text).function;
        function.name = format!("f{number}");
        function
    };
    let functions = Vec::from_iter(inputs.take(2000).enumerate().map(named));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, negzero_ir::print_module_for(&functions, Some(22))).unwrap();
    let verified = Command::new("opt-22")
        .arg("-disable-output")
        .arg(file.path())
        .output()
        .unwrap();
    assert!(
        verified.status.success(),
        "{}",
        String::from_utf8_lossy(&verified.stderr)
    );

    let features = |operand: &str, cpu: &str| {
        let text = format!(
            "; negzero case for {cpu}\ndefine float @f(float %a, float %b) {{\n%n = fneg float %a\n\
             %r = fmul float {operand}, %b\nret float %r\n}}"
        );
        let mut reached = BTreeSet::new();
        llc.check_with_feedback(text.as_bytes(), &mut |it| _ = reached.insert(it))
            .unwrap();
        reached
    };
    let plain = features("%a", "gfx900");
    assert!(!plain.is_empty() && plain == features("%a", "gfx906"));
    assert!(!features("%n", "gfx900").is_subset(&plain));
    assert!(features("%a", "gfx900 -load=any.so") == plain);
}

/// A change here means that stored inputs stand for other functions. New rows go at the end of
/// their table, and new choices only where `Dice::is_frozen` is false.
#[test]
fn raw_bytes_keep_their_meaning() {
    let digest =
        |texts: Vec<String>| blake3::hash(texts.concat().as_bytes()).to_hex()[..16].to_owned();
    let stored = cases().map(|it| it.1.function.to_string());
    let (profile, weights) = (Profile::llvm(22), Weights::default());
    let llc = Generator::new(profile, &weights)
        .with_processor(&negzero_isa::Target::new("gfx950").unwrap());
    let drawn = [
        ("", &llc),
        ("wave", &llc),
        ("mode", &llc),
        ("chip", &llc),
        ("", &Generator::for_opt(profile, &weights)),
    ]
    .map(|(mark, generator)| {
        let draw =
            |number| generator.draw(&mut Unstructured::new(format!("{mark}{number}").as_bytes()));
        String::from_iter((0..200).map(|number| draw(number).function.to_string()))
    });
    assert_eq!(
        [digest(stored.collect()), digest(drawn.into())],
        ["247b7ce5cd3d99d7", "06de41fc4cb29cdc"]
    );
}

#[test]
fn only_the_compiler_keeps_its_coverage() {
    let wrapper = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/rustc-wrapper.sh");
    let flags = [
        "-Cpasses=sancov-module",
        "a b",
        "-Cllvm-args=-sanitizer-coverage-trace-compares",
    ];
    let passed = |package: &str| {
        let mut command = Command::new(&wrapper);
        let output = command
            .env("CARGO_PKG_NAME", package)
            .args(["printf", "%s\n"])
            .args(flags)
            .output();
        Vec::from_iter(
            String::from_utf8(output.unwrap().stdout)
                .unwrap()
                .lines()
                .map(str::to_owned),
        )
    };
    assert_eq!(passed("negzero-llvm"), flags);
    assert_eq!(passed("negzero-ir"), flags[..2]);
    assert_eq!(passed("negzero-backend"), flags[..2]);
    assert_eq!(passed("negzero-prove"), ["a b"]);
}
