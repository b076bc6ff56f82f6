//! The operands and the modifiers of MFMA and WMMA.

use negzero_isa::{Instruction, Operand, OperandKind};
use negzero_term::{Format, Term};

use super::interface::{Location, Written};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::operand::{Field, Selection};
use super::registers::{Output, Place, Rest};
use super::row::{I32, Type};
use crate::hardware::conversion::item;
use crate::hardware::dot::{Adder, EXACT_SUMS};
use crate::hardware::matrices::{Input, Matrix, Unit};
use crate::hardware::matrix::{Options, Product};

fn options(matrix: &Matrix, modifiers: &mut Modifiers) -> Options {
    let mut options = Options::default();
    if matrix.is_mfma() {
        [options.cbsz, options.abid, options.blgp] = ["cbsz", "abid", "blgp"].map(|name| {
            modifiers
                .integer(name, |it| (0..16).contains(&it))
                .unwrap_or(0) as u32
        });
        if matrix.has_doubles() {
            let negated = modifiers.list("neg", 3);
            options.blgp |= (0..3)
                .map(|at| u32::from(negated.is_set(at)) << at)
                .sum::<u32>();
        }
        return options;
    }
    // These say that the next instruction has the same A or B, which a cache may then hold.
    modifiers.ignore(&["matrix_a_reuse", "matrix_b_reuse"]);
    let [low, high] = ["neg_lo", "neg_hi"].map(|name| modifiers.list(name, 3));
    options.negates = [0, 1].map(|side| [low.is_set(side), high.is_set(side)]);
    (options.c_neg, options.c_abs) = (low.is_set(2), high.is_set(2));
    options.clamps = matrix.formats.is_none() && modifiers.flag("clamp");
    options
}

impl Machine<'_> {
    /// Blocks a proof unless EXEC is full.
    pub(super) fn require_whole_wave(&self) {
        let is_partial = self.wave.any(self.g.not(self.active()));
        self.block_proof(is_partial, || {
            "an instruction that needs every lane may run without some".into()
        });
    }

    fn registers(&mut self, operand: &Operand, count: u32) -> Outcome<(Vec<Location>, Vec<Term>)> {
        let locations = self.vector_locations(operand, count)?;
        let words = locations
            .iter()
            .map(|&it| self.read(it, u32::MAX))
            .collect();
        Ok((locations, words))
    }

    /// The bytes that scale A and B.
    fn scales(&mut self, operands: &[Operand], modifiers: &mut Modifiers) -> Outcome<[Term; 2]> {
        let [low, high] = ["op_sel", "op_sel_hi"].map(|name| modifiers.list(name, 3));
        let mut scale = |side: usize| {
            let byte = u32::from(low.is_set(side)) + 2 * u32::from(high.is_set(side));
            let (_, words) = self.registers(&operands[side], 1)?;
            Ok(item(self.g, &words, 8, byte))
        };
        Ok([scale(0)?, scale(1)?])
    }

    pub(super) fn multiply(
        &mut self,
        matrix: &Matrix,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
        outputs: &mut Vec<Output>,
    ) -> Outcome<()> {
        let (g, operands) = (self.g, &instruction.operands);
        operands.iter().try_for_each(|it| self.require_plain(it))?;
        if operands.len() != 4 + 2 * usize::from(matrix.is_scaled) {
            return self.refuse("this number of operands");
        }
        let ((c_width, d_width), count) = (matrix.widths(), matrix.results(self.wave.size));
        let is_rounded = matches!(matrix.inputs[0], Input::Float(_));
        if d_width == 16 && g.value(self.mode.saturates) != Some(0) {
            return self.refuse("a matrix of 16 bits under FP16_OVFL");
        }
        let is_nearest = g.all(self.mode.rounding.map(|it| g.equals(it, 0)));
        self.block_proof(g.and(g.bool(is_rounded), g.not(is_nearest)), || {
            "whether MODE rounds a matrix product is unconfirmed".into()
        });
        self.require_whole_wave();
        let product = Product {
            g,
            wave: self.wave,
            matrix,
            version: self.target.version(),
            options: options(matrix, modifiers),
            flushes: [
                self.mode.flushes_inputs(Format::F32),
                self.mode.flushes_outputs(Format::F32),
            ],
            scales: matrix
                .is_scaled
                .then(|| self.scales(&operands[4..], modifiers))
                .transpose()?,
        };
        let (Some(a_count), Some(b_count)) = (product.registers(0), product.registers(1)) else {
            return self.refuse("these modifiers");
        };
        if product.adder() == Adder::Unmeasured && matrix.formats.is_some() && !is_rounded {
            self.assume(EXACT_SUMS);
        }
        let mut input = |operand: &Operand, count| match (&operand.kind, matrix.inputs[0]) {
            (OperandKind::Register(_), _) => self.registers(operand, count),
            (_, Input::Float(format)) if matrix.is_mfma() => {
                let constant =
                    self.read_source(operand, Type::Float(format), Selection::OpSel(None))?;
                Ok((Vec::new(), vec![constant]))
            }
            (&OperandKind::Integer(0), _) => {
                Ok((Vec::new(), vec![g.constant(32, 0); count as usize]))
            }
            _ => self.refuse("a constant as a factor"),
        };
        let (a, b) = (input(&operands[1], a_count)?, input(&operands[2], b_count)?);

        // gfx11 has each 16-bit item in a register of its own, in the half that `op_sel` picks.
        let is_spread = matrix.unit == Unit::Gfx11 && d_width == 16;
        let half = Field::half(is_spread && modifiers.list("op_sel", 3).is_set(2));
        let spacing = |width| if is_spread { 32 } else { width };
        let (c_registers, c) = match operands[3].kind {
            OperandKind::Register(_) => {
                let (locations, words) =
                    self.registers(&operands[3], count * spacing(c_width) / 32)?;
                let own = |at| g.extract(item(g, &words, spacing(c_width), at), half.low, c_width);
                (locations, (0..count).map(own).collect())
            }
            _ => {
                let ty = matrix.formats.map_or(I32, |it| Type::Float(it.0));
                (
                    Vec::new(),
                    vec![
                        self.read_source(&operands[3], ty, Selection::OpSel(None))?;
                        count as usize
                    ],
                )
            }
        };
        let locations = self.vector_locations(&operands[0], count * spacing(d_width) / 32)?;
        let meets = |other: &[Location]| other.iter().any(|it| locations.contains(it));
        let is_read_first = matrix.is_mfma() && locations.len() <= 4;
        let is_spoiled = meets(&a.0)
            || meets(&b.0)
            || matrix.is_mfma() && meets(&c_registers) && c_registers != locations;
        self.block_proof(g.bool(is_spoiled && !is_read_first), || {
            "a matrix instruction overwrites an operand that it still reads".into()
        });

        let Some(results) = product.compute([&a.1, &b.1], &c) else {
            return self.refuse("these modifiers");
        };
        let (items, registers) = ((32 / spacing(d_width)).max(1), d_width.div_ceil(32));
        for (locations, items) in locations
            .chunks(registers as usize)
            .zip(results.chunks(items as usize))
        {
            outputs.push(Output {
                place: Place {
                    locations: locations.to_vec(),
                    low: half.low,
                    rest: Rest::Kept,
                },
                written: Written {
                    name: locations[0].to_string(),
                    value: g.join(items),
                    format: matrix.formats.map(|it| it.1),
                },
                enabled: None,
            });
        }
        Ok(())
    }
}
