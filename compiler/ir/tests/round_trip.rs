//! The reader and the printer against LLVM's own.

mod common;

use std::process::Command;

use common::{run, shared_files};
use negzero_ir::*;

fn functions(text: &str) -> Vec<Function> {
    let definitions = parse_module(text).unwrap().functions.into_iter();
    definitions
        .map(|d| d.function.unwrap_or_else(|why| panic!("{}: {why}", d.name)))
        .collect()
}

/// The definitions as LLVM prints them, with no names, debug information or unused declarations.
fn normal_form(text: &str) -> String {
    run(
        "opt-22",
        &[
            "-S",
            "-passes=strip,strip-dead-prototypes",
            "-mtriple=amdgcn",
        ],
        text,
    )
}

/// What `llvm-diff` finds between two modules, if anything. It reports a missing function
/// without failing.
fn llvm_diff(left: &str, right: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let paths = [("a.ll", left), ("b.ll", right)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    let diff = Command::new("llvm-diff-22").args(paths).output().unwrap();
    let report = String::from_utf8_lossy(&diff.stderr);
    (!diff.status.success() || !report.is_empty()).then(|| report.into_owned())
}

/// The first instruction that LLVM prints differently. `llvm-diff` passes over flags, alignments
/// and metadata.
fn text_diff(left: &str, right: &str) -> Option<String> {
    fn instructions(text: &str) -> Vec<Vec<&str>> {
        let matters = |word: &&str| {
            let is_reference = word
                .strip_prefix(['#', '!'])
                .is_some_and(|it| it.parse::<u32>().is_ok());
            !matches!(*word, "tail" | "") && !is_reference
        };
        // Named types are expanded, and `range` on a call is printed as metadata.
        let respelled = |line: &str| line.contains("i32 1, i32 0") || line.contains("workitem");
        let lines = text
            .lines()
            .filter(|line| line.starts_with("  ") && !respelled(line));
        lines
            .map(|line| line.split([' ', ',']).filter(matters).collect())
            .collect()
    }
    let (left, right) = (instructions(left), instructions(right));
    let at = (0..left.len().max(right.len())).find(|&at| left.get(at) != right.get(at))?;
    Some(format!("{:?} against {:?}", left.get(at), right.get(at)))
}

fn assert_round_trip(text: &str) {
    let printed = print_module(&functions(text));
    assert_eq!(print_module(&functions(&printed)), printed);

    let (original, ours) = (normal_form(text), normal_form(&printed));
    assert_eq!(llvm_diff(&original, &ours), None);
    assert_eq!(text_diff(&original, &ours), None);
    assert_eq!(
        print_module(&functions(&original)),
        print_module(&functions(&ours))
    );
}

#[test]
fn the_comparisons_see_a_misreading() {
    let text = "define float @f(float %x) {
          %y = fadd nsz float %x, 0.0
          ret float %y
        }";
    let original = normal_form(text);
    for (old, new, is_structure) in [
        ("fadd", "fsub", true),
        ("0.0", "-0.0", true),
        ("float %y", "float %x", true),
        (text, "", true),
        ("nsz", "", false),
    ] {
        let misread = normal_form(&text.replace(old, new));
        assert!(
            !is_structure || llvm_diff(&original, &misread).is_some(),
            "{old}"
        );
        assert!(text_diff(&original, &misread).is_some(), "{old}");
    }
}

