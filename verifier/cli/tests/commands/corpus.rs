//! A campaign's corpus, from one run to the next.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Folder;

const FUZZ: &str = "fuzz --llc llc-22 --baseline llc-22 --mcpu gfx900";
const FLAGS: &str = "-- -global-isel=0 -O2";

fn statistics(folder: &Folder, out: &str, options: &str) -> Value {
    folder
        .negzero(&format!("{FUZZ} --out {out} {options} {FLAGS}"))
        .ends_with(0);
    let mut run: Value = serde_json::from_str(&folder.read(&format!("{out}/run.json"))).unwrap();
    run["campaign"]["statistics"].take()
}

fn corpus(folder: &Folder, out: &str) -> BTreeSet<String> {
    let files = folder.path(out).join("corpus").read_dir().unwrap();
    files
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn a_stored_corpus_steers_the_next_run_in_the_same_way_on_any_jobs_and_shards() {
    let folder = Folder::with("");
    let first = statistics(&folder, "first", "--cases 70");
    let stored = corpus(&folder, "first");
    assert_eq!(
        (&first["kept"], &first["offspring"]),
        (&stored.len().into(), &0.into())
    );

    let next = |out, options| {
        statistics(
            &folder,
            out,
            &format!("--cases 140 --seed 1 --corpus first {options}"),
        )
    };
    let whole = next("whole", "--jobs 1");
    assert!(whole["replayed"].as_u64() > Some(30) && whole["offspring"].as_u64() > Some(0));
    let shards = [
        next("a", "--jobs 2 --shard 0/2"),
        next("b", "--jobs 2 --shard 1/2"),
    ];
    for (opcode, count) in whole["opcodes"].as_object().unwrap() {
        let parts = shards
            .iter()
            .filter_map(|it| it["opcodes"][opcode].as_u64());
        assert_eq!(*count, parts.sum::<u64>(), "{opcode}");
    }
    assert_eq!(corpus(&folder, "first"), stored);

    // A run that has no time for the stored cases, or no use, hands them on.
    statistics(&folder, "short", "--cases 1 --corpus first");
    assert!(corpus(&folder, "short").is_superset(&stored));
    let other =
        "fuzz --llc llc-22 --baseline llc-22 --mcpu fiji --cases 7 --corpus first --out other";
    folder.negzero(other).ends_with(0);
    assert!(corpus(&folder, "other").is_superset(&stored));
}

#[test]
fn a_stored_case_finds_a_new_bug_and_a_damaged_one_is_named() {
    let folder = Folder::with("");
    std::fs::create_dir(folder.path("kept")).unwrap();
    let case = "; negzero case for gfx900 -global-isel=0 -O2
define float @case(float %a) {
  %b = fmul float %a, 1234.0
  ret float %b
}
";
    folder.write(
        "kept/a.ll",
        format!("\u{feff}{}", case.replace('\n', "\r\n")),
    );
    folder.write("kept/b.ll", &case[..60]);
    folder.planted_llc("llc", "s/0x449a4000/0x449a4001/");
    let fuzz = "fuzz --llc ./llc --baseline llc-22 --mcpu gfx900 --cases 14";
    folder
        .negzero(&format!("{fuzz} --out blind {FLAGS}"))
        .ends_with(0);
    let outcome = folder.negzero(&format!("{fuzz} --out run --corpus kept {FLAGS}"));
    outcome.ends_with(1).says("fmul float").says("b.ll");
    let again = |corpus| folder.negzero(&format!("{fuzz} --out run --corpus {corpus} {FLAGS}"));
    again("blind").ends_with(2).says("another --corpus");
    again("run").ends_with(2).says("is an input");
}
