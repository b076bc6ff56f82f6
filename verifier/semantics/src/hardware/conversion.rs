//! The instructions that convert to and from fp8, fp6 and fp4, and those that round stochastically.
//!
//! There are about two hundred, and each name says what it does. The list is made from the parts of
//! those names, and serves the instruction table and the intrinsics alike.

use std::sync::LazyLock;

use negzero_isa::target::Version;
use negzero_term::{FloatOp, Format, Graph, NarrowFormat, Rounding, Specials, Term};

use super::mode;
use super::narrow::{self, Direction, Narrowed};
use crate::fact::Fact;
use crate::wave::{LANE_BITS, Wave};

/// A narrow format as a name spells it. What `fp8` and `bf8` are depends on the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    Fp8,
    Bf8,
    Fp6,
    Bf6,
    Fp4,
    F16,
    Bf16,
    /// What `clamp` makes of `fp8` on gfx1250.
    E5m3,
}

impl Code {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn on(self, version: Version) -> NarrowFormat {
        let has_one_zero = matches!(version, (9, 4, _));
        match self {
            Code::Fp8 if has_one_zero => NarrowFormat::E4M3FNUZ,
            Code::Bf8 if has_one_zero => NarrowFormat::E5M2FNUZ,
            Code::Fp8 => NarrowFormat::E4M3FN,
            Code::Bf8 => NarrowFormat::E5M2,
            Code::Fp6 => NarrowFormat::E2M3FN,
            Code::Bf6 => NarrowFormat::E3M2FN,
            Code::Fp4 => NarrowFormat::E2M1FN,
            Code::F16 => NarrowFormat::F16,
            Code::Bf16 => NarrowFormat::BF16,
            Code::E5m3 => NarrowFormat::E5M3FNU,
        }
    }

    pub fn width(self) -> u32 {
        self.on(Version::default()).width()
    }
}

/// Where the power of two comes from by which a number is scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    None,
    /// The exponent field of an f32.
    Exponent,
    /// A byte that `scale_sel` picks from this lane or from another.
    Selected,
}

/// The chips that brought a conversion in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Introduced {
    Gfx942,
    Gfx950,
    Gfx1250,
}

#[derive(Clone, Debug)]
pub(crate) struct Conversion {
    /// The mnemonic without `v_`. With dots, it names the intrinsic.
    pub name: String,
    pub introduced: Introduced,
    pub widens: bool,
    pub code: Code,
    pub float: Format,
    /// How many numbers it converts.
    pub count: u32,
    pub scale: Scale,
    pub is_stochastic: bool,
    /// Over how many operands the floats are spread, which take turns.
    pub float_operands: u32,
}

pub(crate) static CONVERSIONS: LazyLock<Vec<Conversion>> = LazyLock::new(conversions);

#[rustfmt::skip]
fn conversions() -> Vec<Conversion> {
    use Format::{BF16, F16, F32};
    use Introduced::*;
    const EIGHT: &[Code] = &[Code::Fp8, Code::Bf8];
    const SIX: &[Code] = &[Code::Fp6, Code::Bf6];
    const EIGHT_OR_FOUR: &[Code] = &[Code::Fp8, Code::Bf8, Code::Fp4];
    const SIXTEEN: &[Code] = &[Code::F16, Code::Bf16];
    const ANY: &[Format] = &[F32, F16, BF16];
    // The start of the name, the formats, and whether there is a widening and a narrowing.
    type Family = (Introduced, &'static str, &'static [Code], &'static [Format], [bool; 2]);
    let (widening, narrowing, both) = ([true, false], [false, true], [true; 2]);
    let families: [Family; 22] = [
        (Gfx942, "", EIGHT, &[F32], widening),
        (Gfx942, "pk_", EIGHT, &[F32], both),
        (Gfx942, "sr_", EIGHT, &[F32], narrowing),
        (Gfx950, "sr_", SIXTEEN, &[F32], narrowing),
        (Gfx950, "scalef32_", EIGHT, &[F32, F16], widening),
        (Gfx950, "scalef32_pk_", EIGHT_OR_FOUR, ANY, both),
        (Gfx950, "scalef32_pk32_", SIX, &[F32], widening),
        (Gfx950, "scalef32_pk32_", SIX, &[F16, BF16], both),
        (Gfx950, "scalef32_2xpk16_", SIX, &[F32], narrowing),
        (Gfx950, "scalef32_sr_", EIGHT, ANY, narrowing),
        (Gfx950, "scalef32_sr_pk_", &[Code::Fp4], ANY, narrowing),
        (Gfx950, "scalef32_sr_pk32_", SIX, ANY, narrowing),
        (Gfx1250, "", EIGHT, &[F16], widening),
        (Gfx1250, "pk_", EIGHT, &[F16], both),
        (Gfx1250, "sr_", EIGHT, &[F16], narrowing),
        (Gfx1250, "sr_pk_", SIXTEEN, &[F32], narrowing),
        (Gfx1250, "scale_pk8_", EIGHT_OR_FOUR, ANY, widening),
        (Gfx1250, "scale_pk16_", SIX, ANY, widening),
        (Gfx1250, "scalef32_pk8_", EIGHT_OR_FOUR, ANY, narrowing),
        (Gfx1250, "scalef32_pk16_", SIX, ANY, narrowing),
        (Gfx1250, "scalef32_sr_pk8_", EIGHT_OR_FOUR, ANY, narrowing),
        (Gfx1250, "scalef32_sr_pk16_", SIX, ANY, narrowing),
    ];
    let mut all = Vec::new();
    for (introduced, stem, codes, floats, ways) in families {
        let counts = [("2xpk16", 32), ("pk32", 32), ("pk16", 16), ("pk8", 8), ("pk", 2)];
        let count = counts.iter().find(|it| stem.contains(it.0)).map_or(1, |it| it.1);
        let scales = [("scalef32", Scale::Exponent), ("scale", Scale::Selected)];
        let scale = scales.iter().find(|it| stem.starts_with(it.0)).map_or(Scale::None, |it| it.1);
        for (&code, &float) in codes.iter().flat_map(|code| floats.iter().map(move |float| (code, float))) {
            for widens in [true, false].into_iter().filter(|&widens| ways[usize::from(!widens)]) {
                let (to, from) = (code.name(), float.name().to_owned());
                let (to, from) = if widens { (from, to) } else { (to, from) };
                let is_split = !widens && float == F32 && (stem.contains("2x") || count == 2 && stem != "scalef32_sr_pk_");
                all.push(Conversion {
                    name: format!("cvt_{stem}{to}_{from}"), introduced, widens, code, float, count, scale,
                    is_stochastic: stem.contains("sr_"), float_operands: 1 + u32::from(is_split),
                });
            }
        }
    }
    all
}

/// One application of a conversion.
pub(crate) struct Converter<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    pub conversion: &'a Conversion,
    pub version: Version,
    /// The conversion's own code, unless a modifier has chosen another.
    pub code: Code,
    /// FP16_OVFL
    pub saturates: Term,
    /// Whether MODE flushes the wide format.
    pub flushes: Term,
    /// 32 bits each, for a conversion that has them.
    pub seed: Option<Term>,
    pub scale: Option<Term>,
    /// `scale_sel`
    pub scale_selector: u64,
}

