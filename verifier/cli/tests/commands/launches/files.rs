//! The files that a reporter has. Each gives the verdict of the plain pair, right or wrong.

use std::fs;

use super::{Build, HIP, NEGATED};
use crate::Folder;

#[test]
fn a_code_object_is_disassembled_with_its_descriptor_tables_and_callees() {
    for cpu in ["gfx942", "gfx1100"] {
        let build = Build::new(cpu, "-O2");
        build
            .launch("helped", |_| ())
            .break_code("tripled", NEGATED);
        for (code, verdict) in [("a.s", "proved"), ("wrong.s", "miscompile")] {
            let assemble =
                format!("-triple=amdgcn-amd-amdhsa -mcpu={cpu} -filetype=obj {code} -o a.o");
            build.0.tool("llvm-mc-22", &assemble);
            build.0.tool("ld.lld-22", "-shared a.o -o a.hsaco");
            let record = build.check("a.hsaco");
            assert_eq!(record["verdict"], verdict, "{record}");
        }
    }
}

#[test]
fn a_folder_of_save_temps_is_read_without_its_inlined_helpers() {
    let build = Build::usual();
    fs::create_dir(build.0.path("temps")).unwrap();
    build.0.tool("clang-22", &format!("{HIP} --offload-arch=gfx942 -O2 -c --no-gpu-bundle-output --save-temps=obj -o temps/a.o"));
    build.launch("helped", |_| ());
    let record = build
        .negzero("check temps --launch launch.json --format json")
        .record();
    assert_eq!(record["verdict"], "proved", "{record}");
    let functions = build
        .negzero("check temps --timeout 0.05 --format json")
        .field("function");
    assert!(
        functions.contains(&"tripled".to_owned())
            && !functions.iter().any(|it| it.contains("low_bits"))
    );
}

#[test]
fn demangled_labels_and_quoted_ir_are_read() {
    let (build, name) = (Build::usual(), "_Z7mangledPKfPfi");
    build.launch(name, |_| ()).break_code(name, NEGATED);
    let ir = build.0.read("a.ll");
    for quoted in [
        format!("It goes wrong on this:\n\n```llvm\n{ir}```\nThanks.\n"),
        format!("*** IR Dump After AMDGPUAttributorPass on [module] ***\n{ir}"),
    ] {
        build.0.write("a.ll", quoted);
        for (code, verdict) in [("a.s", "proved"), ("wrong.s", "miscompile")] {
            let demangled = build
                .0
                .read(code)
                .replace(name, "mangled(float const*, float*, int)");
            build.0.write("demangled.s", demangled);
            let record = build.check("demangled.s");
            assert_eq!(record["verdict"], verdict, "{record}");
        }
    }
}

#[test]
fn a_target_id_is_split_for_llc() {
    let folder = Folder::with(crate::FROM_ZERO);
    folder.script(
        "llc",
        "echo \"$@\" >> \"${0%/*}/arguments\"; exec llc-22 \"$@\"",
    );
    let record = folder
        .negzero("check a.ll --mcpu gfx90a:xnack- --llc ./llc --format json")
        .record();
    assert_ne!(record["verdict"], "unsupported", "{record}");
    let arguments = folder.read("arguments");
    assert!(
        arguments.contains("-xnack") && !arguments.contains("gfx90a:"),
        "{arguments}"
    );
}

/// As Triton prints it: without `contract`, and with a pointer of its own at the end.
const TRITON: &str = r#"source_filename = "LLVMDialectModule"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @square(ptr addrspace(1) %x, ptr addrspace(1) readnone %scratch) "amdgpu-flat-work-group-size"="1,128" {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %x, i32 %item
  %v = load float, ptr addrspace(1) %at
  %product = fmul float %v, %v
  %sum = fadd float %product, 3.0
  store float %sum, ptr addrspace(1) %at
  ret void
}
"#;

#[test]
fn a_triton_cache_folder_brings_its_contraction_and_its_group_size() {
    let build = Build(Folder::holding("square.llir", TRITON));
    let code = build
        .0
        .tool("llc-22", "-mcpu=gfx942 -fp-contract=fast square.llir -o -");
    build.0.write(
        "launch.txt",
        r#"{"grid": [1], "args": [{"buffer": "f32", "count": 128}]}"#,
    );
    for (fuses, code, verdict) in [
        (true, code.clone(), "proved"),
        (false, code.clone(), "miscompile"),
        (true, code.replace(NEGATED[0], NEGATED[1]), "miscompile"),
    ] {
        build.0.write("square.amdgcn", code);
        let metadata = format!(
            r#"{{"name": "square", "target": {{"backend": "hip", "arch": "gfx942", "warp_size": 64}}, "num_warps": 2, "shared": 0, "enable_fp_fusion": {fuses}}}"#
        );
        build.0.write("square.json", metadata);
        let record = build
            .negzero("check . --launch launch.txt --format json")
            .record();
        assert_eq!(record["verdict"], verdict, "{record}");
        assert_eq!(record["launch"]["workgroup"][0], 128);
    }
}

#[test]
fn an_unchecked_kernel_is_called_out_with_all_its_obstacles() {
    let folder = Folder::with(
        "define float @helper(float %x) {\n  ret float %x\n}\n\
         define amdgpu_kernel void @k() {\n  call void @llvm.amdgcn.first()\n  call void @llvm.amdgcn.second()\n  ret void\n}\n\
         declare void @llvm.amdgcn.first()\ndeclare void @llvm.amdgcn.second()\n",
    );
    folder.write(
        "a.s",
        "helper:\ns_setpc_b64 s[30:31]\nk:\nv_third v0\ns_endpgm\n",
    );
    let outcome = folder.negzero("check a.ll --mcpu gfx900 --asm a.s");
    (outcome
        .says("1 proved")
        .says("1 kernel could NOT be checked"))
    .says("amdgcn.first")
    .says("amdgcn.second")
    .says("v_third");
}
