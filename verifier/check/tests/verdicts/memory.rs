//! What is compared in memory, and which accesses are undefined.

use negzero_check::Prover;
use negzero_check::Verdict::{Miscompile, Proved, Tested, Unsupported};

use crate::{WAIT, decide_texts, expect_on};

#[test]
fn memory_is_compared_byte_by_byte_and_may_alias() {
    let signature =
        |attribute| format!("void @f(ptr addrspace(1) {attribute} %p, ptr addrspace(1) %q)");
    let ir = "store i32 1, ptr addrspace(1) %p;; store i32 2, ptr addrspace(1) %q;; ret void";
    let [first, second] = [
        "global_store_dword v[0:1], v4, off",
        "global_store_dword v[2:3], v5, off",
    ];
    let code = |stores: &[&str]| {
        format!(
            "v_mov_b32 v4, 1;; v_mov_b32 v5, 2;; {};; {WAIT}",
            stores.join(";;")
        )
    };
    expect_on(
        "gfx900",
        Proved,
        &signature(""),
        ir,
        &code(&[first, second]),
    );
    expect_on(
        "gfx900",
        Miscompile,
        &signature(""),
        ir,
        &code(&[second, first]),
    );
    expect_on(
        "gfx900",
        Proved,
        &signature("noalias"),
        ir,
        &code(&[second, first]),
    );
    expect_on("gfx900", Miscompile, &signature(""), ir, &code(&[first]));
    let stray = "global_store_byte v[2:3], v5, off offset:4";
    expect_on(
        "gfx900",
        Miscompile,
        &signature(""),
        ir,
        &code(&[first, second, stray]),
    );
}

#[test]
fn noalias_against_a_pointer_of_unknown_origin_leaves_a_caveat() {
    let signature = |attribute| format!("i32 @f(ptr addrspace(1) {attribute} %p, i64 %bits)");
    let ir = "%q = inttoptr i64 %bits to ptr addrspace(1);; store i32 1, ptr addrspace(1) %p;; \
              %r = load i32, ptr addrspace(1) %q;; ret i32 %r";
    let swapped = format!(
        "global_load_dword v2, v[2:3], off;; v_mov_b32 v4, 1;; global_store_dword v[0:1], v4, off;; \
         {WAIT};; v_mov_b32 v0, v2"
    );
    expect_on("gfx900", Tested, &signature("noalias"), ir, &swapped);
    expect_on("gfx900", Miscompile, &signature(""), ir, &swapped);
}

#[test]
fn a_global_null_is_an_address() {
    let ir = "br i1 %c, label %yes, label %no;; yes:;; store i32 1, ptr addrspace(1) null;; br label %no;; no:;; ret void";
    expect_on("gfx900", Miscompile, "void @f(i1 %c)", ir, "s_nop 0");
}

#[test]
fn a_pointer_reaches_only_its_own_alloca() {
    let ir = "%x = alloca i32, addrspace(5);; %y = alloca i32, addrspace(5);; store i32 %a, ptr addrspace(5) %y;; \
              %e = getelementptr i32, ptr addrspace(5) %x, i32 %i;; store i32 0, ptr addrspace(5) %e;; \
              %r = load i32, ptr addrspace(5) %y;; ret i32 %r";
    expect_on("gfx900", Proved, "i32 @f(i32 %a, i32 %i)", ir, "s_nop 0");
}

#[test]
fn a_pointer_that_may_be_an_alloca_may_also_be_the_callers() {
    let ir = "%x = alloca i32, addrspace(5);; %q = select i1 %c, ptr addrspace(5) %x, ptr addrspace(5) %p;; \
              store i32 1, ptr addrspace(5) %q;; ret void";
    let signature = "void @f(i1 %c, ptr addrspace(5) %p)";
    expect_on("gfx900", Miscompile, signature, ir, "s_nop 0");
}

#[test]
fn the_stack_below_the_stack_pointer_is_the_callers() {
    for (offset, verdict) in [(0, Proved), (-4, Miscompile)] {
        let code = format!("scratch_store_b32 off, v0, s32 offset:{offset}");
        expect_on("gfx1100", verdict, "void @f()", "ret void", &code);
    }
}

#[test]
fn a_stored_truth_value_comes_back() {
    let ir = "%m = alloca i1, addrspace(5);; store i1 %c, ptr addrspace(5) %m;; %r = load i1, ptr addrspace(5) %m;; ret i1 %r";
    expect_on("gfx900", Proved, "i1 @f(i1 %c)", ir, "s_nop 0");
    expect_on("gfx900", Miscompile, "i1 @f(i1 %c)", ir, "v_mov_b32 v0, 0");
}

#[test]
fn a_kernel_reads_referenced_and_hidden_arguments_and_its_dispatch_packet() {
    const DESCRIPTOR: &str = ".amdhsa_kernel f\n.amdhsa_user_sgpr_dispatch_ptr 1\n\
                              .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.end_amdhsa_kernel";
    let verdict = |pointer: &str, base: &str, offset: u32, descriptor: &str| {
        let ir = format!(
            "define amdgpu_kernel void @f(ptr addrspace(1) %out, ptr addrspace(4) byref([3 x i32]) align 16 %s) {{
               %p = {pointer}
               %field = getelementptr i8, ptr addrspace(4) %p, i64 4
               %x = load i32, ptr addrspace(4) %field
               store i32 %x, ptr addrspace(1) %out
               ret void
             }}"
        );
        let code = format!(
            "f:\ns_load_b32 s4, {base}, {offset}\ns_load_b64 s[0:1], s[2:3], 0\n{WAIT}\nv_mov_b32 v0, 0\n\
             v_mov_b32 v1, s4\nglobal_store_b32 v0, v1, s[0:1]\ns_endpgm\n{descriptor}"
        );
        decide_texts(&ir, "gfx1100", &code, Some(22), Prover::Auto).verdict
    };
    let hidden = "call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()";
    for (pointer, base, offset) in [
        ("getelementptr i8, ptr addrspace(4) %s, i64 0", "s[2:3]", 20),
        (hidden, "s[2:3]", 36),
        (
            "call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()",
            "s[0:1]",
            4,
        ),
    ] {
        assert_eq!(
            verdict(pointer, base, offset, DESCRIPTOR),
            Proved,
            "{pointer}"
        );
        assert_eq!(
            verdict(pointer, base, offset - 4, DESCRIPTOR),
            Miscompile,
            "{pointer}"
        );
    }
    assert_eq!(verdict(hidden, "s[2:3]", 36, ""), Tested);
}

#[test]
fn too_many_accesses_are_refused() {
    let refusal = |count, only_loads| {
        let copy = |at| {
            format!(
                "%p{at} = getelementptr i64, ptr %p, i64 {at};; %q{at} = getelementptr i64, ptr %q, i64 {at};; \
                 %x{at} = load i64, ptr %q{at};; {};;",
                if only_loads {
                    String::new()
                } else {
                    format!("store i64 %x{at}, ptr %p{at}")
                }
            )
        };
        let ir = (0..count).map(copy).collect::<String>() + "ret void";
        let record = expect_on(
            "gfx900",
            Unsupported,
            "void @f(ptr %p, ptr %q)",
            &ir,
            "s_nop 0",
        );
        record.reason.unwrap()
    };
    assert!(refusal(200, false).contains("16000000 comparisons"));
    assert!(refusal(4097, true).contains("4096 memory accesses"));
}
