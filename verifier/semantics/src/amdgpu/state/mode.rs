//! The fields of the MODE register.
//!
//! The IEEE and clamp bits must be constant for a float instruction to have a meaning here. The
//! others may be unknown, as they are under a `dynamic` denormal or rounding mode.

use negzero_isa::{Feature, Target};
use negzero_term::{Format, Graph, Term};

use crate::hardware::mode::{
    DENORMALS, DX10_CLAMP, FP16_OVERFLOW, IEEE, field_of, rounding_fields,
};

/// MODE's fields. Pairs hold the field for f32, then the one for f64 and f16.
#[derive(Clone, Copy)]
pub(in crate::amdgpu) struct Mode {
    pub bits: Term,
    /// Why float instructions have no meaning here in this mode, if they have none.
    pub unmodelled: Option<&'static str>,
    pub rounding: [Term; 2],
    /// FP16_OVFL
    pub saturates: Term,
    flushes_inputs: [Term; 2],
    flushes_outputs: [Term; 2],
    never: Term,
    /// gfx6 and gfx7 have no field for f16, and keep its denormals.
    controls_f16: bool,
    /// The IEEE bit, on a processor that has it.
    pub ieee: bool,
    /// Whether arithmetic quiets a signalling NaN.
    pub quiets: bool,
    pub clamps_nan_to_zero: bool,
}

impl Mode {
    pub fn decode(g: &Graph, target: &Target, bits: Term) -> Mode {
        let mut unmodelled = None;
        let mut field = |low, width| {
            g.value(g.extract(bits, low, width)).unwrap_or_else(|| {
                unmodelled =
                    Some("float arithmetic under an IEEE or DX10_CLAMP bit that is not constant");
                0
            })
        };
        let has_bits = target.has(Feature::IeeeModeBit);
        let ieee = has_bits && field(IEEE, 1) == 1;
        let clamps_nan_to_zero = !has_bits || field(DX10_CLAMP, 1) == 1;
        let cleared = |positions: [u32; 2]| positions.map(|at| g.not(g.bit(bits, DENORMALS + at)));
        Mode {
            bits,
            unmodelled,
            rounding: rounding_fields(g, bits),
            saturates: g.bit(bits, FP16_OVERFLOW),
            flushes_inputs: cleared([0, 2]),
            flushes_outputs: cleared([1, 3]),
            never: g.bool(false),
            controls_f16: target.has(Feature::Insts16),
            ieee,
            quiets: ieee || !has_bits,
            clamps_nan_to_zero,
        }
    }

    pub fn flushes_inputs(&self, format: Format) -> Term {
        self.flushes(self.flushes_inputs, format)
    }

    pub fn flushes_outputs(&self, format: Format) -> Term {
        self.flushes(self.flushes_outputs, format)
    }

    fn flushes(&self, fields: [Term; 2], format: Format) -> Term {
        if format == Format::F16 && !self.controls_f16 {
            self.never
        } else {
            fields[field_of(format)]
        }
    }
}
