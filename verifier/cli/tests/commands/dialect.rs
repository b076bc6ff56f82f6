//! What is written for LLVM's main branch, and how its input is read.

use crate::Folder;

const FLUSHES: &str = r#"define float @f(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %y = call float @llvm.canonicalize.f32(float %x)
  ret float %y
}"#;

#[test]
fn main_reads_only_the_new_denormal_attribute() {
    let folder = Folder::with(FLUSHES);
    let keeps = "f:\nv_cmp_u_f32_e32 vcc, v0, v0\nv_or_b32_e32 v1, 0x400000, v0\nv_cndmask_b32_e32 v0, v0, v1, vcc\ns_setpc_b64 s[30:31]\n";
    folder.write("a.s", keeps);
    let check = "check a.ll --mcpu gfx900 --asm a.s --verbose --strict --llvm";
    folder.negzero(&format!("{check} 22")).ends_with(1);
    folder
        .negzero(&format!("{check} 23"))
        .ends_with(0)
        .says("ignores \"denormal-fp-math\"");
    let old = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;
    folder.write("a.ll", FLUSHES.replace(old, "denormal_fpenv(preservesign)"));
    folder.negzero(&format!("{check} 23")).ends_with(1);
}

#[test]
fn generated_cases_reach_main_in_its_own_dialect() {
    let folder = Folder::with("");
    folder.script(
        "llc",
        r#"[ "$1" = --version ] && { echo "LLVM version 24.0.0git amdgcn"; exit; }
log=$(dirname "$0")/log
echo "$@" >> "$log"
tee -a "$log" | sed -E 's/denormal_fpenv\([^)]*\)//' | llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a"#,
    );
    folder.write("weights.json", r#"{"attributes.flush-all": 5000}"#);
    folder.negzero("fuzz --llc ./llc --mcpu gfx90a --cases 3 --weights weights.json --out run -- -global-isel=0");
    let log = folder.read("log");
    assert!(
        log.contains("denormal_fpenv(preservesign|preservesign"),
        "{log}"
    );
    assert!(log.contains("-mtriple=amdgpu9.0a-amd-amdhsa"), "{log}");
    assert!(
        !log.contains("denormal-fp-math") && !log.contains("amdgcn-amd"),
        "{log}"
    );
}

#[test]
fn a_shader_of_main_returns_a_pair_of_bfloats_in_a_vgpr() {
    let folder = Folder::with(
        "define amdgpu_ps <2 x bfloat> @f(<2 x bfloat> %a) {\n%b = fneg <2 x bfloat> %a\nret <2 x bfloat> %b\n}",
    );
    for (code, llvm, status) in [
        ("v_xor_b32_e32 v0, 0x80008000, v0", 24, 0),
        (
            "v_readfirstlane_b32 s0, v0\ns_xor_b32 s0, s0, 0x80008000",
            24,
            1,
        ),
        ("v_xor_b32_e32 v0, 0x80008000, v0", 22, 1),
        (
            "v_readfirstlane_b32 s0, v0\ns_xor_b32 s0, s0, 0x80008000",
            22,
            0,
        ),
    ] {
        folder.write(
            "a.s",
            format!("f:\n{code}\n; return to shader part epilog\n"),
        );
        let check = format!(
            "check a.ll --mcpu gfx900 --asm a.s --strict --llvm {llvm} -- -mtriple=amdgcn-amd-amdpal"
        );
        folder.negzero(&check).ends_with(status);
    }
}
