//! Dot products of the items in two registers.

use negzero_term::Term;

use super::builder::*;
use super::chips::*;
use crate::amdgpu::row::Type::{DotOptions, Old};
use crate::amdgpu::row::*;
use crate::hardware::conversion::Code;
use crate::hardware::dot::{self, Adder, EXACT_SUMS};

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    let (cdna, rdna2, rdna3) = (between(GFX906, GFX950), GFX1011 | GFX10_3, between(GFX11, GFX12_0));
    let accumulating = between(GFX908, GFX950);
    let floats = |code| DotItems::Floats([code; 2]);
    let mut row = |name: &str, chips, items, result: Type, addend| {
        // Those with a 16-bit result are VOP3, and the accumulating ones VOP2.
        let form = DotForm { items, is_packed: addend != Old && result.width() == 32 };
        t.alu(name, chips, result, &[B32, B32, addend, DotOptions], meaning).form(Form::Dot(form)).denormals(Denormals::Kept).nan(Nan::Own);
        if result.format().is_some() {
            t.source(MEASURED).disputed(until(GFX10) | GFX11_7, "nobody has measured how it rounds");
        }
    };
    row("v_dot2_f32_f16", cdna | rdna2 | rdna3, floats(Code::F16), F32, F32);
    row("v_dot2_f32_bf16", GFX950 | rdna3, floats(Code::Bf16), F32, F32);
    row("v_dot2_f16_f16", rdna3, floats(Code::F16), F16, F16);
    row("v_dot2_bf16_bf16", rdna3, floats(Code::Bf16), BF16, BF16);
    row("v_dot2c_f32_f16", accumulating | rdna2 | GFX11, floats(Code::F16), F32, Old);
    row("v_dot2c_f32_bf16", GFX950, floats(Code::Bf16), F32, Old);
    row("v_dot2acc_f32_f16", GFX11, floats(Code::F16), F32, Old);
    row("v_dual_dot2acc_f32_f16", rdna3, floats(Code::F16), F32, Old);
    row("v_dual_dot2acc_f32_bf16", rdna3, floats(Code::Bf16), F32, Old);
    for codes in [Code::Fp8, Code::Bf8].map(|a| [Code::Fp8, Code::Bf8].map(|b| [a, b])).concat() {
        row(&format!("v_dot4_f32_{}_{}", codes[0].name(), codes[1].name()), GFX11_7 | GFX12_0, DotItems::Floats(codes), F32, F32);
    }
    for bits in [16, 8, 4] {
        let (count, later) = (32 / bits, since(GFX11).when(bits != 16));
        row(&format!("v_dot{count}_u32_u{bits}"), cdna | rdna2 | later, DotItems::Integers(bits, Some(false)), B32, B32);
        row(&format!("v_dot{count}_i32_i{bits}"), cdna | rdna2, DotItems::Integers(bits, Some(true)), I32, I32);
        row(&format!("v_dot{count}_i32_iu{bits}"), later, DotItems::Integers(bits, None), I32, I32);
        // From gfx11 the assembler takes this for another name of the one above.
        row(&format!("v_dot{count}_i32_i{bits}"), later, DotItems::Integers(bits, None), I32, I32);
        row(&format!("v_dot{count}c_i32_i{bits}"), accumulating | rdna2.when(bits == 8), DotItems::Integers(bits, Some(true)), I32, Old);
    }
}

fn meaning(o: &Operation) -> Term {
    let Form::Dot(form) = o.row.form else {
        unreachable!("only the rows above have this meaning");
    };
    let (version, operands) = (o.machine.target.version(), [o.a, o.b, o.c]);
    let [clamps, first, second] = [0, 1, 2].map(|bit| o.value(o.bit(o.d, bit)) == Some(1));
    match form.items {
        DotItems::Integers(width, signs) => dot::integer_dot(
            o,
            width,
            signs.map_or([first, second], |it| [it; 2]),
            operands,
            clamps,
        ),
        DotItems::Floats(codes) => {
            if Adder::of_dots(version) == Adder::Unmeasured {
                o.machine.assume(EXACT_SUMS);
            }
            dot::float_dot(
                o,
                version,
                (codes.map(|it| it.on(version)), o.format()),
                operands,
                clamps,
            )
        }
    }
}
