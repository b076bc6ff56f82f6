//! What the reader makes of literals, unusual files and bad input.

use negzero_ir::*;

fn only(text: &str) -> Result<Function, Unsupported> {
    parse_module(text).unwrap().functions.remove(0).function
}

fn returning(ty: &str, value: &str) -> Result<(u64, bool), ParseError> {
    let module = parse_module(&format!("define {ty} @f() {{ ret {ty} {value} }}"))?;
    let function = module.functions[0].function.as_ref().unwrap();
    let constant = function.operands().next().and_then(Operand::as_constant);
    Ok((
        constant.and_then(Constant::bits).unwrap(),
        module.newer_syntax,
    ))
}

#[test]
fn literals_give_their_bits_and_tell_the_syntax() {
    for (ty, text, bits, newer) in [
        ("float", "-0.0", 0x8000_0000, false),
        ("float", "0x7FF4000000000000", 0x7fa0_0000, false),
        ("float", "0x36A0000000000000", 1, false),
        ("half", "0xFFF8040000000000", 0xfe01, false),
        ("half", "6.5504e+04", 0x7bff, false),
        ("bfloat", "0xR3F80", 0x3f80, false),
        ("double", "0.1", 0x3fb9_9999_9999_999a, false),
        ("i16", "-2", 0xfffe, false),
        ("i32", "u0x80000000", 0x8000_0000, false),
        ("float", "0.1", 0x3dcc_cccd, true),
        // Through a double, this would round to the tie and then down.
        ("half", "1.0004882812500000000001e0", 0x3c01, true),
        ("float", "0x1.8p1", 0x4040_0000, true),
        ("bfloat", "f0x3E03", 0x3e03, true),
        ("half", "-inf", 0xfc00, true),
        ("float", "+qnan", 0x7fc0_0000, true),
        ("float", "-nan(0x123)", 0xffc0_0123, true),
        ("double", "+snan(0x1)", 0x7ff0_0000_0000_0001, true),
    ] {
        assert_eq!(returning(ty, text), Ok((bits, newer)), "{ty} {text}");
    }
    for text in [
        "1",
        "0x3F800000",
        "0xH3C00",
        "f0x3C00",
        "inf",
        "+snan(0x0)",
        "1.0e99",
        "1.0e-99",
    ] {
        assert!(returning("float", text).is_err(), "{text}");
    }
}

