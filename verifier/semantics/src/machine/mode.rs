//! The MODE register: its fields, and the instructions that read and write it.

use negzero_isa::{Feature, Instruction, OperandKind, Target};
use negzero_term::{Format, Graph, Rounding, Term};

use super::table::B32;
use super::{Location, Machine, Outcome};

const DENORMALS: u32 = 4;
const DX10_CLAMP: u32 = 8;
const IEEE: u32 = 9;
const FP16_OVERFLOW: u32 = 23;

/// MODE's fields. Pairs hold the field for f32, then the one for f64 and f16.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    bits: Term,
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

/// The bits that a `hwreg(...)` operand names.
struct HardwareField {
    /// `None` for MODE.
    register: Option<Location>,
    low: u32,
    width: u32,
}

impl Machine<'_> {
    /// Brings the decoded fields up to date with this path's MODE.
    pub(super) fn decode_mode(&mut self) {
        if self.mode.bits != self.state.mode {
            self.mode = Mode::decode(self.g, self.target, self.state.mode);
        }
    }

    /// `s_round_mode` and `s_denorm_mode`: four bits from `low` upward.
    pub(super) fn set_mode_field(&mut self, instruction: &Instruction, low: u32) -> Outcome<()> {
        let [value] = self.operands(instruction)?;
        let value = self.g.constant(4, self.immediate(value)? as u64);
        self.set_mode(low, value);
        Ok(())
    }

    pub(super) fn set_hardware_register(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [field, value] = self.operands(instruction)?;
        let field = self.hardware_field(&field.kind)?;
        let value = self.read_scalar(value, B32)?;
        let value = self.g.extract(value, 0, field.width);
        match field.register {
            None => self.set_mode(field.low, value),
            Some(location) => {
                let whole = self.g.insert(self.peek(location), field.low, value);
                self.state.registers.insert(location, whole);
            }
        }
        Ok(())
    }

    pub(super) fn get_hardware_register(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [destination, field] = self.operands(instruction)?;
        let field = self.hardware_field(&field.kind)?;
        let whole = match field.register {
            None => self.state.mode,
            Some(location) => self.peek(location),
        };
        self.write_scalar(destination, self.g.extract(whole, field.low, field.width))
    }

    fn set_mode(&mut self, low: u32, value: Term) {
        self.state.mode = self.g.insert(self.state.mode, low, value);
        self.record("mode".to_owned(), self.state.mode, None);
    }

    fn hardware_field(&self, operand: &OperandKind) -> Outcome<HardwareField> {
        use OperandKind::{Call, Integer, Symbol};
        let (id, low, width) = match operand {
            &Integer(code) => (Integer(code & 63), code >> 6 & 31, (code >> 11 & 31) + 1),
            Call { name, arguments } if name == "hwreg" => match &arguments[..] {
                [id] => (id.clone(), 0, 32),
                &[ref id, Integer(low @ 0..32), Integer(width @ 1..=32)] => {
                    (id.clone(), low, width)
                }
                _ => return self.refuse(format!("the operand `{operand}`")),
            },
            _ => return self.refuse(format!("the operand `{operand}`")),
        };
        let register = match &id {
            Integer(1) => None,
            Symbol(name) if name == "HW_REG_MODE" || name == "HW_REG_WAVE_MODE" => None,
            Symbol(name) if name == "HW_REG_FLAT_SCR_LO" => Some(Location::FlatScratchLo),
            Symbol(name) if name == "HW_REG_FLAT_SCR_HI" => Some(Location::FlatScratchHi),
            _ => return self.refuse(format!("the hardware register `{id}`")),
        };
        Ok(HardwareField {
            register,
            low: low as u32,
            width: width.min(32 - low) as u32,
        })
    }
}
