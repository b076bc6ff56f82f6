//! A pixel shader's attributes.
//!
//! The attributes' values and the arithmetic on them are not modelled. Each interpolation is an
//! unknown function of its operands, so the two sides agree if they interpolate the same attribute
//! with the same operands.

use negzero_term::{Format, Graph, Kind, Term};

use super::float::any_nan_alike;

/// One channel of a pixel shader's attribute. Interpolating it is an unknown function.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub index: u8,
    pub channel: u8,
    /// The 32-bit value that says where the attributes are.
    pub m0: Term,
}

impl Attribute {
    /// `interp.mov`: the bits of a parameter, which is 0 for P10, 1 for P20 and 2 for P0.
    pub fn parameter(self, g: &Graph, parameter: u8) -> Term {
        let name = format!("interp.mov {parameter} of {self}");
        g.function(&name, Kind::Input, 32, &[self.m0])
    }

    /// `interp.p1`
    pub fn p1(self, g: &Graph, i: Term) -> Term {
        self.step(g, "p1", Format::F32, &[any_nan_alike(g, Format::F32, i)])
    }

    /// `interp.p2`
    pub fn p2(self, g: &Graph, p1: Term, j: Term) -> Term {
        self.step(
            g,
            "p2",
            Format::F32,
            &[p1, j].map(|x| any_nan_alike(g, Format::F32, x)),
        )
    }

    /// `interp.p1.f16`, whose result is an f32.
    pub fn p1_f16(self, g: &Graph, high: bool, i: Term) -> Term {
        self.p1_f16_from(g, high, i, self.parameter(g, 2))
    }

    /// `v_interp_p1lv_f16`, which takes P0 from a register.
    pub fn p1_f16_from(self, g: &Graph, high: bool, i: Term, p0: Term) -> Term {
        let name = if high { "p1.f16 high" } else { "p1.f16" };
        self.step(
            g,
            name,
            Format::F32,
            &[any_nan_alike(g, Format::F32, i), p0],
        )
    }

    /// `interp.p2.f16`, whose operands are f32.
    pub fn p2_f16(self, g: &Graph, high: bool, p1: Term, j: Term) -> Term {
        let name = if high { "p2.f16 high" } else { "p2.f16" };
        self.step(
            g,
            name,
            Format::F16,
            &[p1, j].map(|x| any_nan_alike(g, Format::F32, x)),
        )
    }

    fn step(self, g: &Graph, name: &str, format: Format, operands: &[Term]) -> Term {
        let name = format!("interp.{name} of {self}");
        let arguments = [operands, &[self.m0]].concat();
        let value = g.function(&name, Kind::Input, format.width(), &arguments);
        any_nan_alike(g, format, value)
    }
}

impl std::fmt::Display for Attribute {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "attribute {} channel {}", self.index, self.channel)
    }
}
