//! A matrix product, in the terms of one lane.
//!
//! A lane computes its own items of D. The layout says which row and column each is, and which lanes
//! hold that row of A and that column of B. The rules are those of AMD's matrix calculator.

use negzero_isa::target::Version;
use negzero_term::{Factor, FloatOp, Format, Graph, Term};

use super::conversion::{Code, item};
use super::dot::{Adder, Run, Sum, factors};
use super::matrices::{Input, Matrix, Unit};
use crate::fact::Fact;
use crate::wave::{LANE_BITS, Wave};

pub(crate) const WHOLE_WAVE: &str =
    "every lane is active at a matrix instruction, and at a transposing load";

/// The formats of `f8f6f4`, by their numbers.
const NAMED: [Code; 5] = [Code::Fp8, Code::Bf8, Code::Fp6, Code::Bf6, Code::Fp4];

/// The modifiers of an instruction, or the constant arguments of its intrinsic.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub cbsz: u32,
    pub abid: u32,
    pub blgp: u32,
    /// For A and for B: whether the even items are negated, and the odd ones. For integers, the
    /// first says that they are signed.
    pub negates: [[bool; 2]; 2],
    pub c_abs: bool,
    pub c_neg: bool,
    pub clamps: bool,
}

/// One application of a matrix instruction.
pub(crate) struct Product<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    pub matrix: &'a Matrix,
    pub version: Version,
    pub options: Options,
    /// Whether MODE flushes f32 operands, and results.
    pub flushes: [Term; 2],
    /// The E8M0 codes of A and of B.
    pub scales: Option<[Term; 2]>,
}

