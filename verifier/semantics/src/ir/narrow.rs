//! Conversions of narrow formats: LLVM's own, and the intrinsics that stand for instructions.

use negzero_ir::{ArbitraryFormat, Operand, Type};
use negzero_term::{Format, NarrowFormat, Rounding, Specials, Term};

use super::interpreter::Interpreter;
use super::value::{Lane, any_poison, regroup};
use crate::denormal::Flow;
use crate::hardware::conversion::{CONVERSIONS, Code, Conversion, Converter, Scale, words};
use crate::hardware::narrow::{self, Direction, Narrowed};
use crate::types::{format_of, leaf_widths};
use crate::{Rule, Unsupported};

/// E8M0 has no zero and no fraction, and so is none of them.
fn narrow_format(format: ArbitraryFormat) -> Option<NarrowFormat> {
    Some(match format {
        ArbitraryFormat::E5M2 => NarrowFormat::E5M2,
        ArbitraryFormat::E5M2FNUZ => NarrowFormat::E5M2FNUZ,
        ArbitraryFormat::E4M3 => NarrowFormat::E4M3,
        ArbitraryFormat::E4M3FN => NarrowFormat::E4M3FN,
        ArbitraryFormat::E4M3FNUZ => NarrowFormat::E4M3FNUZ,
        ArbitraryFormat::E4M3B11FNUZ => NarrowFormat::E4M3B11FNUZ,
        ArbitraryFormat::E3M4 => NarrowFormat::E3M4,
        ArbitraryFormat::E5M3FNU => NarrowFormat::E5M3FNU,
        ArbitraryFormat::E3M2FN => NarrowFormat::E3M2FN,
        ArbitraryFormat::E2M3FN => NarrowFormat::E2M3FN,
        ArbitraryFormat::E2M1FN => NarrowFormat::E2M1FN,
        ArbitraryFormat::E8M0FNU => return None,
    })
}

/// The conversion that an intrinsic stands for, and its code.
pub(super) fn conversion_named(name: &str) -> Option<(&'static Conversion, Code)> {
    let plain = name.strip_suffix(".e5m3");
    let wanted = plain
        .or(Some(name))
        .filter(|it| it.starts_with("cvt."))?
        .replace('.', "_");
    let conversion = CONVERSIONS.iter().find(|it| it.name == wanted)?;
    Some((
        conversion,
        if plain.is_some() {
            Code::E5m3
        } else {
            conversion.code
        },
    ))
}

/// The arguments of such an intrinsic, by their use.
struct Arguments {
    source: Vec<Lane>,
    seed: Option<Lane>,
    scale: Option<Lane>,
    /// What a result that fills only a part of its register keeps.
    old: Option<Vec<Lane>>,
    /// The number of the part that holds the codes, or the `scale_sel`.
    selector: u32,
    /// Whether a lone f16 goes to the high half.
    is_high: bool,
}

