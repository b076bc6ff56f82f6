//! Compilers that misbehave, output that cannot be written, and signals.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::folder::{NEGZERO, Outcome};
use crate::{FROM_ZERO, Folder, example};

const CHECK: &str = "check a.ll --mcpu gfx900 --llc ./llc --format json";

/// Starts a grandchild that holds the named pipe `alive`, and tells if it lives to its end.
const GRANDCHILD: &str = r#"exec 3>"${0%/*}/alive"
    echo "$PWD" >&3
    (sleep 100; echo survived >&3) &"#;

/// A folder whose `llc` gives its version, and otherwise runs `body`.
fn with_llc(body: &str) -> Folder {
    let folder = example();
    let version = "[ \"$1\" = --version ] && echo LLVM version 22.0.0 amdgcn && exit";
    folder.script("llc", &format!("{version}\n{body}"));
    folder
}

/// Runs negzero with a compiler that has a grandchild, and does `meanwhile` once that runs.
/// Gives negzero's output, after asserting that no process and no folder is left.
fn leaves_nothing(body: &str, options: &str, meanwhile: impl FnOnce(&Child)) -> String {
    let folder = with_llc(&format!("{GRANDCHILD}\n{body}"));
    folder.tool("mkfifo", "alive");
    let mut command = folder.command(NEGZERO, &format!("{CHECK} {options}"));
    let negzero = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut alive = BufReader::new(File::open(folder.path("alive")).unwrap());
    let (mut workplace, mut rest) = (String::new(), String::new());
    alive.read_line(&mut workplace).unwrap();
    meanwhile(&negzero);
    // The pipe ends when every process that holds it has.
    alive.read_to_string(&mut rest).unwrap();
    let output = negzero.wait_with_output().unwrap();
    assert_eq!(rest, "");
    assert!(!std::fs::exists(workplace.trim()).unwrap(), "{workplace}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_compiler_that_hangs_floods_or_ends_leaves_nothing_behind() {
    for (body, options, said) in [
        ("wait", "--timeout 0.1", "llc timed out"),
        ("cat /dev/zero", "--timeout 99", "wrote more than 256 MiB"),
        ("cat /dev/zero >&2", "--timeout 99", "more than 256 MiB"),
        ("exec llc-22 \"$@\"", "--timeout 99", "\"proved\""),
    ] {
        let output = leaves_nothing(body, options, |_| {});
        assert!(output.contains(said), "{output}");
    }
}

#[test]
fn a_signal_to_negzero_ends_the_compiler_too() {
    for signal in [Signal::TERM, Signal::KILL] {
        let send = |negzero: &Child| kill_process(Pid::from_child(negzero), signal).unwrap();
        assert_eq!(leaves_nothing("wait", "--timeout 99", send), "");
    }
}

#[test]
fn killing_negzero_ends_a_solver_and_its_children() {
    let folder = example();
    folder.script("solver", &format!("{GRANDCHILD}\nwait"));
    folder.tool("mkfifo", "alive");
    let mut command = folder.command(NEGZERO, "check a.ll --mcpu gfx900 --solver ./solver");
    let mut negzero = command.spawn().unwrap();
    let mut alive = BufReader::new(File::open(folder.path("alive")).unwrap()).lines();
    assert!(alive.next().is_some());
    negzero.kill().unwrap();
    negzero.wait().unwrap();
    assert_eq!(alive.count(), 0);
}

#[test]
fn a_crash_is_the_error_of_its_own_function() {
    let body = r#"ir=$(cat)
        case $ir in *@g*) kill -s SEGV $$ ;; esac
        echo "$ir" | llc-22 "$@""#;
    let folder = with_llc(body);
    folder.write("a.ll", FROM_ZERO.replace("@f", "@g") + FROM_ZERO);
    let outcome = folder.negzero(CHECK).ends_with(1).says("SIGSEGV");
    assert_eq!(outcome.field("verdict"), ["error", "proved"]);
}

#[test]
fn a_compiler_that_cannot_serve_gets_a_message_with_the_fix() {
    let folder = example();
    folder.script("x86", "echo LLVM version 22.0.0 x86-64");
    folder.script("other", "echo gcc 12");
    folder.script("broken", "echo libLLVM.so is missing >&2; exit 127");
    // Like llc, this only warns, and compiles for another processor.
    folder.script("old", "exec llc-22 $(echo \"$@\" | sed s/gfx900/gfx1/)");
    for (options, fix) in [
        ("./absent", "install LLVM"),
        ("./x86", "AMDGPU in LLVM_TARGETS_TO_BUILD"),
        ("./other", "--llc takes the path of llc"),
        ("./broken", "libLLVM.so is missing"),
        ("./old", "use a newer LLVM"),
        ("llc-22 -- -no-such-flag", "argument '-no-such-flag'"),
        ("llc-22 -- -global-isel=maybe", "llc refuses its arguments"),
    ] {
        let outcome = folder.negzero(&format!("check a.ll --mcpu gfx900 --llc {options}"));
        outcome.ends_with(2).says(fix);
    }
    let mut command = folder.command(NEGZERO, "check a.ll --mcpu gfx900 --llc llc-22");
    let outcome = Outcome::of(command.env("TMPDIR", "absent"));
    outcome.ends_with(2).says("set TMPDIR");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = example();
    for arguments in [
        "check a.ll --mcpu gfx900 --out run",
        "report run --out report",
        "run a.ll --mcpu gfx900 --args 0x0",
        "triage a.ll --mcpu gfx900 --out bug",
        "fuzz --mcpu gfx900 --cases 1 --out cases",
        "compile a.ll --mcpu gfx900",
        "instructions --mcpu gfx900",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(folder.command(NEGZERO, arguments).stdout(writer));
        let stderr = outcome.ends_with(141).stderr;
        assert!(!stderr.contains("pipe"), "{arguments}: {stderr}");
    }
}

#[test]
fn an_unwritable_folder_is_named() {
    let folder = example();
    folder.negzero("check a.ll --mcpu gfx900 --out run");
    // Permissions would not stop root, but nobody can make a folder under a file.
    for command in [
        "check a.ll --mcpu gfx900 --out",
        "check a.ll --mcpu gfx900 --dump-smt",
        "check a.ll --mcpu gfx900 --accept --known",
        "triage a.ll --mcpu gfx900 --out",
        "fuzz --mcpu gfx900 --cases 1 --out",
        "report run --out",
    ] {
        let outcome = folder.negzero(&format!("{command} a.ll/out"));
        outcome
            .ends_with(2)
            .says("a.ll/out")
            .says("Not a directory");
    }
}
