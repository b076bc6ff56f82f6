//! The fields of the MODE register.
//!
//! Rounding and the IEEE and clamp bits must be constant for a float instruction to have a meaning
//! here. The denormal bits may be unknown, as they are under a `dynamic` denormal mode.

use negzero_isa::{Feature, Target};
use negzero_term::{Format, Graph, Rounding, Term};

const DENORMALS: u32 = 4;
const DX10_CLAMP: u32 = 8;
const IEEE: u32 = 9;
const FP16_OVERFLOW: u32 = 23;

/// MODE's fields. Pairs hold the field for f32, then the one for f64 and f16.
#[derive(Clone, Copy)]
pub(in crate::amdgpu) struct Mode {
    pub bits: Term,
    /// Why float instructions have no meaning here in this mode, if they have none.
    pub unmodelled: Option<&'static str>,
    rounding: [Rounding; 2],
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
        use Rounding::{Down, NearestEven, TowardZero, Up};
        let mut unmodelled = None;
        let mut field = |low, width| {
            g.value(g.extract(bits, low, width)).unwrap_or_else(|| {
                unmodelled = Some("float arithmetic under a MODE that is not constant");
                0
            })
        };
        let rounding =
            [0, 2].map(|low| [NearestEven, Up, Down, TowardZero][field(low, 2) as usize]);
        let has_bits = target.has(Feature::IeeeModeBit);
        let ieee = has_bits && field(IEEE, 1) == 1;
        let clamps_nan_to_zero = !has_bits || field(DX10_CLAMP, 1) == 1;
        if field(FP16_OVERFLOW, 1) == 1 {
            unmodelled = Some("float arithmetic with MODE's FP16_OVFL bit set");
        }
        let cleared = |positions: [u32; 2]| positions.map(|at| g.not(g.bit(bits, DENORMALS + at)));
        Mode {
            bits,
            unmodelled,
            rounding,
            flushes_inputs: cleared([0, 2]),
            flushes_outputs: cleared([1, 3]),
            never: g.bool(false),
            controls_f16: target.has(Feature::Insts16),
            ieee,
            quiets: ieee || !has_bits,
            clamps_nan_to_zero,
        }
    }

    fn field(format: Format) -> usize {
        usize::from(matches!(format, Format::F16 | Format::F64))
    }

    pub fn rounding(&self, format: Format) -> Rounding {
        self.rounding[Self::field(format)]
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
            fields[Self::field(format)]
        }
    }
}

/// One of two MODE values, chosen bit by bit so that the bits they share stay constant.
pub(super) fn select(g: &Graph, condition: Term, then: Term, otherwise: Term) -> Term {
    if then == otherwise {
        return then;
    }
    let bits = (0..32).map(|at| g.ite(condition, g.bit(then, at), g.bit(otherwise, at)));
    g.join(&bits.collect::<Vec<_>>())
}
