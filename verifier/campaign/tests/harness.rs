//! The bodies of the cargo-fuzz targets, on the committed corpus.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use arbitrary::{Arbitrary, Unstructured};
use negzero_campaign::generate::Case;
use negzero_campaign::harness;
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
