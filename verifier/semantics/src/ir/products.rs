//! The intrinsics for dot and matrix products, which are the same functions as their instructions.

use negzero_ir::{Operand, Type};
use negzero_isa::target::Version;
use negzero_term::{Format, Term};

use super::interpreter::Interpreter;
use super::value::{Lane, any_poison, regroup};
use crate::denormal::Flow;
use crate::hardware::conversion::{Code, item};
use crate::hardware::dot::{float_dot, integer_dot};
use crate::hardware::matrices::{Input, MATRICES, Matrix, Unit};
use crate::hardware::matrix::{Options, Product, WHOLE_WAVE};
use crate::{Rule, Unsupported};

/// What a dot intrinsic multiplies.
#[derive(Clone, Copy)]
pub(super) enum Dot {
    Floats([Code; 2], Format),
    /// Their width, and whether they are signed, unless arguments say that.
    Integers(u32, Option<bool>),
}

pub(super) fn dot_named(name: &str) -> Option<Dot> {
    let code = |word| {
        [Code::Fp8, Code::Bf8]
            .into_iter()
            .find(|it| it.name() == word)
    };
    Some(match Vec::from_iter(name.split('.'))[..] {
        ["fdot2"] => Dot::Floats([Code::F16; 2], Format::F32),
        ["fdot2", "f16", "f16"] => Dot::Floats([Code::F16; 2], Format::F16),
        ["fdot2", "bf16", "bf16"] => Dot::Floats([Code::Bf16; 2], Format::BF16),
        ["fdot2" | "fdot2c", "f32", "bf16"] => Dot::Floats([Code::Bf16; 2], Format::F32),
        ["dot4", "f32", a, b] => Dot::Floats([code(a)?, code(b)?], Format::F32),
        [word] => {
            let (signs, count) = word.split_once("dot")?;
            let signs = [("s", Some(true)), ("u", Some(false)), ("su", None)]
                .into_iter()
                .find(|it| it.0 == signs)?
                .1;
            Dot::Integers(
                32 / count
                    .parse::<u32>()
                    .ok()
                    .filter(|it| matches!(it, 2 | 4 | 8))?,
                signs,
            )
        }
        _ => return None,
    })
}

/// The instruction that an intrinsic stands for on a chip.
pub(super) fn matrix_named(name: &str, version: Option<Version>) -> Option<&'static Matrix> {
    let wanted = (name.starts_with("mfma.") || name.starts_with("wmma."))
        .then(|| name.replace('.', "_") + "_")?;
    let unit = match version? {
        (11, ..=5, _) => Unit::Gfx11,
        (11, ..) | (12, 0, _) => Unit::Gfx12,
        (12, ..) => Unit::Gfx1250,
        _ => Unit::Gfx908,
    };
    let is_named = |matrix: &&Matrix| {
        // All that may follow is `tied`, and the types.
        let rest = wanted.strip_prefix(matrix.old_name.as_ref().unwrap_or(&matrix.name));
        rest.is_some_and(|it| {
            it == "_" || it.starts_with("_v") || it.starts_with("_i") || it.starts_with("_tied")
        }) && (matrix.is_mfma() || matrix.unit == unit)
    };
    MATRICES.iter().find(is_named)
}