impl Interpreter<'_> {
    /// `llvm.convert.from.arbitrary.fp`
    pub(super) fn widened_from(&mut self, from: ArbitraryFormat, to: Format, code: Lane) -> Lane {
        let g = self.g;
        let single = narrow_format(from).map_or_else(
            || narrow::power_of_two(g, code.bits),
            |it| narrow::widened(g, it, code.bits),
        );
        let number = self.flushed(
            to,
            Flow::Out,
            g.convert(Format::F32, to, single),
            g.bool(true),
        );
        let bits = self.any_nan(to, number, g.bool(true));
        self.flagged(to, Lane::new(bits, code.poison))
    }

    /// `llvm.convert.to.arbitrary.fp`, of a float and of whether to saturate.
    pub(super) fn narrowed_to(
        &mut self,
        to: ArbitraryFormat,
        rounding: Rounding,
        from: Format,
        x: &[Lane],
    ) -> Option<Lane> {
        let (g, to, saturates) = (self.g, narrow_format(to)?, x[1].bits);
        let number = self.flushed(
            from,
            Flow::In,
            g.without_payload(from, x[0].bits),
            g.bool(true),
        );
        let (number, wide) = (self.free_zero(from, number), from.max(Format::F32));
        let narrowed = Narrowed::new(
            g,
            (wide, g.convert(from, wide, number)),
            to,
            Direction::Fixed(rounding),
        );
        let is_nan = g.is_nan(from, number);
        // Rounding toward zero gives the largest number, as in IEEE 754. The LangRef could also be
        // read to give an infinity.
        let falls_short = match rounding {
            Rounding::TowardZero => g.bool(true),
            Rounding::Up => narrowed.is_negative,
            Rounding::Down => g.not(narrowed.is_negative),
            Rounding::NearestEven | Rounding::NearestAway => g.bool(false),
        };
        let stops = g.or(
            saturates,
            g.and(falls_short, g.not(g.is_infinite(from, number))),
        );
        let stops = self
            .meaning
            .freedoms
            .either(g, Rule::Version, stops, saturates);
        let lacks_infinity = g.all([
            g.bool(to.specials() != Specials::Ieee),
            narrowed.overflows,
            g.not(saturates),
        ]);
        let lacks_sign = g.all([
            g.bool(!to.is_signed()),
            narrowed.is_negative,
            g.not(narrowed.is_zero(g)),
        ]);
        let is_lacking = g.ite(
            is_nan,
            g.bool(to.specials() == Specials::None),
            g.or(lacks_infinity, lacks_sign),
        );
        let nan = narrow::nan_like(
            g,
            to,
            self.meaning.freedoms.bits(g, Rule::NanBits, to.width()),
        );
        let poison = g.any([any_poison(g, x), is_lacking, self.excluded(from, x[0].bits)]);
        Some(Lane::new(
            g.ite(is_nan, nan, narrowed.code(g, stops)),
            poison,
        ))
    }

    fn conversion_arguments(
        &self,
        conversion: &Conversion,
        values: Vec<Vec<Lane>>,
    ) -> Option<Arguments> {
        let (g, mut values) = (self.g, values.into_iter());
        let is_lone_half = conversion.widens
            && conversion.scale == Scale::Exponent
            && conversion.count * conversion.float.width() == 16;
        let keeps = is_lone_half || !conversion.widens && conversion.selects_part();
        // From gfx950, what is kept comes first.
        let is_old_first = conversion.scale != Scale::None || conversion.code.width() == 16;
        let mut next = |is_there: bool| {
            if is_there {
                values.next().map(Some)
            } else {
                Some(None)
            }
        };
        let first = next(keeps && is_old_first)?;
        let source = [
            next(true)??,
            next(conversion.float_operands == 2)?.unwrap_or_default(),
        ]
        .concat();
        let (seed, scale) = (
            next(conversion.is_stochastic)?,
            next(conversion.scale != Scale::None)?,
        );
        let old = first.or(next(keeps && !is_old_first)?);
        let constant = |lanes: Option<Vec<Lane>>| lanes.map_or(Some(0), |it| g.value(it[0].bits));
        let selector = constant(next(
            conversion.selects_part() || conversion.scale == Scale::Selected,
        )?)?;
        let is_high = constant(next(is_lone_half)?)? == 1;
        let bits = |lanes: &[Lane]| lanes.iter().map(|it| g.width(it.bits)).sum::<u32>();
        let source_bits = match conversion.widens {
            true if conversion.selects_part() => 32,
            true => conversion.code_bits(),
            false => conversion.count * conversion.float.width(),
        };
        let parts = if conversion.selects_part() {
            32 / conversion.code_bits()
        } else {
            16
        };
        let fits = bits(&source) == source_bits
            && [&seed, &scale, &old]
                .into_iter()
                .flatten()
                .all(|it| bits(it) == 32)
            && selector < parts.into()
            && values.next().is_none();
        let word = |lanes: Option<Vec<Lane>>| lanes.map(|it| regroup(g, &it, 32)[0]);
        fits.then(|| Arguments {
            source,
            seed: word(seed),
            scale: word(scale),
            old,
            selector: selector as u32,
            is_high,
        })
    }

    /// Nothing if the operands or the result are not those of the conversion.
    pub(super) fn converted(
        &mut self,
        (conversion, code): (&Conversion, Code),
        operands: &[Operand],
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let g = self.g;
        let values: Result<Vec<_>, _> = operands.iter().map(|it| self.read(it)).collect();
        let (Some(arguments), Some(version)) = (
            self.conversion_arguments(conversion, values?),
            self.dialect.version,
        ) else {
            return Ok(None);
        };
        let (float, flow) = (
            conversion.float,
            if conversion.widens {
                Flow::Out
            } else {
                Flow::In
            },
        );
        let mut poison = any_poison(
            g,
            &Vec::from_iter(
                arguments
                    .source
                    .iter()
                    .chain(&arguments.seed)
                    .chain(&arguments.scale)
                    .copied(),
            ),
        );
        let mut source = Vec::from_iter(arguments.source.iter().map(|it| it.bits));
        let mut low = arguments.selector * conversion.code_bits();
        if conversion.widens && conversion.selects_part() {
            source = vec![g.extract(g.join(&source), low, conversion.code_bits())];
        }
        if conversion.scale == Scale::Selected {
            poison = g.or(poison, self.in_whole_wave_of(arguments.scale.as_slice()));
        }
        let converter = Converter {
            g,
            wave: self.wave,
            conversion,
            version,
            code,
            saturates: self.saturates(),
            flushes: self.denormals.flushes(float, flow),
            seed: arguments.seed.map(|it| it.bits),
            scale: arguments.scale.map(|it| it.bits),
            scale_selector: arguments.selector.into(),
        };
        let mut results = converter.convert(&source);
        if conversion.widens {
            low = 16 * u32::from(arguments.is_high);
            results
                .iter_mut()
                .for_each(|it| *it = self.any_nan(float, *it, g.bool(true)));
        } else {
            poison = g.or(
                poison,
                g.any(
                    source
                        .iter()
                        .filter(|&&it| g.width(it) == float.width())
                        .map(|&it| self.excluded(float, it)),
                ),
            );
        }
        if let Some(old) = arguments.old {
            // Compilers pass poison for what is of no interest, and the new part is still defined.
            let old = Vec::from_iter(old.into_iter().map(|it| self.frozen(&Type::Void, it).bits));
            results = vec![g.insert(g.join(&old), low, g.join(&results))];
        }
        self.as_result(&results, poison, ty)
    }

    /// The bits of `items` as a value of `ty`, if it has as many.
    pub(super) fn as_result(
        &mut self,
        items: &[Term],
        poison: Term,
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let (g, widths) = (self.g, leaf_widths(ty, self.line)?);
        if ty.is_aggregate()
            || widths.iter().sum::<u32>() != items.iter().map(|&it| g.width(it)).sum::<u32>()
        {
            return Ok(None);
        }
        let pieces = if g.width(items[0]) == widths[0] {
            items.to_vec()
        } else {
            words(g, items)
        };
        let lanes = regroup(
            g,
            &Vec::from_iter(pieces.into_iter().map(|it| Lane::new(it, poison))),
            widths[0],
        );
        self.meaning.formats.extend(format_of(ty));
        Ok(Some(
            lanes.into_iter().map(|it| self.moved(ty, it)).collect(),
        ))
    }
}
