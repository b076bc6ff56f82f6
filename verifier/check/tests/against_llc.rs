//! Calling conventions and selected MIR, held against real llc output.
//!
//! The functions only move values, or do one exact operation, so anything but a proof means that
//! negzero looks for a value in the wrong place.

use negzero_check::{Compiler, Flags, Input, Record, Settings, Toolchain, Verdict};
use negzero_llvm::{Stage, Tool};

/// LLVM 22, and whichever older versions are installed.
fn toolchains() -> Vec<Toolchain> {
    let older = (15..22).filter_map(|major| Toolchain::open(format!("llc-{major}")).ok());
    older.chain([Toolchain::open("llc-22").unwrap()]).collect()
}

fn records(compiler: &Compiler, ir: &str, flags: &Flags) -> Vec<Record> {
    let checks = compiler
        .checks(&Input::new("test", ir), None, flags)
        .unwrap();
    checks
        .iter()
        .map(|check| check.decide(&Settings::default()))
        .collect()
}

fn faults(records: Vec<Record>, context: &str) -> Vec<String> {
    let unproved = records
        .into_iter()
        .filter(|record| record.verdict != Verdict::Proved);
    unproved
        .map(|record| {
            format!(
                "{context} @{}: {} {:?}",
                record.origin.function, record.verdict, record.reason
            )
        })
        .collect()
}

/// Functions that take a value of each type from each kind of place.
fn movers(has_bfloat: bool, has_shaders: bool) -> String {
    let mut types = vec![
        "i1",
        "i8",
        "half",
        "float",
        "double",
        "<3 x half>",
        "<2 x i16>",
        "<3 x float>",
        "{ half, i64 }",
    ];
    types.extend(if has_bfloat {
        &["bfloat", "<2 x bfloat>"][..]
    } else {
        &[]
    });
    let mut ir = String::new();
    for (n, ty) in types.into_iter().enumerate() {
        ir +=
            &format!("define {ty} @register{n}({ty} %a, <3 x i8> %b, {ty} %c) {{ ret {ty} %c }}\n");
        ir +=
            &format!("define {ty} @stack{n}(<30 x i32> %a, {ty} %b, {ty} %c) {{ ret {ty} %c }}\n");
        if ty != "i1" {
            ir += &format!(
                "define void @store{n}(ptr addrspace(1) %p, {ty} %a) {{\nstore {ty} %a, ptr addrspace(1) %p\nret void }}\n"
            );
            ir += &format!(
                "define amdgpu_kernel void @kernel{n}(i8 %a, {ty} %b, ptr addrspace(1) %p) {{\nstore {ty} %b, ptr addrspace(1) %p\nret void }}\n"
            );
        }
    }
    let mut conventions = vec![""];
    if has_shaders {
        conventions.extend(["amdgpu_gfx", "amdgpu_cs", "amdgpu_ps"]);
        ir += "define amdgpu_ps i32 @scalar_result(i32 inreg %a, i32 inreg %b) { ret i32 %b }\n";
        ir += "define amdgpu_gfx float @bits(i1 %a, <2 x i1> %b, i1 inreg %c, float %d, float %e) {
               %f = extractelement <2 x i1> %b, i32 1\n%g = xor i1 %c, %f
               %r = select i1 %g, float %d, float %e\nret float %r }\n";
        ir += "define amdgpu_gfx i32 @extended_bit(i1 zeroext %a) { %r = zext i1 %a to i32\nret i32 %r }\n";
        ir += "define amdgpu_ps float @late([8 x float] %a, float %b) { ret float %b }\n";
    }
    for (n, convention) in conventions.into_iter().enumerate() {
        ir += &format!(
            "define {convention} float @inreg{n}(float %unused, <3 x i32> inreg %a, float inreg %b, float %c) {{
             %r = fmul float %b, %c\nret float %r }}\n"
        );
    }
    ir + "define signext i8 @extended(i16 zeroext %a, i8 signext %b) { ret i8 %b }
define i32 @widened(i16 zeroext %a) { %r = zext i16 %a to i32\nret i32 %r }
define [33 x i32] @large(i32 %a) { %r = insertvalue [33 x i32] poison, i32 %a, 32\nret [33 x i32] %r }
define i32 @function_ids() {
  %a = call i32 @llvm.amdgcn.workitem.id.y()
  %b = call i32 @llvm.amdgcn.workgroup.id.z()
  %r = xor i32 %a, %b
  ret i32 %r
}
define amdgpu_kernel void @kernel_ids(ptr addrspace(1) %p) {
  %a = call i32 @llvm.amdgcn.workitem.id.y()
  %b = call i32 @llvm.amdgcn.workgroup.id.z()
  %r = xor i32 %a, %b
  store i32 %r, ptr addrspace(1) %p
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workgroup.id.z()"
}

