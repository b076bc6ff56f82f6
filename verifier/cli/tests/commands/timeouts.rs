//! Work and time may run out at any point of a check.

use crate::Folder;

/// A loop that lanes leave in two places, which makes much of lane masks.
const TWO_EXITS: &str = "define float @f(ptr addrspace(1) %p, i32 %n, float %x) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %tail ]
  %at = getelementptr float, ptr addrspace(1) %p, i32 %i
  %v = load float, ptr addrspace(1) %at
  %less = fcmp olt float %v, %x
  br i1 %less, label %exit, label %tail
tail:
  store float %x, ptr addrspace(1) %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %head, label %exit
exit:
  %r = phi float [ %v, %head ], [ %x, %tail ]
  ret float %r
}
";

#[test]
fn a_timeout_at_any_point_gives_no_verdict() {
    let folder = Folder::with(TWO_EXITS);
    folder.write(
        "a.s",
        folder.tool("llc-22", "-mtriple=amdgcn -mcpu=gfx900 a.ll -o -"),
    );
    for step in 0..14 {
        let seconds = 0.0001 * 1.7f64.powi(step);
        let check = format!("check a.ll --mcpu gfx900 --asm a.s --format json --timeout {seconds}");
        let verdict = folder.negzero(&check).field("verdict").remove(0);
        assert!(
            ["tested", "unsupported"].contains(&verdict.as_str()),
            "{verdict} after {seconds} s"
        );
    }
}

#[test]
fn an_endless_loop_is_given_up_for_its_work_and_not_for_its_time() {
    let folder = Folder::with(
        "define void @f(ptr addrspace(3) %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr addrspace(3) %p
  %at = getelementptr i32, ptr addrspace(3) %p, i32 %v
  store i32 %i, ptr addrspace(3) %at
  %next = add i32 %i, 1
  br label %loop
}",
    );
    let outcome = folder.negzero("check a.ll --mcpu gfx900 --llc llc-22");
    outcome.ends_with(3).says("without a longer --timeout");
}

#[test]
fn triage_gives_up_at_any_point_without_a_finding() {
    let folder = Folder::with(TWO_EXITS);
    for seconds in [0.0001, 0.003] {
        let outcome = folder.negzero(&format!(
            "triage a.ll --mcpu gfx900 --llc llc-22 --out bug --timeout {seconds}"
        ));
        outcome.says("timeout");
        assert!(
            folder
                .read("bug/report.md")
                .starts_with("# Nothing to reduce")
        );
    }
}
