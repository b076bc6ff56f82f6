//! What an inline constant or a literal supplies, which depends on the type of its operand.
//!
//! The same text can give different bits to a 16-bit, a 32-bit and a 64-bit operand. Where the
//! sources do not settle which, an unknown picks among the candidates.

use negzero_isa::{Feature, OperandKind};
use negzero_term::{Format, Term, mask, signed};

use super::machine::{Machine, Outcome};
use super::row::Type;
use crate::fact::Fact;

/// 1/(2π) as the hardware has it, which is not the nearest f64.
const INVERSE_TWO_PI: u64 = 0x3fc4_5f30_6dc9_c882;

fn is_inline_integer(value: i64) -> bool {
    (-16..=64).contains(&value)
}

impl Machine<'_> {
    /// The inline float that `value` spells, if it spells one.
    fn inline_float(&self, value: f64) -> Option<f64> {
        let inverse = f64::from_bits(INVERSE_TWO_PI);
        if value == 0.159_154_94 || value == inverse {
            return self.target.has(Feature::Inv2PiInline).then_some(inverse);
        }
        let inline = [0.5, 1.0, 2.0, 4.0].contains(&value.abs()) || value.to_bits() == 0;
        inline.then_some(value)
    }

    /// Whether the operand is a constant that no inline one spells, in any of its notations.
    pub(super) fn is_literal(&self, operand: &OperandKind, ty: Type) -> bool {
        match *operand {
            OperandKind::Integer(value) => {
                let (bits, width) = (value as u64, ty.width());
                let fills_it = bits <= mask(width);
                let spells = |format: Format| {
                    let float = format.to_f64(bits & mask(format.width()));
                    let inverse = format.from_f64(f64::from_bits(INVERSE_TWO_PI));
                    let float = if bits == inverse {
                        f64::from_bits(INVERSE_TWO_PI)
                    } else {
                        float
                    };
                    format.width() == width && fills_it && self.inline_float(float).is_some()
                };
                let integer = if fills_it { signed(bits, width) } else { value };
                !is_inline_integer(integer) && !Format::ALL.into_iter().any(spells)
            }
            OperandKind::Float(value) => self.inline_float(value).is_none(),
            _ => false,
        }
    }

    /// Whether the operand is a literal of two words.
    pub(super) fn needs_64_bits(&self, operand: &OperandKind, ty: Type) -> bool {
        let fills_both = |&bits: &i64| match ty.format() {
            Some(_) => bits as u32 != 0 && bits >> 32 != 0,
            None => !(-1 << 31..1 << 32).contains(&bits),
        };
        operand.whole_literal().is_some()
            || ty.width() == 64
                && self.is_literal(operand, ty)
                && matches!(operand, OperandKind::Integer(bits) if fills_both(bits))
    }

    /// The 32 bits of an integer for an operand of up to 32 bits, or its 64 for a wider one.
    pub(super) fn integer_constant(&self, value: i64, ty: Type) -> Outcome<Term> {
        let g = self.g;
        let fits = (-1 << 31..1 << 32).contains(&value);
        if ty.width() == 64 {
            let as_float = self.inline_float(f64::from_bits(value as u64));
            let high_word_only = ty.format().is_some() && !fits && value as u32 == 0;
            // For an f64, a number of 32 bits is still the high word.
            let is_whole =
                self.target.has(Feature::Literal64) && (ty.format().is_none() || value >> 32 != 0);
            if is_inline_integer(value) || as_float.is_some() || high_word_only || is_whole {
                return Ok(g.constant(64, value as u64));
            }
        }
        if !fits {
            return self.refuse(format!("the literal {value:#x}, which needs over 32 bits"));
        }
        let word = g.constant(32, value as u64);
        Ok(match ty {
            _ if ty.width() < 64 => word,
            Type::Float(_) => g.concat(word, g.constant(32, 0)),
            _ if ty.is_signed() => g.sext(word, 64),
            _ if value >= 0 => g.zext(word, 64),
            _ => {
                // The manuals say zeros, but whoever wrote a negative number expects ones.
                g.concat(g.sext(Fact::LiteralIsSignExtended.term(g), 32), word)
            }
        })
    }

    /// Like [`Self::integer_constant`], for a number with a decimal point.
    pub(super) fn float_constant(&self, value: f64, ty: Type, packed: bool) -> Outcome<Term> {
        let g = self.g;
        let inline = self.inline_float(value);
        let pattern = |format: Format| format.from_f64(inline.unwrap_or(value));
        let word = |bits| g.constant(32, bits);
        Ok(match (ty, ty.width()) {
            (_, 64) if inline.is_some() => g.constant(64, pattern(Format::F64)),
            (Type::Float(_), 64) if self.target.has(Feature::Literal64) => {
                g.constant(64, value.to_bits())
            }
            (Type::Float(_), 64) => g.constant(64, pattern(Format::F64) >> 32 << 32),
            (_, 64) => return self.refuse(format!("the literal {value} as a 64-bit integer")),
            (Type::Float(Format::BF16), _) if inline.is_some() => {
                match self.target.has(Feature::Bf16Arithmetic) {
                    true => word(pattern(Format::F32)),
                    false => word(pattern(Format::F32) >> 16),
                }
            }
            (Type::Float(format), _) => word(pattern(format)),
            (_, 16) if inline.is_none() => word(pattern(Format::F16)),
            (_, 16) if packed => {
                self.assume("an inline float in a packed integer operand is its f32 pattern");
                word(pattern(Format::F32))
            }
            (_, 16) => {
                let [wide, narrow] = [Format::F32, Format::F16].map(|format| word(pattern(format)));
                g.ite(Fact::InlineFloatIsWide.term(g), wide, narrow)
            }
            _ => word(pattern(Format::F32)),
        })
    }
}
