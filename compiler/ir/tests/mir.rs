//! The MIR reader, and the translation of generic MIR against LLVM's legalizer and folder.

mod common;

use common::{run, shared_files};
use negzero_ir::mir::{self, Operand, Output, Side, Unit};
use negzero_ir::{Constant, Denormal, FastMath, FloatKind, Type, parse_module, print_module};

fn after_pass(pass: &str, cpu: &str, text: &str) -> Vec<mir::Function> {
    let args = [
        "-x",
        "mir",
        "-mtriple=amdgcn",
        "-mcpu",
        cpu,
        "-run-pass",
        pass,
        "-o",
        "-",
    ];
    mir::parse_file(&run("llc-22", &args, text)).unwrap()
}

fn bare(body: &str) -> mir::Function {
    mir::Function {
        name: "f".into(),
        body: mir::parse_body(body, 1).unwrap(),
        ..Default::default()
    }
}

#[test]
fn selected_instructions_are_read_as_data() {
    let body = bare(
        "liveins: $vgpr1_vgpr2, $sgpr0
        undef %COPY1.sub1:vreg_64 = COPY killed $sgpr0 ; note
        %a:vgpr_32, dead %b:sreg_64 = nsz nofpexcept V_X_e64 -1, %COPY1.sub0(tied-def 0), 3 /* x, y */, %subreg.lo16, $vgpr2, implicit $mode, implicit-def dead $scc :: (load (s32), addrspace 1)",
    )
    .body;
    let last = &body.blocks[0].instructions[1];
    assert_eq!(
        (last.opcode.as_str(), last.fast_math, last.line),
        ("V_X_e64", FastMath::NSZ, 3)
    );
    assert_eq!(
        last.defs
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["%a", "%b"]
    );
    assert_eq!(
        last.operands[1].as_register().unwrap().to_string(),
        "%COPY1.sub0"
    );
    assert_eq!(
        last.operands[2..4],
        [
            Operand::Immediate(3),
            Operand::SubregisterIndex("lo16".into())
        ]
    );
    assert_eq!(
        (&*last.implicit_uses[0].name, &*last.implicit_defs[0].name),
        ("mode", "scc")
    );
    assert_eq!(body.registers["COPY1"].class.as_deref(), Some("vreg_64"));
    assert_eq!(body.inputs(), [Unit::Sgpr(0), Unit::Vgpr(2)]);
}

const FILE: &str = r#"# A comment
--- |
  define void @f() #0 { ret void }
  attributes #0 = { "no-nans-fp-math"="true" }
...
---
name: f
machineFunctionInfo:
  mode: { ieee: false, fp32-output-denormals: false }
body: |
  bb.0:
    liveins: $vgpr0
    %0:_(<2 x s16>) = COPY $vgpr0
    %1:_(<2 x s16>) = nnan G_FNEG %0
    $vgpr0 = COPY %1
    S_ENDPGM 0, implicit %0
...
"#;

#[test]
fn mode_and_attributes_reach_the_translation() {
    let saved = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    for function in [
        mir::parse_file(&saved).unwrap().remove(0),
        after_pass("none", "gfx900", FILE).remove(0),
    ] {
        let ir = mir::to_ir(&function, Side::Source, &[Unit::Sgpr(4)]).unwrap();
        assert_eq!(ir.inputs, [Unit::Sgpr(4), Unit::Vgpr(0)]);
        assert_eq!(
            ir.outputs,
            [Output::Register(Unit::Vgpr(0)), Output::Implicit(0)]
        );
        assert_eq!(
            ir.function.return_type,
            Type::structure(vec![Type::vector(2, Type::I16); 2])
        );
        let (attrs, single) = (
            &ir.function.attrs,
            ir.function.attrs.denormal_mode(FloatKind::Single),
        );
        assert_eq!(
            (single.output, single.input),
            (Denormal::PreserveSign, Denormal::Ieee)
        );
        assert!(!ir.function.ieee_mode() && attrs.fast_math() == FastMath::NNAN);
        let frozen = |side| {
            mir::to_ir(&function, side, &[])
                .unwrap()
                .function
                .to_string()
                .contains("freeze")
        };
        assert!(frozen(Side::Target) && !frozen(Side::Source));
    }
}

