//! Files as users bring them. Each gives what a clean file gives, or a message with the cause.

use std::fs::File;

use crate::folder::{NEGZERO, Outcome};
use crate::{FROM_ZERO, Folder, WRONG, example, lit_test};

const HIP: &str = "-x hip -nogpulib -nogpuinc --offload-arch=gfx1100 -S kernels.hip";

/// The same text as other editors and systems save it.
fn savings(text: &str, comment: &str) -> [Vec<u8>; 5] {
    [
        format!("\u{feff}{text}").replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace(", ", ",\t").replace(" = ", "\t=\t").into(),
        format!("{comment} größe 値\n{}", text.trim_end()).into(),
        [comment.as_bytes(), b" gr\xf6\xdfe\n", text.as_bytes()].concat(),
    ]
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let folder = example();
    let mir = |operation: &str| {
        format!(
            "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    \
             %1:_(s32) = G_FCONSTANT float 0.0\n    %2:_(s32) = {operation}\n    $vgpr0 = COPY %2\n"
        )
    };
    folder.write("a.mir", mir("G_FSUB %1, %0"));
    let (code, test) = (folder.read("wrong.s"), lit_test(WRONG));
    for (text, comment, command) in [
        (FROM_ZERO, ";", "check --mcpu gfx900 --asm wrong.s"),
        (&code, ";", "check a.ll --mcpu gfx900 --asm"),
        (&test, ";", "lit"),
        (&mir("G_FNEG %0"), "#", "refine a.mir"),
    ] {
        for saved in savings(text, comment) {
            folder.write("my file's name", saved);
            let outcome = folder.negzero(&format!("{command} \"my file's name\" --format json"));
            let record = outcome.ends_with(1).record();
            assert_eq!(record["counterexample"]["args"][0], "0x00000000");
        }
    }
}

#[test]
fn each_form_of_ir_is_held_against_each_form_of_code() {
    let name = r#"@"a b;\22é""#;
    let ir = FROM_ZERO.replace("@f", name).replace("%x", "%\"x y\"");
    let folder = Folder::with(&ir);
    folder.tool("llvm-as-22", "a.ll -o a.bc");
    let llc = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 a.ll";
    folder.tool("llc-22", &format!("{llc} -o llc.s"));
    folder.tool("llc-22", &format!("{llc} -filetype=obj -o a.o"));
    folder.write("a.dump", folder.tool("llvm-objdump-22", "-d a.o"));
    folder.write("own.s", folder.negzero("compile a.ll --mcpu gfx900").stdout);
    for code in [
        "",
        "--llc llc-22",
        "--llc llc-22 -- -filetype=obj",
        "--asm llc.s",
        "--asm own.s",
        "--asm a.dump",
    ] {
        let arguments = format!("check a.ll a.bc - --mcpu gfx900 --format json {code}");
        let stdin = File::open(folder.path("a.ll")).unwrap();
        let outcome = Outcome::of(folder.command(NEGZERO, &arguments).stdin(stdin));
        assert_eq!(outcome.field("verdict"), ["proved"; 3], "{code}");
        assert_eq!(outcome.field("function"), ["a b;\"é"; 3]);
    }
}

#[test]
fn typed_pointers_are_read() {
    let folder = Folder::with(
        "define amdgpu_kernel void @f(float addrspace(1)* %p) {
          %q = getelementptr float, float addrspace(1)* %p, i64 1
          %x = load float, float addrspace(1)* %q
          %y = fneg float %x
          %r = bitcast float addrspace(1)* %p to <1 x float> addrspace(1)*
          %v = insertelement <1 x float> undef, float %y, i32 0
          store <1 x float> %v, <1 x float> addrspace(1)* %r
          ret void
        }",
    );
    folder
        .negzero("check a.ll --mcpu gfx900 --llc llc-22 --strict")
        .ends_with(0);
}

#[test]
fn hip_is_checked_as_clang_writes_it() {
    let folder = Folder::holding("kernels.hip", include_str!("kernels.hip"));
    let clang = |options: &str| folder.tool("clang-22", &format!("{HIP} {options}"));
    clang("--cuda-device-only -O2 -g -emit-llvm -o a.ll");
    // These bundle the host's code with the GPU's.
    clang("--cuda-device-only --gpu-bundle-output -O2 -g -o a.s");
    clang("-fgpu-rdc -O2 -emit-llvm -o both.ll");
    let assemble = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj a.ll -o a.o";
    folder.tool("llc-22", assemble);
    folder.write("a.dump", folder.tool("llvm-objdump-22", "-d a.o"));
    for files in [
        "a.ll --asm a.dump",
        "a.ll --llc llc-22",
        "a.ll --asm a.s",
        "both.ll --llc llc-22",
    ] {
        let outcome = folder.negzero(&format!("check {files} --format json"));
        let expected = ["proved", "tested", "miscompile"];
        assert_eq!(outcome.field("verdict"), expected, "{}", outcome.stderr);
        assert_eq!(outcome.field("cpu"), ["gfx1100"; 3]);
    }
    clang("--cuda-device-only --gpu-bundle-output --offload-arch=gfx900 -emit-llvm -o two.ll");
    let outcome = folder.negzero("check two.ll");
    outcome.ends_with(2).says("give clang one --offload-arch");
}