#[test]
fn every_construct_survives_printing() {
    assert_round_trip(include_str!("syntax.ll"));
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn shared_tests_survive_printing() {
    for path in shared_files("ll") {
        println!("{}", path.display());
        assert_round_trip(&std::fs::read_to_string(path).unwrap());
    }
}

#[test]
fn llvm_knows_every_intrinsic_by_our_name_and_signature() {
    let mut functions = Vec::new();
    for (number, &intrinsic) in Intrinsic::ALL.iter().enumerate() {
        let float = if intrinsic.signature().contains('E') {
            "<2 x float>"
        } else {
            "float"
        };
        let ty = |word: &str| {
            let word = word
                .replace("v2f16", "<2 x half>")
                .replace("p4", "ptr addrspace(4)")
                .replace('F', float)
                .replace('E', "float");
            word.replace(['I', 'T'], "i32")
                .replace('B', "i1")
                .replace('#', "")
        };
        let (result, args) = intrinsic
            .signature()
            .split_once(' ')
            .unwrap_or((intrinsic.signature(), ""));
        let args: Vec<_> = args
            .split_whitespace()
            .map(|w| ty(w) + " zeroinitializer")
            .collect();
        let call = format!(
            "call {} @{}({})",
            ty(result),
            intrinsic.name(),
            args.join(", ")
        );
        functions.extend(self::functions(&format!(
            "define void @f{number}() {{\n{call}\nret void\n}}"
        )));
        let first = functions[number].instructions().next().unwrap();
        assert_eq!(first.kind.opcode(), intrinsic.name());
    }
    let printed = print_module(&functions);
    let checked = run("opt-22", &["-S"], &printed);
    // LLVM gives attributes to the declarations that it knows.
    let unknown = checked
        .lines()
        .filter(|line| line.starts_with("declare") && line.ends_with(')'));
    // These two came after LLVM 22.
    let unknown = unknown.filter(|line| !line.contains("asyncmark"));
    assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
    for line in printed.lines().filter(|line| line.starts_with("declare")) {
        let name = &line[line.find('@').unwrap()..=line.rfind('(').unwrap()];
        let upgraded = [
            "readfirstlane",
            "readlane",
            "writelane",
            "permlane16(",
            "permlanex16(",
            "permlane64(",
            "amdgcn.ldexp",
            "fp16",
        ]
        .iter()
        .any(|n| name.contains(n));
        assert!(upgraded || checked.contains(name), "{name}");
    }
}

const KERNEL: &str = "
typedef struct { float scale; half bias; int n; } Params;
__constant float table[2] = {1.5f, 2.5f};
__attribute__((noinline)) float helper(float x) { return x * table[x > 0]; }
__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void scale(__global float4 *out, __global int *count, Params p) {
    __local float shared[64];
    int id = __builtin_amdgcn_workitem_id_x();
    shared[id] = helper(out[id].y);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, \"workgroup\");
    __builtin_amdgcn_s_barrier();
    for (int i = 0; i < p.n; i++) out[i] = out[i].wzyx * p.scale + shared[3] / (float)p.bias;
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
}";

fn clang(level: &str) -> String {
    let flags = "-x cl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -cl-no-stdinc -g -S -emit-llvm -o - -";
    let args: Vec<_> = flags.split(' ').chain([level]).collect();
    let prelude = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef float float4 __attribute__((ext_vector_type(4)));";
    run("clang-22", &args, &format!("{prelude}{KERNEL}"))
}

#[test]
fn clang_output_is_read_with_its_calls_barriers_and_atomics() {
    for level in ["-O0", "-O2"] {
        let text = clang(level);
        assert_eq!(
            parse_module(&text).unwrap().triple.as_deref(),
            Some("amdgcn-amd-amdhsa")
        );
        let functions = functions(&text);
        let instructions = functions.iter().flat_map(Function::instructions);
        let known = instructions.filter(|it| !matches!(it.kind, InstructionKind::Opaque { .. }));
        let opcodes = Vec::from_iter(known.map(|it| it.kind.opcode()));
        for opcode in ["call", "llvm.amdgcn.s.barrier", "fence", "atomicrmw"] {
            assert!(opcodes.contains(&opcode), "{opcode} in {opcodes:?}");
        }
        let kernel = functions
            .iter()
            .find(|f| f.calling_conv == CallingConv::Kernel)
            .unwrap();
        assert_eq!(
            kernel.attrs.get(FunctionAttrs::WORK_GROUP_SIZE),
            Some("64,1,1")
        );
        run("opt-22", &["-disable-output"], &print_module(&functions));
    }
}

#[test]
fn narrowing_keeps_lines_and_stays_valid() {
    let text = clang("-O2");
    let whole = parse_module(&text).unwrap();
    for definition in &whole.functions {
        let needed = definition.function.as_ref().unwrap().with_callees();
        let is_needed = |name: &str| needed.iter().any(|it| it.name == name);
        let narrowed = keep_functions(&text, is_needed).unwrap();
        let kept = whole.functions.iter().filter(|it| is_needed(&it.name));
        assert_eq!(
            parse_module(&narrowed).unwrap().functions,
            Vec::from_iter(kept.cloned())
        );
        let alone = keep_functions(&text, |name| name == definition.name).unwrap();
        assert_eq!(parse_module(&alone).unwrap().functions.len(), 1);
        run("opt-22", &["-disable-output"], &alone);
        run("opt-22", &["-disable-output"], &narrowed);
    }
}