/// Each line computes `%r` from `%a`, `%b` (32 bits), `%d` (64), `%h` (16) and `%v` (2 x 16).
const OPERATIONS: &str = "\
s32 G_FSUB %a, %b
s16 G_FMA %h, %h, %h
s64 G_INTRINSIC_ROUND %d
s64 G_FCEIL %d
s64 G_INTRINSIC_TRUNC %d
s64 G_FRINT %d
s32 G_FCOPYSIGN %a, %d
s64 G_FCOPYSIGN %d, %h
s16 G_FPTRUNC %d
s32 G_SITOFP %d
s32 G_UITOFP %d
s64 G_FPTOSI %a
s32 G_FMINNUM %a, %b
s1 G_IS_FPCLASS %d, 264
s1 G_FCMP floatpred(ult), %h, %h
s64 G_SUB %d, %d2
s64 G_ADD %d, %d2
s32 G_CTLZ %d
s32 G_CTTZ %d
s32 G_CTPOP %d
s32 G_ABS %a
s64 G_UBFX %d, %nine, %nine
s64 G_SBFX %d, %nine, %nine
s16 G_UMULH %h, %h
s64 G_SEXT_INREG %d, 9
s16 G_EXTRACT %d, 16
s64 G_INSERT %d, %h, 32
s32 G_UADDSAT %a, %b
<2 x s16> G_FMUL %v, %v
<2 x s16> G_SHUFFLE_VECTOR %v, %v, shufflemask(3, 0)
<2 x s16> G_BUILD_VECTOR_TRUNC %b, %a";

fn function_of(number: usize, line: &str) -> String {
    let (ty, operation) = line.split_at(line.find(" G_").unwrap());
    format!(
        "---\nname: f{number}\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr1
    %a:_(s32) = COPY $vgpr0\n    %b:_(s32) = COPY $vgpr1\n    %d:_(s64) = COPY $vgpr0_vgpr1
    %d2:_(s64) = G_MERGE_VALUES %b, %a\n    %h:_(s16) = G_TRUNC %b\n    %v:_(<2 x s16>) = COPY $vgpr1
    %nine:_(s32) = G_CONSTANT i32 9
    %r:_({ty}) ={operation}\n    S_ENDPGM 0, implicit %r\n...\n"
    )
}

/// What `opt` folds each function's result to, on each input.
fn folded_results(functions: &[mir::Function], side: Side) -> Vec<(String, Vec<Constant>)> {
    let inputs: [[u64; 2]; 3] = [
        [0xc2f6_e979, 0x4059_3c01],
        [0x4b00_0003, 0xc00c_b800],
        [0x3fc0_0000, 0],
    ];
    let mut cases = Vec::new();
    for function in functions {
        for (number, values) in inputs.iter().enumerate() {
            let mut case = mir::to_ir(function, side, &[Unit::Vgpr(0), Unit::Vgpr(1)])
                .unwrap()
                .function;
            for (param, value) in std::mem::take(&mut case.params).iter().zip(values) {
                case.replace_uses(param.value, &Constant::int(32, *value).into());
            }
            case.name += &format!(".{number}");
            cases.push(case);
        }
    }
    let folded = run(
        "opt-22",
        &["-S", "-passes=instcombine<no-verify-fixpoint>"],
        &print_module(&cases),
    );
    let result = |function: negzero_ir::Function| {
        let returned = function.blocks[0]
            .terminator
            .operand()
            .and_then(|o| o.as_constant());
        (
            function.name.clone(),
            returned.map_or(Vec::new(), Constant::leaves),
        )
    };
    parse_module(&folded)
        .unwrap()
        .functions
        .into_iter()
        .map(|d| result(d.function.unwrap()))
        .collect()
}

