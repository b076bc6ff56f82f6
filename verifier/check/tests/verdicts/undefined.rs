//! `undef`, lifetimes, attributes and metadata: what they allow, and what a target may not add.

use super::*;

/// Checks one function against another. Each is given as its header from the result's type on,
/// with `@f` for its name, then `{`, then its body. `rest` follows both.
fn refined(source: &str, target: &str, rest: &str) -> Record {
    let define = |text: &str, name| format!("define {}\n}}\n", text.replacen("@f", name, 1));
    let text = [&define(source, "@src"), &define(target, "@tgt"), rest].concat();
    let input = Input::new("f.ll", text.replace(";;", "\n"));
    let checks = refinements(&input, None, None, &Flags::default()).unwrap();
    checks[0].decide(&Settings::default())
}

#[track_caller]
fn refines(verdict: Verdict, source: &str, target: &str) -> Record {
    let record = refined(source, target, METADATA);
    assert_eq!(
        record.verdict, verdict,
        "{source}\n{target}\n{:?}",
        record.reason
    );
    record
}

/// A function against itself, with `before` and then `after` in the place of `$`.
#[track_caller]
fn changes(verdict: Verdict, function: &str, before: &str, after: &str) -> Record {
    refines(
        verdict,
        &function.replace('$', before),
        &function.replace('$', after),
    )
}

