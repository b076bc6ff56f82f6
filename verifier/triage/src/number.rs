//! Values as a reporter writes them.

use negzero_ir::{Constant, FloatKind, Function, Type};
use negzero_prove::Bits;
use rustc_apfloat::{Float, ieee};

/// Text that is no value of the type it is given for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotAValue(String);

/// One scalar of a written value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Written {
    pub bits: u64,
    /// It is written `nan` or `-nan`, which tells its sign and not its payload.
    pub is_any_nan: bool,
}

/// Reads a function's arguments, separated by commas. Each is a bit pattern, a decimal, a hex
/// float, `nan`, `inf` or `-0`; a vector is one bit pattern, or a list such as `<1.0, -0>`.
pub fn parse_arguments(function: &Function, text: &str) -> Result<Vec<Bits>, NotAValue> {
    let (words, wanted) = (split(text), function.params.len());
    if words.len() != wanted {
        let (name, given) = (&function.name, words.len());
        return Err(NotAValue(format!(
            "@{name} takes {wanted} arguments, and {given} were given"
        )));
    }
    let argument = |(word, param): (&str, &negzero_ir::Param)| {
        let ty = function.value_type(param.value);
        Ok(join(ty, parse(ty, word)?.iter().map(|scalar| scalar.bits)))
    };
    words
        .into_iter()
        .zip(&function.params)
        .map(argument)
        .collect()
}

/// The parts between the commas that are outside brackets.
fn split(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|c| {
        depth += i32::from("<[{".contains(c)) - i32::from(">]}".contains(c));
        c == ',' && depth == 0
    });
    parts
        .map(str::trim)
        .filter(|_| !text.trim().is_empty())
        .collect()
}

pub(crate) fn parse(ty: &Type, text: &str) -> Result<Vec<Written>, NotAValue> {
    let (text, leaves) = (text.trim(), ty.leaves());
    let exact = |bits| Written {
        bits,
        is_any_nan: false,
    };
    if let Ok(bits) = text.parse::<Bits>() {
        let scalars = bits.split(leaves.iter().map(Type::bits));
        let scalars = scalars
            .ok_or_else(|| NotAValue(format!("the bit pattern {text} does not fit in `{ty}`")))?;
        return Ok(scalars.into_iter().map(exact).collect());
    }
    let refusal =
        |form: &str| NotAValue(format!("`{text}` is not a value of `{ty}`; write {form}"));
    match ty {
        Type::Float(kind) => {
            let scalar = float(*kind, &text.to_ascii_lowercase());
            Ok(vec![scalar.ok_or_else(|| {
                refusal("bits, a decimal, a hex float, nan, inf or -0")
            })?])
        }
        Type::Int(_) | Type::Ptr(_) => {
            let width = ty.bits().min(64);
            let number = text
                .parse::<bool>()
                .map(i128::from)
                .or(text.parse::<i128>());
            let number = number
                .ok()
                .filter(|number| (-(1 << (width - 1))..1 << width).contains(number));
            let number = number.ok_or_else(|| refusal("bits, or a whole number that fits"))?;
            Ok(vec![exact(number as u64 & negzero_term::mask(width))])
        }
        _ => {
            let inside = text
                .strip_prefix(['<', '[', '{'])
                .and_then(|rest| rest.strip_suffix(['>', ']', '}']));
            let members = inside
                .map(split)
                .filter(|members| members.len() == ty.member_count() as usize);
            let members = members.ok_or_else(|| {
                refusal(&format!(
                    "bits, or {} values between < and >",
                    ty.member_count()
                ))
            })?;
            let types = (0..).map_while(|index| ty.member(index));
            let members = types.zip(members).map(|(ty, text)| parse(ty, text));
            Ok(members.collect::<Result<Vec<_>, _>>()?.concat())
        }
    }
}

fn float(kind: FloatKind, text: &str) -> Option<Written> {
    fn nearest<T: Float>(text: &str) -> Option<u64> {
        Some(text.parse::<T>().ok()?.to_bits() as u64)
    }
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(text);
    let bits = match (magnitude, kind) {
        ("nan", _) => kind.quiet_nan(),
        ("inf" | "infinity", _) => kind.infinity(),
        _ if !magnitude.starts_with(|c: char| c.is_ascii_digit() || c == '.') => return None,
        _ if magnitude.ends_with(['e', 'p', '+', '-']) => return None,
        (_, FloatKind::Half) => nearest::<ieee::Half>(magnitude)?,
        (_, FloatKind::BFloat) => nearest::<ieee::BFloat>(magnitude)?,
        (_, FloatKind::Single) => nearest::<ieee::Single>(magnitude)?,
        (_, FloatKind::Double) => nearest::<ieee::Double>(magnitude)?,
    };
    Some(Written {
        bits: if text.starts_with('-') {
            bits | kind.sign_mask()
        } else {
            bits
        },
        is_any_nan: magnitude == "nan",
    })
}

pub(crate) fn join(ty: &Type, scalars: impl IntoIterator<Item = u64>) -> Bits {
    Bits::join(ty.leaves().iter().map(Type::bits).zip(scalars))
}

/// The constant with these bits, unless the type holds a pointer.
pub(crate) fn constant_of(ty: &Type, bits: &Bits) -> Option<Constant> {
    constant_from(ty, &bits.split(ty.leaves().iter().map(Type::bits))?)
}

/// The same from the bits of each scalar.
pub(crate) fn constant_from(ty: &Type, scalars: &[u64]) -> Option<Constant> {
    fn build(ty: &Type, scalars: &mut dyn Iterator<Item = u64>) -> Option<Constant> {
        match ty {
            Type::Void | Type::Ptr(_) => None,
            Type::Int(_) | Type::Float(_) => Some(Constant::splat_bits(ty, scalars.next()?)),
            _ => {
                let members = (0..).map_while(|index| ty.member(index));
                let members = members.map(|member| build(member, scalars));
                Some(Constant::Aggregate(
                    ty.clone(),
                    members.collect::<Option<_>>()?,
                ))
            }
        }
    }
    build(ty, &mut scalars.iter().copied())
}
