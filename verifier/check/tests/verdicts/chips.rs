//! Narrow formats, dot and matrix products, texels, strict FP and division, on what llc-22 makes
//! of them: right as it is, and wrong after one small edit.

use std::process::Command;

use negzero_check::{Prover, Record, Verdict};

use crate::{Bounded, Miscompile, Proved, Tested, decide_texts, expect_on};

/// A function `@f`, and its code.
struct Compiled {
    module: String,
    cpu: &'static str,
    listing: String,
}

fn compiled(cpu: &'static str, signature: &str, ir: &str) -> Compiled {
    let module = format!("define {signature} {{\n{}\n}}\n", ir.replace(";;", "\n"));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &module).unwrap();
    let output = Command::new("llc-22")
        .args(["-mtriple=amdgcn", &format!("-mcpu={cpu}"), "-o", "-"])
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let listing = String::from_utf8(output.stdout).unwrap();
    Compiled {
        module,
        cpu,
        listing,
    }
}

impl Compiled {
    #[track_caller]
    fn decided(&self, listing: &str, verdict: Verdict) -> Record {
        let record = decide_texts(&self.module, self.cpu, listing, Some(22), Prover::Auto);
        assert_eq!(record.verdict, verdict, "{listing}\n{:?}", record.reason);
        record
    }

    #[track_caller]
    fn is(self, verdict: Verdict) -> Self {
        self.decided(&self.listing, verdict);
        self
    }

    #[track_caller]
    fn edited(&self, old: &str, new: &str, verdict: Verdict) -> Record {
        assert!(self.listing.contains(old), "no `{old}` in {}", self.listing);
        self.decided(&self.listing.replacen(old, new, 1), verdict)
    }
}

#[test]
fn an_inline_bfloat_needs_its_op_sel() {
    let sum = |verdict, modifier: &str| {
        let code = format!("v_pk_add_bf16 v0, v0, 1.0 {modifier};; s_set_pc_i64 s[30:31]");
        let listing = format!("f:\n{}\n", code.replace(";;", "\n"));
        let module = "define bfloat @f(bfloat %a) {\n%r = fadd bfloat %a, 1.0\nret bfloat %r\n}\n";
        assert_eq!(
            decide_texts(module, "gfx1250", &listing, Some(22), Prover::Auto).verdict,
            verdict
        );
    };
    sum(Proved, "op_sel:[0,1]");
    sum(Miscompile, "");
}

#[test]
fn a_narrow_conversion_keeps_the_rest_and_picks_its_byte() {
    let pack = "%r = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 %old, i1 true);; ret i32 %r";
    let pack = compiled("gfx942", "i32 @f(float %a, float %b, i32 %old)", pack).is(Proved);
    pack.edited(" op_sel:[0,0,1]", "", Miscompile);
    pack.edited("v0, v1 op_sel", "v1, v0 op_sel", Miscompile);
    pack.edited("v_cvt_pk_fp8", "v_cvt_pk_bf8", Miscompile);
    let widen = "%r = call float @llvm.amdgcn.cvt.f32.bf8(i32 %a, i32 1);; ret float %r";
    compiled("gfx1200", "float @f(i32 %a)", widen)
        .is(Proved)
        .edited("byte_sel:1", "byte_sel:2", Miscompile);
    let scale =
        "%r = call float @llvm.amdgcn.cvt.scalef32.f32.fp8(i32 %a, float %s, i32 2);; ret float %r";
    compiled("gfx950", "float @f(i32 %a, float %s)", scale)
        .is(Proved)
        .edited("op_sel:[0,1,0]", "op_sel:[1,0,0]", Miscompile);
}

#[test]
fn fp16_ovfl_must_be_set_before_the_conversion() {
    let ir = "call void @llvm.amdgcn.s.setreg(i32 1473, i32 1);; \
        %r = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %a, i32 %old, i1 false);; ret i32 %r";
    let [set, convert] = [
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1",
        "v_cvt_pk_fp8_f32 v1, v0, v0",
    ];
    for (verdict, first, second) in [(Proved, set, convert), (Miscompile, convert, set)] {
        let code = format!("{first};; s_nop 1;; {second};; s_nop 1;; v_mov_b32 v0, v1");
        expect_on("gfx950", verdict, "i32 @f(float %a, i32 %old)", ir, &code);
    }
}