#[test]
fn an_operation_and_its_legalization_fold_to_the_same_value() {
    let text: String = OPERATIONS
        .lines()
        .enumerate()
        .map(|(n, line)| function_of(n, line))
        .collect();
    let before = folded_results(&mir::parse_file(&text).unwrap(), Side::Source);
    assert!(before.iter().all(|case| !case.1.is_empty()), "{before:?}");
    // The legalizer keeps these, so their values are given here: bits 9 to 17 of the input.
    let value_of = |opcode| {
        &before[3 * OPERATIONS
            .lines()
            .position(|line| line.contains(opcode))
            .unwrap()]
        .1
    };
    assert_eq!(*value_of("UBFX"), [Constant::int(64, 0x174)]);
    assert_eq!(*value_of("SBFX"), [Constant::int(64, !0x1ff | 0x174)]);
    for cpu in ["tahiti", "gfx900"] {
        let after = folded_results(&after_pass("legalizer", cpu, &text), Side::Target);
        // LLVM cannot fold every target intrinsic.
        let folded: Vec<_> = before
            .iter()
            .zip(&after)
            .filter(|pair| !pair.1.1.is_empty())
            .collect();
        assert!(
            folded.len() * 10 >= before.len() * 8,
            "{cpu}: {}",
            folded.len()
        );
        folded
            .into_iter()
            .for_each(|(before, after)| assert_eq!(before, after, "{cpu}"));
    }
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn shared_tests_translate_and_their_selections_are_read() {
    for path in shared_files("mir") {
        let text = std::fs::read_to_string(&path).unwrap();
        let sources = mir::parse_file(&text).unwrap();
        let is_legalizer = text.contains("-run-pass=legalizer");
        let targets = after_pass(
            if is_legalizer {
                "legalizer"
            } else {
                "instruction-select"
            },
            "fiji",
            &text,
        );
        assert_eq!(sources.len(), targets.len());
        for (source, target) in sources.iter().zip(&targets) {
            let before = mir::to_ir(source, Side::Source, &target.body.inputs()).unwrap();
            assert_eq!(before.inputs, target.body.inputs());
            if is_legalizer {
                let after = mir::to_ir(target, Side::Target, &before.inputs).unwrap();
                assert_eq!(before.function.return_type, after.function.return_type);
            }
        }
    }
}

#[test]
fn what_is_not_modelled_is_named() {
    for (line, reason) in [
        ("%1:_(s32) = G_LOAD %0 :: (load (s32))", "G_LOAD (line 2)"),
        (
            "%1:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.wqm), %0",
            "G_INTRINSIC @llvm.amdgcn.wqm (line 2)",
        ),
        (
            "%1:vgpr_32 = V_MOV_B32_e32 %0",
            "V_MOV_B32_e32 among generic instructions (line 2)",
        ),
        ("%1:_(s1) = COPY $vcc", "COPY of $vcc (line 2)"),
        (
            "%1:_(s32) = G_FADD %0",
            "G_FADD with these operands (line 2)",
        ),
        (
            "%1:_(s64) = G_FNEG %0",
            "G_FNEG of 32 bits to %1, which has 64 (line 2)",
        ),
    ] {
        let function = bare(&format!(
            "%0:_(s32) = COPY $vgpr0\n{line}\n$vgpr0 = COPY %1"
        ));
        assert_eq!(
            mir::to_ir(&function, Side::Source, &[])
                .unwrap_err()
                .to_string(),
            reason
        );
    }
    let error = mir::parse_file(&FILE.replace("%1:_(<2 x s16>)", "%1:_(<2 s16>)")).unwrap_err();
    assert_eq!(error.to_string(), "14:5: `<2 s16>` is not a type");
}

#[test]
fn damaged_text_never_panics_and_what_is_translated_is_valid() {
    let mut translated = 0;
    for line in OPERATIONS.lines() {
        let text = function_of(0, line);
        let words: Vec<_> = text.split_inclusive([' ', '\n', '(', ':']).collect();
        for index in 0..words.len() {
            for other in [
                "",
                "é",
                "s1) ",
                "<3 x s16>) ",
                "%v, ",
                "%h\n",
                words[index * 7 % words.len()],
            ] {
                let text = [&words[..index], &[other], &words[index + 1..]]
                    .concat()
                    .concat();
                for function in mir::parse_file(&text).unwrap_or_default() {
                    let Ok(ir) = mir::to_ir(&function, Side::Target, &[]) else {
                        continue;
                    };
                    assert_eq!(ir.function.verify(), Ok(()));
                    translated += 1;
                }
            }
        }
    }
    assert!(translated > 0);
}