impl Conversion {
    pub fn code_bits(&self) -> u32 {
        self.count * self.code.width()
    }

    /// Whether the codes are a part of a register that an index selects. gfx1250's packed f16
    /// forms instead have a 16-bit operand like any other.
    pub fn selects_part(&self) -> bool {
        self.code_bits() < 32 && !(self.introduced == Introduced::Gfx1250 && self.count == 2)
    }
}

impl Converter<'_> {
    /// The floats that `source` holds the codes of, or the other way round. Both are packed in
    /// words, lowest first. With two operands of floats, the second follows the first.
    pub fn convert(&self, source: &[Term]) -> Vec<Term> {
        let Conversion {
            count,
            float,
            float_operands,
            widens,
            ..
        } = *self.conversion;
        let scale = self.scale.map(|it| self.scale_code(it));
        let each = |at: u32| match widens {
            true => self.widened(item(self.g, source, self.code.width(), at), scale),
            false => {
                let place = at / float_operands + at % float_operands * (count / float_operands);
                self.narrowed(item(self.g, source, float.width(), place), scale, at)
            }
        };
        (0..count).map(each).collect()
    }

    /// An E8M0.
    fn scale_code(&self, scale: Term) -> Term {
        let (g, wave) = (self.g, self.wave);
        if self.conversion.scale == Scale::Exponent {
            return g.extract(scale, 23, 8);
        }
        let partner = wave.at(scale, g.xor(wave.lane, g.constant(LANE_BITS, 16)));
        let subject = format!("{} with {}", self.conversion.name, self.scale_selector);
        let departure =
            Fact::SelectedScale.departure(g, &subject, 8, &[scale, partner, g.bit(wave.lane, 4)]);
        g.xor(g.extract(scale, 0, 8), departure)
    }

    fn is_measured(&self) -> bool {
        matches!(self.version, (12, 0, _))
    }

    /// Without a scale, a denormal of the wide format neither comes out nor changes a result.
    fn flushed(&self, float: Term) -> Term {
        let g = self.g;
        let matters = self.scale.is_some()
            || self.conversion.code.width() == 16
            || self.conversion.float == Format::F16;
        if !matters || g.value(self.flushes) == Some(0) {
            return float;
        }
        g.flushed(
            self.conversion.float,
            float,
            g.and(self.flushes, g.not(Fact::PackingKeepsDenormals.term(g))),
        )
    }

    /// `usual`, unless the scale is a NaN.
    fn unless_nan_scale(&self, scale: Option<Term>, operand: Term, nan: u64, usual: Term) -> Term {
        let (g, width) = (self.g, self.g.width(usual));
        let Some(is_nan) = scale
            .map(|it| g.equals(it, 0xff))
            .filter(|&it| g.value(it) != Some(0))
        else {
            return usual;
        };
        let departure = Fact::NanScale.departure(g, &self.conversion.name, width, &[operand]);
        g.ite(is_nan, g.xor(g.constant(width, nan), departure), usual)
    }

    fn widened(&self, code: Term, scale: Option<Term>) -> Term {
        let (g, float, single) = (self.g, self.conversion.float, Format::F32);
        let exact = narrow::widened(g, self.code.on(self.version), code);
        let power = scale.map(|it| g.offset(g.zext(it, 32), -127));
        let scaled = power.map_or(exact, |power| {
            g.nearest(FloatOp::Scale, single, &[exact, power])
        });
        let number = self.flushed(g.convert(single, float, scaled));
        let number = mode::saturated(g, self.saturates, (float, number), &[(single, exact)]);
        let nan = float.sign_bit() | float.nan();
        let mut payload = g.constant(float.width(), nan);
        if !self.is_measured() {
            payload = g.xor(
                payload,
                Fact::NarrowNanBits.departure(g, &self.conversion.name, float.width(), &[code]),
            );
        }
        g.with_nan(
            float,
            self.unless_nan_scale(scale, code, nan, number),
            payload,
        )
    }

    fn random_bits(&self, seed: Term, at: u32) -> Term {
        let (g, conversion) = (self.g, self.conversion);
        if (self.code, conversion.count) == (Code::Bf16, 2) {
            return g.concat(g.extract(seed, 16 * at, 16), g.constant(16, 0));
        }
        if conversion.introduced == Introduced::Gfx942 {
            return seed;
        }
        g.xor(
            seed,
            Fact::RandomBits.departure(
                g,
                &format!("number {at} of {}", conversion.name),
                32,
                &[seed],
            ),
        )
    }

    fn narrowed(&self, float: Term, scale: Option<Term>, at: u32) -> Term {
        let (g, from, to) = (self.g, self.conversion.float, self.code.on(self.version));
        let number = self.flushed(g.without_payload(from, float));
        let exact = match scale.filter(|&it| g.value(it) != Some(127)) {
            None => (Format::F32, g.convert(from, Format::F32, number)),
            Some(scale) => {
                let power = g.offset(g.zext(scale, 32), -127);
                let multiplies = match self.conversion.introduced {
                    Introduced::Gfx1250 => Fact::NarrowingMultiplies.term(g),
                    _ => g.bool(false),
                };
                let operands = [
                    g.convert(from, Format::F64, number),
                    g.ite(multiplies, power, g.neg(power)),
                ];
                (
                    Format::F64,
                    g.nearest(FloatOp::Scale, Format::F64, &operands),
                )
            }
        };
        let direction = (self.seed).map_or(Direction::Fixed(Rounding::NearestEven), |seed| {
            Direction::Stochastic(self.random_bits(seed, at))
        });
        let narrowed = Narrowed::new(g, exact, to, direction);
        let mut saturates = self.saturates;
        if g.value(saturates) != Some(0) {
            let is_settled = self.is_measured() || to.width() == 16;
            let infinity_too = if is_settled {
                g.bool(false)
            } else {
                Fact::InfinitySaturates.term(g)
            };
            saturates = g.and(
                saturates,
                g.or(infinity_too, g.not(g.is_infinite(from, number))),
            );
        }
        let (mut code, width) = (narrowed.code(g, saturates), to.width());
        let departure = |what: &str, of| {
            Fact::NarrowNanBits.departure(g, &format!("{what} to {to:?}"), width, &[of])
        };
        if !to.is_signed() {
            code = g.ite(
                narrowed.is_negative,
                g.xor(code, departure("a negative number", code)),
                code,
            );
        }
        let likeliest = g.constant(
            width,
            u64::from(to.specials() != Specials::None) << (width - 1),
        );
        let nan_bits = match self.is_measured() || to.specials() == Specials::NegativeZeroIsNan {
            true => likeliest,
            false => g.xor(likeliest, departure("a NaN", g.sign(float))),
        };
        let code = g.ite(
            g.is_nan(from, number),
            narrow::nan_like(g, to, nan_bits),
            code,
        );
        let nan = g.value(narrow::nan_like(g, to, likeliest)).unwrap_or(0);
        self.unless_nan_scale(scale, number, nan, code)
    }
}

/// The item with this number among those of `width` bits that `words` hold, lowest first.
pub(crate) fn item(g: &Graph, words: &[Term], width: u32, at: u32) -> Term {
    let (mut skipped, mut pieces, mut left) = (at * width, Vec::new(), width);
    for &word in words {
        let taken = g.width(word).saturating_sub(skipped).min(left);
        pieces.extend((taken > 0).then(|| g.extract(word, skipped, taken)));
        (skipped, left) = (skipped.saturating_sub(g.width(word)), left - taken);
    }
    g.join(&pieces)
}

/// `items` side by side, cut into words of 32 bits. The last may be narrower.
pub(crate) fn words(g: &Graph, items: &[Term]) -> Vec<Term> {
    let bits: u32 = items.iter().map(|&it| g.width(it)).sum();
    let width = bits.min(32);
    (0..bits / width)
        .map(|at| item(g, items, width, at))
        .collect()
}