impl Product<'_> {
    /// What A or B is packed with, unless a modifier names no format.
    pub fn factor(&self, side: usize) -> Option<Factor> {
        let Options {
            cbsz,
            blgp,
            negates,
            ..
        } = self.options;
        Some(match self.matrix.inputs[side] {
            Input::Narrow(code) => Factor::Float(code.on(self.version)),
            Input::Named => Factor::Float(NAMED.get([cbsz, blgp][side] as usize)?.on(self.version)),
            Input::Integer(bits) if self.matrix.is_mfma() || negates[side][0] => {
                Factor::Signed(bits)
            }
            Input::Integer(bits) => Factor::Unsigned(bits),
            Input::Xf32 => Factor::Xf32,
            Input::Float(format) => Factor::Unsigned(format.width() as u8),
        })
    }

    /// How many registers A or B takes, if the options are ones that this instruction has.
    pub fn registers(&self, side: usize) -> Option<u32> {
        let Options {
            cbsz,
            abid,
            blgp,
            negates,
            ..
        } = self.options;
        let (matrix, is_named) = (self.matrix, self.matrix.inputs[0] == Input::Named);
        let can_negate = matches!(matrix.inputs[0], Input::Integer(_))
            || matrix.unit != Unit::Gfx1250 && self.factor(0)?.width() == 16;
        let broadcasts = cbsz <= matrix.blocks.ilog2()
            && abid < 1 << cbsz
            && (cbsz == 0 || !matrix.has_doubles());
        let is_valid = (broadcasts || is_named && abid == 0)
            && blgp < 8
            && (blgp == 0 || !matrix.has_doubles() || self.version >= (9, 4, 0))
            && (can_negate || negates == [[false; 2]; 2]);
        is_valid.then_some(matrix.factors(self.wave.size) * self.factor(side)?.width() / 32)
    }

    pub fn adder(&self) -> Adder {
        match (self.version, self.matrix.unit) {
            ((9, 0, 10), _) => Adder::Gfx90a,
            ((9, 4, _), _) => Adder::Gfx942,
            ((11, ..=5, _), _) => Adder::Gfx11,
            ((12, 0, _), _) if self.wave.size == 32 => Adder::Gfx12,
            _ => Adder::Unmeasured,
        }
    }

    fn number(&self, value: u32) -> Term {
        self.g.constant(LANE_BITS, value.into())
    }

    fn times(&self, lanes: Term, factor: u32) -> Term {
        self.g.shl(lanes, self.number(factor.ilog2()))
    }

    fn modulo(&self, lane: Term, size: u32) -> Term {
        self.g.and(lane, self.number(size - 1))
    }

    /// The block and the row of this lane's item of D. Its column is the lane modulo the size.
    fn place(&self, item: u32) -> (Term, Term) {
        let (g, Matrix { size, unit, .. }) = (self.g, self.matrix);
        let (group, groups) = (
            g.lshr(self.wave.lane, self.number(size.ilog2())),
            self.wave.size / size,
        );
        let [low, high] = [self.modulo(group, 2), g.lshr(group, self.number(1))];
        let first = self.number(0);
        match unit {
            Unit::Gfx11 => (first, g.offset(group, (item * groups).into())),
            Unit::Gfx12 | Unit::Gfx1250 => (
                first,
                g.offset(g.or(self.times(low, 8), self.times(high, 4)), item.into()),
            ),
            _ if *size == 4 && self.matrix.has_doubles() => {
                (self.modulo(group, 4), g.lshr(group, self.number(2)))
            }
            _ if *size == 4 => (group, self.number(item)),
            _ => {
                // A lane has so many consecutive rows, and then the next group of lanes follows.
                let (height, per_block) =
                    (if self.matrix.has_doubles() { 1 } else { 4 }, size / groups);
                let row = item % height + item % per_block / height * height * groups;
                (
                    self.number(item / per_block),
                    g.offset(self.times(group, height), row.into()),
                )
            }
        }
    }

    /// How many consecutive items of a row lie in one lane, before the next group of lanes follows.
    fn run_length(&self, factor: Factor) -> u32 {
        let all = self.matrix.factors(self.wave.size);
        match (self.matrix.unit, factor.width()) {
            (Unit::Gfx12, 16) => 4,
            (Unit::Gfx12 | Unit::Gfx1250, _) => all.min(8),
            (_, 8) if self.matrix.inputs[0] == Input::Named => 16,
            _ => all,
        }
    }

    /// The lane that `cbsz` and `abid` put in place of A's, or `blgp` in place of B's.
    fn broadcast(&self, side: usize, lane: Term) -> Term {
        let (
            g,
            Options {
                cbsz, abid, blgp, ..
            },
        ) = (self.g, self.options);
        let within =
            |size: u32, number: u32| g.offset(self.modulo(lane, size), (size * number).into());
        match (side, blgp) {
            _ if self.matrix.has_doubles() || self.matrix.inputs[0] == Input::Named => lane,
            (0, _) => within(64 >> cbsz, abid),
            (_, 0) => lane,
            (_, 1 | 2) => within(32, blgp - 1),
            (_, 3) => g.offset(lane, 16),
            _ => within(16, blgp - 4),
        }
    }

    /// `count` items from depth `k` of a row of A, or of a column of B.
    fn gathered(
        &self,
        (side, factor): (usize, Factor),
        words: &[Term],
        (block, line): (Term, Term),
        k: u32,
        count: u32,
    ) -> Term {
        let (
            g,
            wave,
            Matrix {
                size,
                blocks,
                depth,
                unit,
                ..
            },
        ) = (self.g, self.wave, self.matrix);
        let (run, groups) = (
            self.run_length(factor),
            depth / self.matrix.factors(wave.size),
        );
        let own = factors(g, factor, words, k / (run * groups) * run + k % run, count);
        if *unit == Unit::Gfx11 {
            let lane = g.insert(wave.lane, 0, g.extract(line, 0, 4));
            let [near, far] = [lane, g.xor(lane, self.number(16))].map(|it| wave.at(own, it));
            return g.ite(Fact::MatrixReadsOtherCopy.term(g), far, near);
        }
        let lane = g.add(
            line,
            self.times(g.offset(block, (blocks * (k / run % groups)).into()), *size),
        );
        wave.at(own, self.broadcast(side, lane))
    }

    fn negated(&self, side: usize, words: &[Term]) -> Vec<Term> {
        let (g, [even, odd]) = (self.g, self.options.negates[side]);
        let Input::Narrow(_) = self.matrix.inputs[side] else {
            return words.to_vec();
        };
        let half = |word, low, negates| {
            if negates {
                g.fneg(g.extract(word, low, 16))
            } else {
                g.extract(word, low, 16)
            }
        };
        words
            .iter()
            .map(|&word| g.concat(half(word, 16, odd), half(word, 0, even)))
            .collect()
    }

    /// The power of two that scales the products at depth `k` of a row and a column.
    fn scale(&self, lines: [Term; 2], k: u32) -> (Term, Term) {
        let g = self.g;
        let Some(scales) = self.scales else {
            return (g.constant(32, 0), g.bool(false));
        };
        let code = |side: usize| {
            self.wave.at(
                scales[side],
                g.offset(lines[side], (k / 32 * self.matrix.size).into()),
            )
        };
        let [a, b] = [code(0), code(1)];
        (
            g.offset(g.add(g.zext(a, 32), g.zext(b, 32)), -254),
            g.or(g.equals(a, 0xff), g.equals(b, 0xff)),
        )
    }

    /// This lane's items of D. A and B are given as words, and C as items.
    pub fn compute(&self, inputs: [&[Term]; 2], c: &[Term]) -> Option<Vec<Term>> {
        let (g, matrix, options) = (self.g, self.matrix, self.options);
        let kinds = [self.factor(0)?, self.factor(1)?];
        let inputs = [0, 1].map(|side| self.negated(side, inputs[side]));
        let count = match matrix.inputs[0] {
            Input::Float(_) => 1,
            Input::Named => 8,
            _ => self.run_length(kinds[0]).min(64 / kinds[0].width()),
        };
        let (sum, column) = (
            Sum {
                g,
                adder: self.adder(),
                factors: kinds,
            },
            self.modulo(self.wave.lane, matrix.size),
        );
        let each = |(&c, at): (&Term, u32)| {
            let ((block, row), mut has_nan_scale) = (self.place(at), g.bool(false));
            let runs = Vec::from_iter((0..matrix.depth).step_by(count as usize).map(|k| {
                let [a, b] = [(0, row), (1, column)].map(|(side, line)| {
                    self.gathered((side, kinds[side]), &inputs[side], (block, line), k, count)
                });
                let (scale, is_nan) = self.scale([row, column], k);
                has_nan_scale = g.or(has_nan_scale, is_nan);
                Run { a, b, scale }
            }));
            let Some((from, to)) = matrix.formats else {
                let is_signed = kinds.iter().any(|it| matches!(it, Factor::Signed(_)));
                return sum.integers(&runs, c, options.clamps, is_signed);
            };
            let c = if options.c_abs { g.fabs(c) } else { c };
            let c = if options.c_neg { g.fneg(c) } else { c };
            match matrix.inputs[0] {
                Input::Float(format) => self.fused(format, &runs, c),
                _ => sum.floats(
                    &runs,
                    g.ite(has_nan_scale, g.constant(from.width(), from.nan()), c),
                    (from, to),
                ),
            }
        };
        Some(c.iter().zip(0..).map(each).collect())
    }

    /// A chain of fma from C. In f64, the bits of `blgp` negate A, B and C.
    fn fused(&self, format: Format, runs: &[Run], c: Term) -> Term {
        let (g, is_double) = (self.g, format == Format::F64);
        let flushed =
            |x, flow: usize| g.flushed(format, x, g.and(g.bool(!is_double), self.flushes[flow]));
        let operand = |x, bit: u32| {
            flushed(
                if is_double && self.options.blgp >> bit & 1 == 1 {
                    g.fneg(x)
                } else {
                    x
                },
                0,
            )
        };
        let step = |sum, run: &Run| {
            flushed(
                g.nearest(
                    FloatOp::Fma,
                    format,
                    &[operand(run.a, 0), operand(run.b, 1), sum],
                ),
                1,
            )
        };
        let sum = runs.iter().fold(operand(c, 2), step);
        g.with_nan(
            format,
            sum,
            g.constant(format.width(), format.sign_bit() | format.nan()),
        )
    }
}

/// What a transposing load gives this lane, from the `words` that each lane has loaded. The 16-bit
/// items of so many `lanes` are the rows of a matrix, and each lane gets one of its columns.
pub(crate) fn transposed(g: &Graph, wave: &Wave, words: &[Term], lanes: u32) -> Vec<Term> {
    let items = 2 * words.len() as u32;
    let (place, group) = (items.ilog2(), lanes.ilog2());
    let within_row = g.and(
        g.lshr(wave.lane, g.constant(LANE_BITS, place.into())),
        g.constant(LANE_BITS, (lanes / items - 1).into()),
    );
    let row = |row: u32| {
        let source = g.insert(
            wave.lane,
            0,
            g.zext(g.offset(within_row, (row * lanes / items).into()), group),
        );
        let theirs = |at| wave.at(item(g, words, 16, at), source);
        (1..items).fold(theirs(0), |rest, at| {
            g.ite(
                g.equals(g.extract(wave.lane, 0, place), at.into()),
                theirs(at),
                rest,
            )
        })
    };
    (0..items).map(row).collect()
}