impl Interpreter<'_> {
    /// Makes it a premise that all lanes are here, and gives whether `values` are poison in any.
    pub(super) fn in_whole_wave_of(&mut self, values: &[Lane]) -> Term {
        let (g, wave, active) = (self.g, self.wave, self.is_active());
        self.undefined_if(wave.any(g.not(active)));
        self.meaning.assumptions.insert(WHOLE_WAVE);
        wave.any(any_poison(g, values))
    }

    fn words_of(&self, lanes: &[Lane]) -> Vec<Term> {
        regroup(self.g, lanes, 32)
            .iter()
            .map(|it| it.bits)
            .collect()
    }

    /// Nothing if the operands or the result are not those of the product.
    pub(super) fn dot_product(
        &mut self,
        dot: Dot,
        operands: &[Operand],
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let g = self.g;
        let values = operands
            .iter()
            .map(|it| self.read(it))
            .collect::<Result<Vec<_>, _>>()?;
        let mut poison = any_poison(g, &values.concat());
        let (flags, data): (Vec<_>, Vec<_>) = values
            .iter()
            .flat_map(|it| self.words_of(it))
            .partition(|&it| g.width(it) == 1);
        let flags: Option<Vec<bool>> = flags
            .into_iter()
            .map(|it| Some(g.value(it)? == 1))
            .collect();
        let (Some(flags), Some(version), &[a, b, c]) = (flags, self.dialect.version, &data[..])
        else {
            return Ok(None);
        };
        let width = if let Dot::Floats(_, format) = dot {
            format.width()
        } else {
            32
        };
        if [a, b, c].map(|it| g.width(it)) != [32, 32, width] {
            return Ok(None);
        }
        let result = match (dot, &flags[..]) {
            (Dot::Integers(width, Some(signed)), &[clamps]) => {
                integer_dot(g, width, [signed; 2], [a, b, c], clamps)
            }
            (Dot::Integers(width, None), &[first, second, clamps]) => {
                integer_dot(g, width, [first, second], [a, b, c], clamps)
            }
            (Dot::Floats(codes, format), [] | [_])
                if width == 32 || g.value(self.saturates()) == Some(0) =>
            {
                poison = g.or(poison, self.excluded(format, c));
                let sum = float_dot(
                    g,
                    version,
                    (codes.map(|it| it.on(version)), format),
                    [a, b, c],
                    flags == [true],
                );
                self.any_nan(format, sum, g.bool(true))
            }
            _ => return Ok(None),
        };
        self.as_result(&[result], poison, ty)
    }

    /// The options that the constant arguments stand for, the scales, and gfx11's choice of a half.
    fn matrix_options(
        &mut self,
        matrix: &Matrix,
        values: &[Vec<Lane>],
    ) -> Option<(Options, Option<[Term; 2]>, bool)> {
        let (g, mut options) = (self.g, Options::default());
        let constant = |at: usize| g.value(values.get(at)?[0].bits).map(|it| it as u32);
        if matrix.is_scaled {
            (options.cbsz, options.blgp) = (constant(3)?, constant(4)?);
            let scale = |at: usize| {
                let word = values.get(at + 1)?[0].bits;
                (g.width(word) == 32).then_some(g.extract(
                    g.zext(word, 32),
                    8 * (constant(at)? & 3),
                    8,
                ))
            };
            let mut scales = [scale(5)?, scale(7)?];
            // LLVM 22 takes two zeros for no scale at all.
            if constant(6) == Some(0) && constant(8) == Some(0) {
                let is_literal = self.meaning.freedoms.common_flag(g, Rule::Version);
                scales = scales.map(|it| g.ite(is_literal, it, g.constant(8, 127)));
            }
            return Some((options, Some(scales), false));
        }
        if matrix.is_mfma() {
            (options.cbsz, options.abid, options.blgp) = (constant(3)?, constant(4)?, constant(5)?);
            return Some((options, None, false));
        }
        let (mut matrices, mut last_flags) = (0, Vec::new());
        for (at, value) in values.iter().enumerate() {
            match (value.len(), g.width(value[0].bits), matrices) {
                (1, 1, side @ (0 | 1)) => options.negates[side] = [constant(at)? == 1; 2],
                (1, 1, _) => last_flags.push(constant(at)? == 1),
                (1, 16, _) => {
                    (options.c_neg, options.c_abs) =
                        (constant(at)? & 1 == 1, constant(at)? & 2 == 2)
                }
                _ => matrices += 1,
            }
        }
        // gfx1250's first two are hints for a cache.
        let last = last_flags.len() % 2 == 1 && last_flags.ends_with(&[true]);
        options.clamps = last && matrix.formats.is_none();
        Some((options, None, last && matrix.formats.is_some()))
    }

    pub(super) fn matrix_product(
        &mut self,
        matrix: &Matrix,
        is_tied: bool,
        operands: &[Operand],
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let g = self.g;
        let values = operands
            .iter()
            .map(|it| self.read(it))
            .collect::<Result<Vec<_>, _>>()?;
        let mut data = values
            .iter()
            .filter(|it| it.len() > 1 || g.width(it[0].bits) >= 32);
        let (Some(a), Some(b), Some(c), Some((options, scales, is_high)), Some(version)) = (
            data.next(),
            data.next(),
            data.next(),
            self.matrix_options(matrix, &values),
            self.dialect.version,
        ) else {
            return Ok(None);
        };
        let flushes = [Flow::In, Flow::Out].map(|flow| self.denormals.flushes(Format::F32, flow));
        let product = Product {
            g,
            wave: self.wave,
            matrix,
            version,
            options,
            flushes,
            scales,
        };
        let ((c_width, d_width), count) = (matrix.widths(), matrix.results(self.wave.size));
        let spacing = if matrix.unit == Unit::Gfx11 && d_width == 16 {
            2
        } else {
            1
        };
        let [a_words, b_words, c_words] = [a, b, c].map(|it| self.words_of(it));
        let holds = |words: &[Term], count: Option<u32>| {
            count.is_some_and(|it| words.len() >= it as usize)
                && words.iter().all(|&it| g.width(it) == 32)
        };
        let fits = holds(&a_words, product.registers(0))
            && holds(&b_words, product.registers(1))
            && holds(&c_words, Some(count * spacing * c_width / 32))
            && (spacing == 2 || !is_high)
            && (d_width != 16 || g.value(self.saturates()) == Some(0))
            && self.is_reducible;
        let place = |at: u32| at * spacing + u32::from(is_high);
        let addends = || Vec::from_iter((0..count).map(|at| item(g, &c_words, c_width, place(at))));
        let Some(results) = fits
            .then(|| product.compute([&a_words, &b_words], &addends()))
            .flatten()
        else {
            return Ok(None);
        };
        if matches!(matrix.inputs[0], Input::Float(_)) {
            self.rely_on_mode();
        }
        let scales = values.iter().skip(3).filter(|_| matrix.is_scaled).flatten();
        let poison =
            self.in_whole_wave_of(&Vec::from_iter(a.iter().chain(b).chain(scales).copied()));
        let mut items = Vec::new();
        for at in 0..count * spacing {
            items.push(match (at == place(at / spacing), matrix.formats) {
                (true, Some((_, format))) => {
                    self.any_nan(format, results[(at / spacing) as usize], g.bool(true))
                }
                (true, None) => results[at as usize],
                (false, _) if is_tied => item(g, &c_words, 16, at),
                (false, _) => self.fresh_undef(16),
            });
        }
        let lanes = self
            .as_result(&items, poison, ty)?
            .filter(|it| it.len() == c.len());
        // An item of D depends on one item of C.
        let own = |((lane, c), at): ((Lane, &Lane), u32)| {
            lane.poisoned_if(
                g,
                g.and(c.poison, g.bool(is_tied || at == place(at / spacing))),
            )
        };
        Ok(lanes.map(|lanes| lanes.into_iter().zip(c).zip(0..).map(own).collect()))
    }
}