#[test]
fn a_generic_narrowing_saturates_only_if_asked() {
    for (saturates, verdict) in [(false, Proved), (true, Miscompile)] {
        let ir = format!(
            "%r = call i8 @llvm.convert.to.arbitrary.fp.i8.f32(float %a, metadata !\"Float8E4M3FN\", \
            metadata !\"round.tonearest\", i1 {saturates});; ret i8 %r"
        );
        expect_on(
            "gfx1200",
            verdict,
            "i8 @f(float nofpclass(nan) %a)",
            &ir,
            "v_cvt_pk_fp8_f32 v0, v0, v0",
        );
    }
}

#[test]
fn a_dot_product_is_proved_where_its_rounding_is_unmeasured() {
    let signature = "float @f(<2 x half> %a, <2 x half> %b, float %c)";
    let ir = "%n = fneg <2 x half> %a;; %r = call float @llvm.amdgcn.fdot2(<2 x half> %n, <2 x half> %b, float %c, i1 false);; ret float %r";
    for cpu in ["gfx906", "gfx1100", "gfx1200"] {
        let dot = |modifiers| format!("v_dot2_f32_f16 v0, v0, v1, v2 {modifiers}");
        expect_on(
            cpu,
            Proved,
            signature,
            ir,
            &dot("neg_lo:[1,0,0] neg_hi:[1,0,0]"),
        );
        expect_on(cpu, Miscompile, signature, ir, &dot("neg_lo:[1,0,0]"));
    }
    // `neg_hi` on the addend is abs, but that has been measured only from gfx11.
    let ir = ir
        .replace("fneg <2 x half> %a", "fneg float %c")
        .replace("half> %n", "half> %a")
        .replace("%c, i1", "%n, i1");
    for (cpu, verdict) in [("gfx906", Tested), ("gfx1100", Miscompile)] {
        expect_on(
            cpu,
            verdict,
            signature,
            &ir,
            "v_dot2_f32_f16 v0, v0, v1, v2 neg_lo:[0,0,1] neg_hi:[0,0,1]",
        );
    }
}

#[test]
fn a_matrix_product_needs_its_operands_in_order_and_its_wait_states() {
    let signature =
        "amdgpu_kernel void @f(ptr addrspace(1) %p) \"amdgpu-flat-work-group-size\"=\"64,64\"";
    let ir = |product: &str, [factor, sum]: [&str; 2]| {
        format!(
            "%i = call i32 @llvm.amdgcn.workitem.id.x();; %q = getelementptr [128 x i8], ptr addrspace(1) %p, i32 %i;; \
            %r = getelementptr i8, ptr addrspace(1) %q, i32 32;; %s = getelementptr i8, ptr addrspace(1) %q, i32 64;; \
            %a = load {factor}, ptr addrspace(1) %q;; %b = load {factor}, ptr addrspace(1) %r;; %c = load {sum}, ptr addrspace(1) %s;; \
            %d = call {sum} @llvm.amdgcn.{product};; store {sum} %d, ptr addrspace(1) %s;; ret void"
        )
    };
    let mfma = ir(
        "mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %b, <4 x float> %c, i32 0, i32 0, i32 0)",
        ["<4 x half>", "<4 x float>"],
    );
    let wmma = ir(
        "wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> %b, <8 x float> %c)",
        ["<8 x half>", "<8 x float>"],
    );
    let single = "wmma.f32.16x16x4.f32.v8f32.v2f32(i1 0, <2 x float> %a, i1 0, <2 x float> %b, i16 1, <8 x float> %c, i1 0, i1 0)";
    let single = ir(single, ["<2 x float>", "<8 x float>"]);
    for (cpu, ir) in [("gfx942", &mfma), ("gfx1200", &wmma), ("gfx1250", &single)] {
        let code = compiled(cpu, signature, ir).is(Proved);
        let line = code
            .listing
            .lines()
            .find(|it| it.contains("ma_f32_16x16"))
            .unwrap();
        let mut operands = Vec::from_iter(line.split(", "));
        operands.swap(1, 2);
        code.edited(line, &operands.join(", "), Miscompile);
    }
    let code = compiled("gfx942", signature, &mfma);
    let reason = code.edited("s_nop 6", "s_nop 5", Tested).reason.unwrap();
    assert!(
        reason.contains("the result of an MFMA is used too soon, with 6 of the 7"),
        "{reason}"
    );
}