#[test]
fn both_spellings_of_denormal_modes_agree() {
    let attrs = |text| {
        only(&format!("define void @f() {text} {{ ret void }}"))
            .unwrap()
            .attrs
    };
    let old = attrs(r#""denormal-fp-math"="dynamic" "denormal-fp-math-f32"="preserve-sign,ieee""#);
    let new = attrs("denormal_fpenv(dynamic, float: preservesign|ieee)");
    for &kind in FloatKind::ALL {
        assert_eq!(old.denormal_mode(kind), new.denormal_mode(kind));
    }
    let expected = DenormalMode {
        output: Denormal::PreserveSign,
        input: Denormal::Ieee,
    };
    assert_eq!(new.denormal_mode(FloatKind::Single), expected);
    assert_eq!(new.denormal_mode(FloatKind::Half).input, Denormal::Dynamic);
}

#[test]
fn an_attribute_beats_a_switch() {
    let flags = [
        "-mcpu=fiji",
        "--enable-no-signed-zeros-fp-math",
        "-enable-no-nans-fp-math=1",
        "-fp-contract",
        "fast",
    ];
    let function = only(r#"define void @f() "no-nans-fp-math"="false" { ret void }"#).unwrap();
    let applied = Options::from_flags(&flags).unwrap().apply(&function);
    assert_eq!(
        applied.attrs.fast_math(),
        FastMath::NSZ | FastMath::CONTRACT
    );
    assert!(Options::from_flags(&["-denormal-fp-math=flush"]).is_err());
}

#[test]
fn layout_is_that_of_amdgpu() {
    let three = |element| Type::vector(3, element);
    let fields = vec![
        Type::Ptr(1),
        Type::I8,
        Type::F16,
        three(Type::F32),
        Type::I1,
        three(Type::F16),
        Type::F64,
        Type::Ptr(3),
    ];
    let ty = Type::structure(fields);
    assert_eq!(ty.field_offsets(), [0, 8, 10, 16, 32, 40, 48, 56]);
    assert_eq!((ty.alloc_size(), three(Type::F16).store_size()), (64, 6));
    assert_eq!(ty.member_at(&[4]), Some((&Type::I1, 6)));
}

#[test]
fn typed_pointers_and_declared_attributes_are_read() {
    let function = only(
        "%list = type { %list*, float }
        declare nofpclass(nan) float @llvm.fabs.f32(float nofpclass(inf))
        define float @f(%list addrspace(1)* %p, void (i32)* %callback) {
          %q = getelementptr %list, %list addrspace(1)* %p, i32 0, i32 1
          %x = load float, float addrspace(1)* %q, !tbaa !0
          %y = call nofpclass(nzero) float @llvm.fabs.f32(float %x)
          ret float %y
        }",
    )
    .unwrap();
    let printer = Printer::new(&function);
    let lines: Vec<_> = function
        .instructions()
        .map(|i| printer.instruction(i))
        .collect();
    assert_eq!(
        lines,
        [
            "%q = getelementptr { ptr, float }, ptr addrspace(1) %p, i32 0, i32 1",
            "%x = load float, ptr addrspace(1) %q, align 4",
            "%y = call nofpclass(nan nzero) float @llvm.fabs.f32(float nofpclass(inf) %x)",
        ]
    );
    assert!(function.attrs.has(FunctionAttrs::ALIAS_METADATA));
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let clean = include_str!("syntax.ll");
    let saved = format!(
        "\u{feff}{}",
        clean
            .replace("  ", "\t")
            .replace("}\n", "} ; ¬\n")
            .replace('\n', "\r\n")
    );
    assert_eq!(parse_module(&saved), parse_module(clean));
}

#[test]
fn what_is_not_modelled_costs_only_its_own_function() {
    let deep = format!("{}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    let doubling: String = (0..40)
        .map(|i| format!("%t{} = type {{ %t{i}, %t{i} }} ", i + 1))
        .collect();
    for (header, reason) in [
        ("void @f(fp128 %x)", "the type fp128"),
        ("void @f(<vscale x 2 x i8> %x)", "vscale"),
        ("void @f(<5000 x i8> %x)", "more than 1024 elements"),
        ("void @f(i32, ...)", "variable arguments"),
        ("void @f(ptr swiftself %x)", "`swiftself`"),
        ("amdgpu_cs_chain void @f()", "`amdgpu_cs_chain`"),
        (&format!("void @f({deep} %x)"), "nesting"),
        ("void @f(%t25 %x)", "too large"),
    ] {
        let text = format!(
            "%t0 = type i8 {doubling} define {header} {{ ret void }}\ndefine void @g() {{ ret void }}"
        );
        let module = parse_module(&text).unwrap();
        let why = module.functions[0].function.as_ref().unwrap_err();
        assert!(why.reason.contains(reason) && why.line == 1, "{why}");
        assert!(module.functions[1].function.is_ok());
    }
}

#[test]
fn functions_share_one_limit_on_what_references_expand_to() {
    let function = |number| format!("define void @f{number}(%t %x) {{ ret void }}\n");
    let functions: String = (0..101).map(function).collect();
    let callback = format!("%t = type void (i8{})*\n", ", i8".repeat(39_997));
    let definitions = parse_module(&(callback + &functions)).unwrap().functions;
    assert!(definitions[99].function.is_ok());
    let why = definitions[100].function.as_ref().unwrap_err();
    assert!(why.reason.contains("8000000 elements"), "{why}");
}

#[test]
fn a_machine_function_is_not_read_without_its_attributes() {
    let text = "--- |\n  define void @f(fp128 %x) \"no-nans-fp-math\"=\"true\" { ret void }\n---\nname: f\n";
    let why = mir::salvage_file(text).unwrap().remove(0).function;
    assert_eq!(why.unwrap_err().to_string(), "the type fp128 (line 2)");
}

#[test]
fn malformed_text_gets_a_place_and_a_cause() {
    for (body, error) in [
        (
            "%y = fadd float %x, %z\nret float %y",
            "2:21: %z is not defined",
        ),
        (
            "%y = fadd float %y, %x\nret float %y",
            "2:1: %y is used where it may not be defined",
        ),
        (
            "%y = add float %x, %x\nret float %y",
            "2:1: add cannot take (float, float) and give float",
        ),
        (
            "%y = fneg half %x\nret float %x",
            "2:16: %x is half here, but float elsewhere",
        ),
        (
            "%x = fneg float %x\nret float %x",
            "2:1: %x is defined twice",
        ),
        (
            "%y = fnag float %x\nret float %x",
            "2:6: `fnag` is not an instruction",
        ),
        (
            "%y = fadd nuw float %x, %x\nret float %y",
            "2:1: fadd of float cannot have these flags",
        ),
        (
            "%y = fneg float %x",
            "3:1: the block before this has no terminator",
        ),
        (
            "ret i32 0",
            "2:1: ret of i32 in a function that returns float",
        ),
        ("br label %nowhere", "2:10: %nowhere is not defined"),
        ("ret float é", "2:11: unexpected character 'é'"),
        ("ret <2 x float", "2:5: this `<` is never closed"),
        (
            "br label %b\nb: %p = phi float [%x, %b]\nret float %p",
            "3:1: phi needs one value for each edge to its block",
        ),
        (
            "br i1 true, label %a, label %b\na: %y = fneg float %x\nbr label %b\nb:\nret float %y",
            "6:1: %y is used where it may not be defined",
        ),
    ] {
        let text = format!("define float @f(float %x) {{\n{body}\n}}");
        assert_eq!(parse_module(&text).unwrap_err().to_string(), error);
    }
    assert_eq!(parse_module("v_add_f32 v0, v1").unwrap_err().column, 1);
}

#[test]
fn damaged_text_never_panics_and_what_is_accepted_prints() {
    let words: Vec<_> = include_str!("syntax.ll")
        .split_inclusive([' ', '\n', '(', ','])
        .collect();
    let mut accepted = 0;
    for index in 0..words.len() {
        for other in [
            "",
            words[(index * 37 + 11) % words.len()],
            words[(index * 101) % words.len()],
        ] {
            let text = [&words[..index], &[other], &words[index + 1..]]
                .concat()
                .concat();
            let Ok(module) = parse_module(&text) else {
                continue;
            };
            let printed = print_module(module.functions.iter().flat_map(|d| &d.function));
            assert!(parse_module(&printed).is_ok(), "{printed}");
            accepted += 1;
        }
    }
    assert!(accepted > 0 && accepted < words.len());
}

#[test]
fn promises_and_what_is_unmodelled_survive_printing() {
    let text = "define ptr @f(ptr writeonly initializes((0, 4), (8, 9)) %p, ptr %q) {
        %r = load ptr, ptr %q, !dereferenceable_or_null !{i64 8}, !tbaa !{}, !odd !{}
        ret ptr %r
    }";
    let read = |text: &str| {
        parse_module(text)
            .unwrap()
            .functions
            .remove(0)
            .function
            .unwrap()
    };
    let again = read(&read(text).to_string());
    let loaded = again.instructions().next().unwrap().result.unwrap();
    assert_eq!(
        again.promises(again.params[0].value).initializes,
        [0..4, 8..9]
    );
    assert_eq!(again.promises(loaded).dereferenceable_or_null, Some(8));
    assert_eq!(again.alias_tags(), read(text).alias_tags());
    assert_eq!(again.unmodelled().unwrap(), "the metadata `!odd`");
}
