//! Input past the limits of the manual is refused, within a gigabyte of address space.

use crate::folder::{NEGZERO, Outcome};
use crate::{FROM_ZERO, Folder, lit_test};

const CHECK: &str = "check a.ll --mcpu gfx900";
const RUN: &str = "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\n";

fn capped(text: &str, arguments: &str) -> Outcome {
    let folder = Folder::with(text);
    folder.write("f.ll", FROM_ZERO);
    let line = format!("-c 'ulimit -v 1000000; exec \"$0\" {arguments} --jobs 64' '{NEGZERO}'");
    folder.run("sh", &line)
}

fn numbered(count: usize, text: &str) -> String {
    let copy = |number: usize| text.replace('N', &number.to_string());
    (0..count).map(copy).collect()
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let functions = numbered(600, "define void @fN() { ret void }\n");
    let growing = RUN.replace(
        "llc",
        &format!(
            "sed -e s/f/{0}/g -e s/f/{0}/g -e s/f/{0}/g %s | llc",
            "f".repeat(300)
        ),
    );
    for (text, arguments, cause) in [
        (String::new(), "check /dev/zero", "larger than 64 MiB"),
        ("\n".repeat(2_000_001), CHECK, "more than 2000000 lines"),
        ("[".repeat(9_000_000), CHECK, "more than 8000000 tokens"),
        (RUN.repeat(500) + &functions, "lit a.ll", "250000 checks"),
        (RUN.repeat(3000), "lit a.ll", "more than 256 MiB"),
        (growing + FROM_ZERO, "lit a.ll", "makes it too large"),
    ] {
        capped(&text, arguments).ends_with(2).says(cause);
    }
}

#[test]
fn a_function_past_a_limit_costs_only_itself() {
    let deep = format!("{}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    let wide = numbered(98, "%vN = fneg <1024 x float> poison\n");
    for (params, body, cause) in [
        (deep, String::new(), "nesting deeper than 64"),
        ("<1025 x i8>".into(), String::new(), "than 1024 elements"),
        ("i4097".into(), String::new(), "the type i4097"),
        (["<1024 x i8>"; 9].join(","), String::new(), "8192 scalars"),
        (String::new(), wide, "100000 scalar operations"),
        (
            String::new(),
            numbered(16_384, "br label %bN\nbN:\n"),
            "16384 blocks",
        ),
    ] {
        let text = format!("define void @g({params}) {{\n{body}ret void\n}}\n{FROM_ZERO}");
        let outcome = capped(&text, CHECK).ends_with(0);
        outcome.says(cause).says("1 proved, 1 unsupported");
    }
}

#[test]
fn long_lines_and_endless_code_come_to_an_end() {
    let code = "check f.ll --mcpu gfx900 --strict --asm a.ll";
    let endless = "f:\n.L0: v_add_f32 v0, v0, v0\ns_branch .L0\n";
    let continued = "; RUN: llc \\\n".repeat(100_000);
    for (text, arguments, cause) in [
        (
            format!("f:\n{}", "x".repeat(5000)),
            code,
            "longer than 4096",
        ),
        (endless.to_owned(), code, "1 tested"),
        (continued, "lit a.ll --verbose", "longer than 4096"),
        (lit_test(&"{{".repeat(200_000)), "lit a.ll", "unknown text"),
        (
            lit_test(&"[[a:".repeat(200_000)),
            "lit a.ll",
            "unknown text",
        ),
    ] {
        capped(&text, arguments).ends_with(3).says(cause);
    }
}
