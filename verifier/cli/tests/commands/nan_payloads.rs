//! `--nan-payloads`.

use crate::Folder;

/// The exit statuses without the switch and with it, for code that computes `%r` from `%x` and `%y`.
fn statuses(ty: &str, operation: &str, code: &str) -> [i32; 2] {
    let folder = Folder::with(&format!(
        "define {ty} @f(float %x, float %y) {{\n%r = {operation}\nret {ty} %r\n}}"
    ));
    folder.write(
        "a.s",
        format!("f:\n{}\ns_setpc_b64 s[30:31]\n", code.replace("; ", "\n")),
    );
    let check = "check a.ll --mcpu gfx900 --asm a.s --strict";
    ["", "--nan-payloads"].map(|switch| folder.negzero(&format!("{check} {switch}")).status)
}

/// `code`, and then any NaN that it gives is replaced by these bits.
fn with_nan(code: &str, bits: &str) -> String {
    format!(
        "{code}; v_mov_b32_e32 v2, {bits}; v_cmp_o_f32_e32 vcc, v0, v0; v_cndmask_b32_e32 v0, v2, v0, vcc"
    )
}

#[test]
fn arithmetic_gives_the_preferred_nan_or_an_operands() {
    let (sum, add) = ("fadd float %x, %y", "v_add_f32_e32 v0, v0, v1");
    assert_eq!(statuses("float", sum, add), [0, 0]);
    assert_eq!(statuses("float", sum, "v_add_f32_e32 v0, v1, v0"), [0, 0]);
    assert_eq!(statuses("float", sum, &with_nan(add, "0xffc00000")), [0, 0]);
    assert_eq!(statuses("float", sum, &with_nan(add, "0x7fc00001")), [0, 1]);
}

#[test]
fn canonicalize_keeps_the_payload() {
    let (call, max) = (
        "call float @llvm.canonicalize.f32(float %x)",
        "v_max_f32_e32 v0, v0, v0",
    );
    assert_eq!(statuses("float", call, max), [0, 0]);
    assert_eq!(
        statuses("float", call, &with_nan(max, "0x7fc00000")),
        [0, 1]
    );
}

#[test]
fn a_conversion_keeps_the_high_bits_of_the_payload() {
    let (narrow, convert) = ("fptrunc float %x to half", "v_cvt_f16_f32_e32 v0, v0");
    assert_eq!(statuses("half", narrow, convert), [0, 0]);
    let other_payload = format!("{}; {convert}", with_nan("s_nop 0", "0x7fe00000"));
    assert_eq!(statuses("half", narrow, &other_payload), [0, 1]);
    assert_eq!(
        statuses(
            "double",
            "fpext float %x to double",
            "v_cvt_f64_f32_e32 v[0:1], v0"
        ),
        [0, 0]
    );
}
