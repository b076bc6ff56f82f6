//! `diff`, on functions and on launches.

use crate::Folder;
use crate::launches::{Build, NEGATED};

#[test]
fn two_listings_are_the_same_only_in_every_bit() {
    let folder = Folder::with(
        "define float @f(float %a, float %b, float %c) {\n  %y = call float @llvm.fmuladd.f32(float %a, float %b, float %c)\n  ret float %y\n}\n",
    );
    let listing =
        |name, code: &str| folder.write(name, format!("f:\n{code}\ns_setpc_b64 s[30:31]\n"));
    listing("old.s", "v_fma_f32 v0, v0, v1, v2");
    // The IR allows each of these.
    for (code, flag, status) in [
        ("v_mov_b32_e32 v3, v1\nv_fma_f32 v0, v0, v3, v2", "", 0),
        (
            "v_mul_f32_e32 v0, v0, v1\nv_add_f32_e32 v0, v0, v2",
            "--ignore-nan-bits",
            1,
        ),
        ("v_fma_f32 v0, -v0, -v1, v2", "", 1),
        ("v_fma_f32 v0, -v0, -v1, v2", "--ignore-nan-bits", 0),
    ] {
        listing("new.s", code);
        folder
            .negzero(&format!("diff old.s new.s --ir a.ll --mcpu gfx900 {flag}"))
            .ends_with(status);
    }
}

#[test]
fn two_compilers_or_two_flags_are_compared() {
    let folder = Folder::with(
        "define float @f(float %a, float %b) {\n  %p = fmul float %a, %b\n  %y = fadd float %p, 3.0\n  ret float %y\n}\n",
    );
    folder.planted_llc("other", "s/0x40400000/0x40400001/");
    for (second, status) in [
        ("--llc llc-22", 0),
        ("--llc ./other", 1),
        ("--second-flag=-fp-contract=fast", 1),
    ] {
        folder
            .negzero(&format!(
                "diff --ir a.ll --mcpu gfx942 --llc llc-22 {second}"
            ))
            .ends_with(status);
    }
}

#[test]
fn a_launch_names_the_first_element_that_changed() {
    let build = Build::usual();
    build.launch("scale", |_| ()).break_code("scale", NEGATED);
    let diff = |second| build.negzero(&format!("diff a.s {second} --ir a.ll --launch launch.json"));
    diff("wrong.s").ends_with(1).says("y[0]");
    build.launch("tree", |_| ());
    diff("wrong.s").ends_with(0);
}