#[test]
fn hazards_are_checked_on_gfx9_and_said_not_to_be_elsewhere() {
    let (signature, ir) = (
        "float @f(float %a)",
        "%x = call float @llvm.amdgcn.rcp.f32(float %a);; %r = fadd float %x, %x;; ret float %r",
    );
    let code = |between| format!("v_rcp_f32 v0, v0;; {between};; v_add_f32 v0, v0, v0");
    let is_unchecked = |record: Record| {
        record
            .assumptions
            .iter()
            .any(|it| it.contains("hazards were not checked"))
    };
    assert!(!is_unchecked(expect_on(
        "gfx942",
        Bounded,
        signature,
        ir,
        &code("s_nop 0")
    )));
    expect_on("gfx942", Tested, signature, ir, &code(""));
    // The way in over a branch counts too.
    expect_on(
        "gfx942",
        Tested,
        signature,
        ir,
        "s_branch .L1;; .L0:;; v_add_f32 v0, v0, v0;; s_setpc_b64 s[30:31];; .L1:;; v_cmp_eq_u32 vcc, v0, v0;; s_branch .L2;; s_nop 4;; .L2:;; v_cndmask_b32 v0, v0, v0, vcc;; v_rcp_f32 v0, v0;; s_branch .L0",
    );
    expect_on("gfx90a", Bounded, signature, ir, &code(""));
    assert!(is_unchecked(expect_on(
        "gfx1030",
        Bounded,
        signature,
        ir,
        &code("")
    )));
}

const SUM: &str = "call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !\"round.dynamic\", metadata !\"fpexcept.strict\")";

#[test]
fn a_strict_sum_rounds_as_the_mode_says_where_it_stands() {
    let signature = "float @f(float %a, float %b) strictfp";
    let ir = format!("call void @llvm.set.rounding(i32 2);; %r = {SUM};; ret float %r");
    let [set, add] = [
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 5",
        "v_add_f32 v0, v0, v1",
    ];
    expect_on("gfx900", Proved, signature, &ir, &format!("{set};; {add}"));
    expect_on(
        "gfx900",
        Miscompile,
        signature,
        &ir,
        &format!("{add};; {set}"),
    );
    expect_on(
        "gfx900",
        Miscompile,
        signature,
        &ir,
        &format!("{};; {add}", set.replace(", 5", ", 10")),
    );
    // The mode on entry is an input, and under a directed one the sum does not commute with `fneg`.
    let negated = format!("%s = {SUM};; %n = fneg nsz float %s;; ret float %n");
    expect_on(
        "gfx900",
        Miscompile,
        signature,
        &negated,
        "v_sub_f32_e64 v0, -v0, v1",
    );
    let twice = format!(
        "%x = {SUM};; call void @llvm.set.rounding(i32 0);; %y = {SUM};; store float %x, ptr addrspace(1) %p;; ret float %y"
    );
    compiled(
        "gfx900",
        "float @f(float %a, float %b, ptr addrspace(1) %p) strictfp",
        &twice,
    )
    .is(Miscompile);
}

#[test]
fn an_ordinary_sum_may_move_past_a_change_of_mode() {
    let ir = "%r = fadd float %a, %b;; call void @llvm.set.rounding(i32 2);; ret float %r";
    let code = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 5;; v_add_f32 v0, v0, v1";
    expect_on("gfx900", Tested, "float @f(float %a, float %b)", ir, code);
}