#[test]
fn layouts_match_each_llc_whether_known_or_inferred() {
    let mut found = Vec::new();
    for toolchain in toolchains() {
        for arguments in [
            "-mtriple=amdgcn -mcpu=hawaii",
            "-mtriple=amdgcn -mcpu=hawaii -global-isel",
            "-mtriple=amdgcn-mesa-mesa3d -mcpu=fiji",
            "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a",
            "-mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel",
            "-mtriple=amdgcn -mcpu=gfx1100",
            "-mtriple=amdgcn -mcpu=gfx900 -mattr=+enable-flat-scratch",
        ] {
            // Older versions of GlobalISel cannot lower these signatures.
            if arguments.contains("global-isel") && toolchain.major() < 19 {
                continue;
            }
            let flags = Flags::new(&arguments.split(' ').collect::<Vec<_>>()).unwrap();
            let ir = movers(
                toolchain.major() > 15 && !arguments.contains("global-isel"),
                !arguments.contains("amdhsa"),
            );
            let stages = [Stage {
                tool: Tool::Llc,
                flags: flags.clone(),
            }];
            let code = Input::new(
                "llc",
                toolchain.run_stages(&stages, &ir, false).expect(arguments),
            );
            for llvm in [Some(toolchain.major()), None] {
                let context = format!("llc {} {arguments} as {llvm:?}", toolchain.major());
                found.extend(faults(
                    records(&Compiler::assembly(&code, llvm), &ir, &flags),
                    &context,
                ));
            }
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_doubtful_convention_gives_no_miscompile() {
    let verdict = |ir: &str, code: &str, llvm| {
        let compiler = Compiler::assembly(&Input::new("code", code), llvm);
        records(&compiler, ir, &Flags::new(&["-mcpu=gfx900"]).unwrap())[0].verdict
    };
    // One function cannot show whether bfloat is in the high half, or the code is wrong.
    let widen = "define float @f(bfloat %x) { %r = fpext bfloat %x to float\nret float %r }";
    let high_half = "v_and_b32_e32 v0, 0xffff0000, v0\ns_setpc_b64 s[30:31]";
    let verdicts = [None, Some(17), Some(22)].map(|llvm| verdict(widen, high_half, llvm));
    assert_eq!(
        verdicts,
        [Verdict::Tested, Verdict::Proved, Verdict::Miscompile]
    );

    // llc may have found %a unused, and moved %b into v0.
    let shader = "define amdgpu_ps float @f(float %a, float %b) { %r = select i1 false, float %a, float %b\nret float %r }";
    assert_eq!(
        verdict(shader, "; return to shader part epilog", Some(22)),
        Verdict::Tested
    );
}

#[test]
fn selected_mir_means_what_the_ir_does() {
    let mut ir = String::new();
    for (n, (ty, suffix)) in [
        ("half", "f16"),
        ("float", "f32"),
        ("double", "f64"),
        ("<2 x half>", "v2f16"),
    ]
    .into_iter()
    .enumerate()
    {
        ir += &format!(
            "define {ty} @fma{n}({ty} %a, {ty} %b, {ty} %c) {{
  %n = fneg {ty} %a
  %m = call {ty} @llvm.fabs.{suffix}({ty} %b)
  %r = call {ty} @llvm.fma.{suffix}({ty} %n, {ty} %m, {ty} %c)
  ret {ty} %r
}}
declare {ty} @llvm.fabs.{suffix}({ty})
declare {ty} @llvm.fma.{suffix}({ty}, {ty}, {ty})\n"
        );
    }
    ir += "define double @pick(double %a, double %b) {
  %c = fcmp olt double %a, 0.1
  %r = select i1 %c, double %a, double %b
  ret double %r
}
define float @convert(i32 %a, i32 %b) {
  %s = add i32 %a, %b
  %r = sitofp i32 %s to float
  ret float %r
}";
    let mut found = Vec::new();
    for toolchain in toolchains()
        .into_iter()
        .filter(|toolchain| toolchain.major() >= 16)
    {
        for cpu in ["fiji", "gfx900", "gfx1030", "gfx1100"] {
            let flags = Flags::new(&["-global-isel", "-stop-after=instruction-select"])
                .unwrap()
                .with("mcpu", cpu);
            let context = format!("llc {} {cpu}", toolchain.major());
            found.extend(faults(
                records(&Compiler::Llc(toolchain.clone()), &ir, &flags),
                &context,
            ));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_kernels_dynamic_denormal_mode_is_the_one_that_it_starts_in() {
    let ir = r#"define amdgpu_kernel void @f(float %a, ptr addrspace(1) %p) "denormal-fp-math"="dynamic,dynamic" {
        %r = call float @llvm.canonicalize.f32(float %a)
        store float %r, ptr addrspace(1) %p
        ret void
    }"#;
    let compiler = Compiler::Llc(Toolchain::open("llc-22").unwrap());
    let flags = Flags::new(&["-mcpu=gfx900"]).unwrap();
    assert_eq!(records(&compiler, ir, &flags)[0].verdict, Verdict::Proved);
}