const METADATA: &str = r#"
!0 = !{!"root"}
!1 = !{!"float", !0, i64 0}
!2 = !{!"int", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

const SLOT: &str = "%s = alloca i32, addrspace(5)";

#[test]
fn each_use_of_undef_may_differ_however_it_arrives() {
    let ways = [
        "%u = select i1 %c, i32 undef, i32 undef".to_owned(),
        "br i1 %c, label %a, label %b;; a:;; br label %b;; b:;; %u = phi i32 [undef, %a], [undef, %e]".to_owned(),
        format!("{SLOT};; %u = load i32, ptr addrspace(5) %s"),
        format!("{SLOT};; store i32 undef, ptr addrspace(5) %s;; %u = load i32, ptr addrspace(5) %s"),
    ];
    let constant = |value| format!("i32 @f(i1 %c) {{ ret i32 {value}");
    for way in ways {
        let twice = |copy| {
            format!("i32 @f(i1 %c) {{ e:;; {way};; %v = {copy};; %r = sub i32 %v, %v;; ret i32 %r")
        };
        let (open, frozen) = (twice("add i32 %u, 0"), twice("freeze i32 %u"));
        refines(Proved, &open, &constant(7));
        refines(Miscompile, &frozen, &constant(7));
        refines(Miscompile, &constant(0), &open);
        refines(Proved, &constant(0), &frozen);
    }
}

#[test]
fn undef_on_one_path_frees_only_that_path() {
    let source = "i32 @f(i1 %c, i32 %x) { %u = select i1 %c, i32 undef, i32 %x;; %r = xor i32 %u, %u;; ret i32 %r";
    let target =
        |a, b| format!("i32 @f(i1 %c, i32 %x) {{ %r = select i1 %c, i32 {a}, i32 {b};; ret i32 %r");
    refines(Proved, source, &target(5, 0));
    refines(Miscompile, source, &target(0, 5));
}

#[test]
fn an_undef_lane_stays_open_round_a_loop() {
    let looping = "<2 x i32> @f(i32 %x, i1 %c) { e:;; br label %l;; l:;; %again = phi i1 [%c, %e], [false, %l];; \
        %v = insertelement <2 x i32> $, i32 %x, i32 1;; br i1 %again, label %l, label %o;; o:;; ret <2 x i32> %v";
    changes(Proved, looping, "undef", "<i32 3, i32 3>");
    changes(Miscompile, looping, "zeroinitializer", "undef");
}

#[test]
fn a_target_may_not_thaw_a_frozen_value() {
    for end in ["ret i8 %v", "store i8 %v, ptr %p;; ret i8 0"] {
        let function = format!("i8 @f(ptr %p) {{ %v = $;; {end}");
        changes(Miscompile, &function, "freeze i8 undef", "add i8 undef, 1");
        changes(Proved, &function, "add i8 undef, 1", "freeze i8 undef");
        changes(Proved, &function, "add i8 undef, 1", "add i8 undef, 1");
    }
}

#[test]
fn a_target_may_not_branch_on_undef() {
    let function = "i8 @f(i8 %x) { %u = and i8 %x, undef;; %v = $;; switch i8 %v, label %a [i8 1, label %b];; a:;; ret i8 %x;; b:;; ret i8 %x";
    changes(Miscompile, function, "freeze i8 %u", "add i8 %u, 0");
    changes(Proved, function, "add i8 %u, 0", "freeze i8 %u");
    changes(Proved, function, "add i8 %u, 0", "add i8 %u, 0");
    changes(Miscompile, "$ i8 @f() { ret i8 undef", "", "noundef");
}

#[test]
fn an_object_forgets_its_value_between_lifetimes() {
    let [start, end] =
        ["start", "end"].map(|it| format!("call void @llvm.lifetime.{it}.p5(ptr addrspace(5) %s)"));
    let function = format!(
        "i32 @f(i32 %x) {{ {SLOT};; {start};; store i32 %x, ptr addrspace(5) %s;; $;; %r = load i32, ptr addrspace(5) %s;; ret i32 %r"
    );
    let (again, zero) = (format!("{end};; {start}"), "i32 @f(i32 %x) { ret i32 0");
    refines(Proved, &function.replace('$', &again), zero);
    refines(Miscompile, &function.replace('$', ""), zero);
    changes(Miscompile, &function, "", &end);
    changes(
        Miscompile,
        &function,
        &again,
        &format!("{end};; store i32 %x, ptr addrspace(5) %s;; {start}"),
    );
}

#[test]
fn no_object_lies_at_a_flat_null_pointer() {
    let never = "i1 @f(ptr %p) { ret i1 false";
    let tested =
        |attribute| format!("i1 @f(ptr {attribute} %p) {{ %r = icmp eq ptr %p, null;; ret i1 %r");
    refines(Proved, &tested("dereferenceable(8)"), never);
    refines(Miscompile, &tested("dereferenceable_or_null(8)"), never);
    let stepped = |flag| {
        format!(
            "i1 @f(ptr %p) {{ %q = getelementptr {flag} i8, ptr %p, i64 -4;; %r = icmp eq ptr %q, null;; ret i1 %r"
        )
    };
    refines(Proved, &stepped("inbounds"), never);
    refines(Miscompile, &stepped("nusw"), never);
}

#[test]
fn a_store_may_go_only_where_it_is_dead_on_return() {
    let header = "i32 @f(ptr dead_on_return %p, ptr noalias %q) {";
    let function = |stores| format!("{header} {stores};; ret i32 0");
    let both = function("store i32 1, ptr %p;; store i32 2, ptr %q");
    refines(Proved, &both, &function("store i32 2, ptr %q"));
    refines(Miscompile, &both, &function("store i32 1, ptr %p"));
    changes(
        Miscompile,
        "void @f(ptr $ %p) { store i32 1, ptr %p;; ret void",
        "",
        "dead_on_return",
    );
}

#[test]
fn a_load_is_speculated_only_from_dereferenceable_memory() {
    let pair = |attribute| {
        let header = format!("i32 @f(ptr addrspace(1) noundef align 4 {attribute} %p, i1 %c) {{");
        let load = "%v = load i32, ptr addrspace(1) %p";
        let source = format!(
            "{header} br i1 %c, label %a, label %b;; a:;; {load};; ret i32 %v;; b:;; ret i32 0"
        );
        let target = format!("{header} {load};; %r = select i1 %c, i32 %v, i32 0;; ret i32 %r");
        refined(&source, &target, "").verdict
    };
    assert_eq!(pair("dereferenceable(4)"), Proved);
    assert_eq!(pair("dereferenceable(2)"), Tested);
    assert_eq!(pair(""), Miscompile);
}

#[test]
fn a_store_of_the_same_value_needs_writable_memory() {
    let function =
        |attribute| format!("i32 @f(ptr {attribute} %p) {{ %v = load i32, ptr %p;; $;; ret i32 %v");
    changes(Tested, &function(""), "", "store i32 %v, ptr %p");
    changes(
        Proved,
        &function("writable dereferenceable(4)"),
        "",
        "store i32 %v, ptr %p",
    );
}

#[test]
fn a_target_may_add_only_true_attributes() {
    let copy = "ptr @f(ptr %from, ptr $ %to) { %v = load i32, ptr %from;; store i32 %v, ptr %to;; ret ptr %from";
    let true_ones = "writeonly captures(none) initializes((0, 4)) dereferenceable(4)";
    changes(Proved, copy, "", true_ones);
    for wrong in ["readnone", "readonly", "returned", "noalias"] {
        changes(Miscompile, copy, "", wrong);
    }
    for doubtful in ["initializes((0, 8))", "dereferenceable(8)"] {
        changes(Tested, copy, "", doubtful);
    }
    let copy = copy.replace('$', "");
    let read = copy.replacen("ptr %from", "ptr $ %from", 1);
    changes(
        Proved,
        &read,
        "",
        "readonly returned captures(ret: address, provenance)",
    );
    changes(Tested, &read, "", "writeonly");
    changes(Tested, &read, "", "nocapture");
    let whole = copy.replace('{', "$ {");
    changes(
        Proved,
        &whole,
        "",
        "nounwind willreturn memory(argmem: readwrite)",
    );
    changes(Tested, &whole, "", "speculatable");
    for wrong in [
        "memory(read)",
        "readnone",
        "inaccessiblememonly",
        "noreturn",
    ] {
        changes(Miscompile, &whole, "", wrong);
        changes(Proved, &whole, wrong, wrong);
    }
}

#[test]
fn an_attribute_follows_its_pointer_through_a_selection() {
    let function = "void @f(ptr $ %p, ptr %q, i1 %c) { %r = select i1 %c, ptr %p, ptr %q;; store i8 0, ptr %r;; ret void";
    changes(Miscompile, function, "", "readonly");
    changes(Proved, function, "", "writeonly");
}

#[test]
fn a_target_may_keep_alias_metadata_but_not_add_it() {
    let function = "i32 @f(ptr %p, ptr %q) { store float 1.0, ptr %p, !tbaa !3;; %r = load i32, ptr %q $;; ret i32 %r";
    changes(Proved, function, ", !tbaa !4", ", !tbaa !4");
    changes(Proved, function, ", !tbaa !4", "");
    changes(Tested, function, "", ", !tbaa !4");
    changes(Tested, function, ", !tbaa !3", ", !tbaa !4");
}

#[test]
fn the_dispatch_packet_is_aligned_to_four() {
    let function = "i8 @f() { %p = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr();; %r = load i8, ptr addrspace(4) %p, align $;; ret i8 %r";
    changes(Proved, function, "1", "4");
    changes(Miscompile, function, "1", "128");
}

#[test]
fn memory_stays_constant_behind_a_cast() {
    let function = "i32 @f(ptr addrspace(4) %p, ptr %q) { %a = addrspacecast ptr addrspace(4) %p to ptr;; %r = load i32, $;; store i32 0, ptr %q;; ret i32 %r";
    changes(Proved, function, "ptr %a", "ptr addrspace(4) %p");
}

#[test]
fn a_switch_counts_only_where_llvm_reads_it() {
    for (switch, last) in [("unsafe-fp-math", 21), ("no-signed-zeros-fp-math", 22)] {
        let module = format!(
            "define float @f(float %a) \"{switch}\"=\"true\" {{\n%r = fadd float 0.0, %a\nret float %r\n}}"
        );
        let listing = format!("f:\n{WAIT}\ns_setpc_b64 s[30:31]\n");
        for llvm in [None, Some(21), Some(22)] {
            let verdict = decide_texts(&module, "gfx900", &listing, llvm, Prover::Auto).verdict;
            let is_read = llvm.is_none_or(|llvm| llvm <= last);
            assert_eq!(verdict, if is_read { Proved } else { Miscompile });
        }
    }
}

#[test]
fn what_is_not_known_blocks_both_verdicts() {
    let cases = [
        ("float @f(float %a) \"odd\" { ret float %a", "`odd`"),
        ("float @f(float \"odd\" %a) { ret float %a", "`odd`"),
        ("float @f(float %a) { ret float %a, !odd !0", "`!odd`"),
        (
            "float @f(float %a) { %r = freeze float %a, !odd !0;; ret float %r",
            "`!odd`",
        ),
        (
            "float @f(float %a) { %r = call float @llvm.fabs.f32(float %a) noreturn;; ret float %a",
            "`noreturn`",
        ),
    ];
    for (function, name) in cases {
        for other in ["%a", "1.0"] {
            let other = format!("float @f(float %a) {{ ret float {other}");
            for record in [
                refines(Tested, function, &other),
                refines(Tested, &other, function),
            ] {
                assert!(record.reason.unwrap().contains(name), "{function}");
            }
        }
    }
}

#[test]
fn a_target_is_blamed_for_nsz_only_where_an_operand_is_a_zero() {
    let function = |body| format!("float @f(float %x, float %y) {{ %r = {body};; ret float %r");
    changes(
        Tested,
        &function("call $ float @llvm.fabs.f32(float %x)"),
        "",
        "nsz",
    );
    changes(Miscompile, &function("fmul $ float %x, %y"), "", "nsz");
    let tiny = "float @f(float nofpclass(zero) %x) { %r = fmul $ float %x, %x;; ret float %r";
    changes(Tested, tiny, "", "nsz");
}

#[test]
fn a_switch_that_the_source_has_too_frees_nothing_in_the_target() {
    const SWITCH: &str = r#""no-signed-zeros-fp-math"="true""#;
    let bits =
        |switch| format!("i32 @f(i32 %x) {switch} {{ %r = xor i32 %x, -2147483648;; ret i32 %r");
    let floats = format!(
        "i32 @f(i32 %x) {SWITCH} {{ %a = bitcast i32 %x to float;; %n = fneg float %a;; %r = bitcast float %n to i32;; ret i32 %r"
    );
    refines(Proved, &bits(SWITCH), &floats);
    refines(Miscompile, &bits(""), &floats);
}

#[test]
fn the_median_of_a_last_nan_is_disputed_outside_ieee_mode() {
    let function =
        |mode| format!(r#"float @f(float %x) "amdgpu-ieee"="{mode}" {{ %r = $;; ret float %r"#);
    let median =
        "call float @llvm.amdgcn.fmed3.f32(float 1.0, float 2.0, float 0x7FF8000000000000)";
    changes(Tested, &function(false), median, "freeze float 2.0");
    changes(Miscompile, &function(false), median, "freeze float 3.0");
    changes(Miscompile, &function(true), median, "freeze float 2.0");
}

#[test]
fn a_kernel_has_its_x_ids_whatever_its_attributes_say() {
    let kernel = |axis| {
        format!(
            r#"amdgpu_kernel void @f(ptr addrspace(1) %p) "amdgpu-no-workitem-id-{axis}" {{ %i = call i32 @llvm.amdgcn.workitem.id.{axis}();; %v = add i32 %i, $;; store i32 %v, ptr addrspace(1) %p;; ret void"#
        )
    };
    changes(Miscompile, &kernel("x"), "1", "2");
    changes(Tested, &kernel("y"), "1", "2");
}

#[test]
fn a_target_may_canonicalize_in_a_wider_format() {
    let source = "half @f(half %x) { %r = call half @llvm.canonicalize.f16(half %x);; ret half %r";
    let target = |step| {
        format!(
            "half @f(half %x) {{ %w = fpext half %x to float;; %c = {step};; %r = fptrunc float %c to half;; ret half %r"
        )
    };
    refines(
        Proved,
        source,
        &target("call float @llvm.canonicalize.f32(float %w)"),
    );
    refines(Miscompile, source, &target("freeze float %w"));
}