#[test]
fn a_standard_sequence_is_accepted_and_a_damaged_one_is_not() {
    let flushing = "\"denormal-fp-math\"=\"preserve-sign,preserve-sign\"";
    let is_refused = |code: &Compiled, old: &str, new: &str| {
        assert!(code.listing.contains(old), "no `{old}` in {}", code.listing);
        let record = decide_texts(
            &code.module,
            code.cpu,
            &code.listing.replacen(old, new, 1),
            Some(22),
            Prover::Auto,
        );
        assert!(
            matches!(record.verdict, Tested | Miscompile),
            "{old} in {}",
            code.listing
        );
    };
    for (ty, attributes) in [
        ("float", ""),
        ("float", flushing),
        ("half", ""),
        ("bfloat", ""),
    ] {
        let ir = format!("%n = fneg {ty} %b;; %r = fdiv {ty} %a, %n;; ret {ty} %r");
        let signature = format!("{ty} @f({ty} %a, {ty} %b) {attributes}");
        let mut code = compiled("gfx900", &signature, &ir).is(Bounded);
        match ty {
            "half" => is_refused(&code, "0xff800000", "0x7f800000"),
            _ => is_refused(&code, ", 1.0", ", 2.0"),
        }
        if attributes == flushing {
            is_refused(&code, "4, 2), 3", "4, 2), 0");
        }
        code.module = code.module.replace("%a, %n", "%a, %b");
        code.is(Miscompile);
    }
    let root = "%r = call float @llvm.sqrt.f32(float %a);; ret float %r";
    let code = compiled("gfx900", &format!("float @f(float %a) {flushing}"), root).is(Bounded);
    is_refused(&code, "0x260", "0x60");
}

#[test]
fn a_texel_gets_the_operands_of_its_intrinsic() {
    let signature = "amdgpu_ps float @f(<8 x i32> inreg %image, i16 %s, i16 %t, float %v)";
    let store = "call void @llvm.amdgcn.image.store.2d.f32.i16(float %v, i32 1, i16 %s, i16 %t, <8 x i32> %image, i32 0, i32 0)";
    let load = "%t4 = call <4 x float> @llvm.amdgcn.image.load.2d.v4f32.i16(i32 15, i16 %s, i16 %t, <8 x i32> %image, i32 0, i32 0);; \
        %r = extractelement <4 x float> %t4, i32 2;; ret float %r";
    for cpu in ["gfx900", "gfx1200"] {
        let code = compiled(cpu, signature, load).is(Proved);
        code.edited("dmask:0x4", "dmask:0x2", Miscompile);
        code.edited("0x5040100", "0x1000504", Miscompile);
        // A format need not keep a value, so the load cannot be left out.
        let mut forwarded = compiled(cpu, signature, &format!("{store};; ret float %v")).is(Proved);
        forwarded.module = forwarded.module.replace(
            "ret float %v",
            &load.replace("i32 2;;", "i32 0;;").replace(";;", "\n"),
        );
        forwarded.is(Miscompile);
    }
    let typed = "call void @llvm.amdgcn.raw.tbuffer.store.v2f16(<2 x half> %v, <4 x i32> %buffer, i32 %at, i32 0, i32 33, i32 0);; ret void";
    for cpu in ["tonga", "gfx1100"] {
        let code = compiled(
            cpu,
            "amdgpu_ps void @f(<4 x i32> inreg %buffer, i32 %at, <2 x half> %v)",
            typed,
        )
        .is(Proved);
        code.edited(" offen", " offen offset:4", Miscompile);
    }
}

#[test]
fn long_shifts_are_proved_for_each_amount() {
    let funnel = compiled(
        "gfx900",
        "i128 @f(i128 %a, i128 %b, i128 %n)",
        "%r = call i128 @llvm.fshr.i128(i128 %a, i128 %b, i128 %n);; ret i128 %r",
    );
    funnel
        .is(Proved)
        .edited("v_lshrrev_b64", "v_ashrrev_i64", Miscompile);
}

#[test]
fn a_negation_moves_past_a_reciprocal_only_where_a_zero_has_no_sign() {
    let code = "v_fma_f32 v0, v0, v1, 2.0;; v_rcp_f32 v0, v0;; v_add_f32 v0, v1, v0";
    for (flag, verdict) in [("nsz", Bounded), ("", Miscompile)] {
        let ir = format!(
            "%n = fneg float %a;; %s = call {flag} float @llvm.fma.f32(float %n, float %b, float -2.0);; \
             %i = call float @llvm.amdgcn.rcp.f32(float %s);; %r = fsub float %b, %i;; ret float %r"
        );
        expect_on("gfx900", verdict, "float @f(float %a, float %b)", &ir, code);
    }
}
