//! The conversions of narrow formats and the matrix instructions, which `hardware` lists.

use super::builder::*;
use super::chips::*;
use crate::amdgpu::row::Action;
use crate::hardware::conversion::{CONVERSIONS, Code, Introduced};
use crate::hardware::matrices::{Input, MATRICES, Unit};

pub(super) fn rows(t: &mut Table) {
    for conversion in CONVERSIONS.iter() {
        let chips = match conversion.introduced {
            Introduced::Gfx942 => CDNA3 | since(GFX11_7),
            Introduced::Gfx950 => GFX950,
            Introduced::Gfx1250 => SINCE_1250,
        };
        t.row(
            format!("v_{}", conversion.name),
            chips,
            Action::Convert(conversion),
        );
        t.source(MEASURED).disputed(
            ALL.without(GFX12_0),
            "nobody has measured its NaNs, scales and random bits",
        );
    }
    for matrix in MATRICES.iter() {
        let chips = match (matrix.unit, matrix.inputs[0]) {
            (Unit::Gfx908, Input::Narrow(Code::Bf16)) => GFX908 | GFX90A,
            (Unit::Gfx908, Input::Integer(_)) if matrix.blocks == 1 => GFX908 | GFX90A,
            (Unit::Gfx908, _) => GFX908 | CDNA2,
            (Unit::Gfx90a, _) => CDNA2,
            (Unit::Gfx942, Input::Xf32) => GFX942,
            (Unit::Gfx942, _) => CDNA3,
            (Unit::Gfx950, _) => GFX950,
            (Unit::Gfx11, _) => GFX11_0 | GFX11_5,
            (Unit::Gfx12, _) => GFX11_7 | GFX12_0,
            (Unit::Gfx1250, _) => GFX1250,
        };
        t.row(
            format!("v_{}", matrix.name),
            chips & since(GFX942),
            Action::Matrix(matrix),
        );
        if let Some(name) = &matrix.old_name {
            t.also(format!("v_{name}"), chips);
        }
        if !matches!(matrix.inputs[0], Input::Integer(_) | Input::Float(_)) {
            t.source("AMD's matrix calculator, rocjitsu's measurements and MMA-Sim");
            t.disputed(
                GFX908 | GFX950 | GFX11_7 | GFX1250,
                "nobody has measured how it rounds",
            );
        }
    }
}
