//! Printing constants.

use std::fmt::{self, Display};

use super::list;
use crate::{Constant, FloatKind, Type};

/// The constant without its type.
impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(1, value) => (value != 0).fmt(f),
            Self::Int(bits @ ..=64, value) => ((value << (64 - bits)) as i64 >> (64 - bits)).fmt(f),
            Self::Int(_, value) => value.fmt(f),
            Self::Float(kind, bits) => {
                let value = self.to_f64().unwrap_or(f64::NAN);
                let decimal = format!("{value:?}");
                match kind {
                    _ if value.is_finite() && decimal.len() <= 10 && !decimal.contains('e') => {
                        f.write_str(&decimal)
                    }
                    FloatKind::Half => write!(f, "0xH{bits:04X}"),
                    FloatKind::BFloat => write!(f, "0xR{bits:04X}"),
                    FloatKind::Double => write!(f, "0x{bits:016X}"),
                    // The host's conversion would quiet a signalling NaN.
                    FloatKind::Single if value.is_nan() => {
                        let wide = (bits >> 31) << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29;
                        write!(f, "0x{wide:016X}")
                    }
                    FloatKind::Single => write!(f, "0x{:016X}", value.to_bits()),
                }
            }
            Self::Null(_) => f.write_str("null"),
            Self::Undef(_) => f.write_str("undef"),
            Self::Poison(_) => f.write_str("poison"),
            Self::Aggregate(ref ty, ref members) => {
                let members = list(members.iter().map(|m| format!("{} {m}", m.ty())));
                match ty {
                    Type::Array(0, _) => f.write_str("zeroinitializer"),
                    Type::Array(..) => write!(f, "[{members}]"),
                    Type::Struct { packed: true, .. } => write!(f, "<{{ {members} }}>"),
                    Type::Struct { .. } => write!(f, "{{ {members} }}"),
                    _ => write!(f, "<{members}>"),
                }
            }
        }
    }
}