#[test]
fn opencl_is_checked_as_clang_writes_it() {
    let kernel = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        __kernel void scale(__global half *out, float factor, int n) {
            int i = __builtin_amdgcn_workitem_id_x();
            if (i < n) out[i] = -factor;
        }";
    let folder = Folder::holding("a.cl", kernel);
    let options = "--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -cl-no-stdinc -O2 -g a.cl";
    folder.tool("clang-22", &format!("{options} -S -emit-llvm -o a.ll"));
    folder.tool("clang-22", &format!("{options} -c -o a.o"));
    folder.write("a.dump", folder.tool("llvm-objdump-22", "-d -S a.o"));
    for code in ["--llc llc-22", "--asm a.dump"] {
        let outcome = folder.negzero(&format!("check a.ll {code} --strict"));
        outcome.ends_with(0).says("@scale on gfx900");
    }
}

#[test]
fn a_malformed_function_does_not_cost_the_others() {
    let odd = FROM_ZERO.replace("@f", "@g").replace("fsub", "fsob");
    let folder = Folder::with(&(odd + FROM_ZERO));
    let function = |name: &str, ty: &str| {
        format!(
            "---\nname: {name}\nbody: |\n  %0:_({ty}) = G_IMPLICIT_DEF\n  \
                 %1:_(s32) = COPY $vgpr0\n  %2:_(s32) = G_FNEG %1\n  $vgpr0 = COPY %2\n"
        )
    };
    folder.write("a.mir", function("g", "q8") + &function("f", "s32"));
    let unknown = "a.ll: @g cannot be read: `fsob` is not an instruction (line 2)";
    for (command, cause) in [
        ("check a.ll --mcpu gfx900", unknown),
        ("check a.ll --mcpu gfx900 --llc llc-22", unknown),
        ("refine a.mir a.mir", "`q8` is not a type (line 4)"),
    ] {
        let outcome = folder.negzero(&format!("{command} --format json"));
        assert_eq!(outcome.field("verdict"), ["unsupported", "proved"]);
        outcome.ends_with(2).says(cause);
        let outcome = folder.negzero(&format!("{command} --function f --strict"));
        outcome.ends_with(0);
    }
}

#[test]
fn bad_input_names_its_cause() {
    let folder = example();
    folder.write("bad.ll", FROM_ZERO.replace("0.0,", "0.0"));
    folder.write("other.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"");
    let wide = "\u{feff}".encode_utf16().chain(FROM_ZERO.encode_utf16());
    folder.write("wide.ll", Vec::from_iter(wide.flat_map(u16::to_le_bytes)));
    folder.write("a.o", b"\x7fELF\x02\x01\x01\0");
    folder.write("cut.bc", b"BC\xc0\xde\x35\x14");
    folder.write("empty", "");
    for (arguments, cause) in [
        ("check bad.ll a.ll --mcpu gfx900", "bad.ll:2:23: "),
        ("check absent.ll --mcpu gfx900", "absent.ll: No such file"),
        ("check wide.ll --mcpu gfx900", "save it as UTF-8"),
        ("check cut.bc --mcpu gfx900", "this is bitcode"),
        ("check wrong.s --mcpu gfx900", "give this with --asm"),
        ("check a.ll --mcpu gfx900 --asm a.o", "not for an AMD GPU"),
        ("check a.ll --mcpu gfx900 --asm a.ll", "no AMDGPU code"),
        ("check a.ll --mcpu gfx900 --asm empty", "no AMDGPU code"),
        ("check a.ll --mcpu gfx900 --asm other.s", "is for gfx1100"),
        ("check a.ll", "--mcpu"),
        ("check a.ll --mcpu gfx900,", "--mcpu"),
        ("check a.ll --mcpu gfx9000", "closest known are gfx900"),
        ("check a.ll --mcpu gfx900 --function g", "no function @g"),
        ("run a.ll --mcpu gfx900 --args 0x1,0x2", "arguments"),
        ("run a.ll --witness a.ll", "not a JSON record"),
        ("refine a.ll", "@src and @tgt"),
    ] {
        let outcome = folder.negzero(arguments).ends_with(2);
        assert!(
            outcome.stderr.contains(cause),
            "{arguments}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn input_with_nothing_to_check_says_so() {
    let folder = example();
    folder.write("empty", "");
    std::fs::create_dir(folder.path("tests")).unwrap();
    for (arguments, cause) in [
        ("check empty --mcpu gfx900", "empty defines no function"),
        ("compile empty --mcpu gfx900", "empty defines no function"),
        ("refine empty a.ll", "empty defines no function"),
        ("lit a.ll", "a.ll has no RUN line"),
        ("lit tests", "tests holds no .ll or .mir file"),
    ] {
        folder.negzero(arguments).ends_with(3).says(cause);
    }
}
