//! Disputed facts: the verdict under each candidate, and `--assume`.

use crate::Folder;

#[test]
fn a_fact_is_tried_each_way_and_can_be_assumed() {
    let folder = Folder::with(
        "define half @f(float %a, float %b, float %c) {\n  %p = call float @llvm.fma.f32(float %a, float %b, float %c)\n  %y = fptrunc float %p to half\n  ret half %y\n}\n",
    );
    folder.write(
        "mix.s",
        "f:\nv_fma_mixlo_f16 v0, v0, v1, v2\ns_setpc_b64 s[30:31]\n",
    );
    let check = |flags: &str| {
        folder.negzero(&format!(
            "check a.ll --asm mix.s --mcpu gfx1100 --timeout 60 {flags}"
        ))
    };
    check("--format json").ends_with(0).says(r#""verdict":"tested""#).says(
        r#"[{"assume":["mix-rounds-once=no"],"verdict":"proved"},{"assume":["mix-rounds-once=yes"],"verdict":"miscompile"}]"#,
    );
    check("--assume mix-rounds-once=no --format json")
        .ends_with(0)
        .says(r#""verdict":"proved""#)
        .says("--assume mix-rounds-once=no settles");
    check("--assume mix-rounds-once=yes").ends_with(1);
    check("--assume mix-rounds-once=maybe").ends_with(2);
    check("--assume nothing=yes").ends_with(2);
    folder.negzero("facts").ends_with(0).says("mix-rounds-once");
}
