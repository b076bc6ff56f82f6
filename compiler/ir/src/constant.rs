//! Constants.

use rustc_apfloat::{Float, FloatConvert, ieee};

use crate::{FloatKind, Type};

/// A typed constant. `zeroinitializer` and `splat` are expanded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// An integer: its width, then its value, zero-extended.
    Int(u32, u64),
    /// A float: its format, then its bit pattern.
    Float(FloatKind, u64),
    /// The null pointer of an address space.
    Null(u32),
    /// `undef`, of any type.
    Undef(Type),
    /// `poison`, of any type.
    Poison(Type),
    /// A vector, array or struct: its type, then its direct members.
    Aggregate(Type, Vec<Constant>),
}

impl Constant {
    /// An integer, truncated to `bits`.
    pub fn int(bits: u32, value: u64) -> Self {
        Self::Int(bits, value & (u64::MAX >> 64u32.saturating_sub(bits)))
    }

    /// The float of this format that is nearest to `value`.
    pub fn float(kind: FloatKind, value: f64) -> Self {
        fn narrow<T: Float>(value: f64) -> u64
        where
            ieee::Double: FloatConvert<T>,
        {
            let wide = ieee::Double::from_bits(value.to_bits().into());
            wide.convert(&mut false).value.to_bits() as u64
        }
        let bits = match kind {
            FloatKind::Half => narrow::<ieee::Half>(value),
            FloatKind::BFloat => narrow::<ieee::BFloat>(value),
            FloatKind::Single => narrow::<ieee::Single>(value),
            FloatKind::Double => value.to_bits(),
        };
        Self::Float(kind, bits)
    }

    /// The value of a scalar float. A NaN's payload is not kept.
    pub fn to_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(FloatKind::Half, bits) => {
                let wide: ieee::Double =
                    ieee::Half::from_bits(bits.into()).convert(&mut false).value;
                Some(f64::from_bits(wide.to_bits() as u64))
            }
            Self::Float(FloatKind::BFloat, bits) => {
                Some(f32::from_bits((bits as u32) << 16).into())
            }
            Self::Float(FloatKind::Single, bits) => Some(f32::from_bits(bits as u32).into()),
            Self::Float(FloatKind::Double, bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The constant of type `ty` in which every leaf has the bit pattern `bits`.
    /// Pointers are null.
    pub fn splat_bits(ty: &Type, bits: u64) -> Self {
        match ty {
            Type::Int(width) => Self::int(*width, bits),
            Type::Float(kind) => Self::Float(*kind, bits & (u64::MAX >> (64 - kind.bits()))),
            Type::Ptr(space) => Self::Null(*space),
            _ => {
                let members = (0..ty.member_count()).filter_map(|index| ty.member(index));
                let members = members.map(|member| Self::splat_bits(member, bits));
                Self::Aggregate(ty.clone(), members.collect())
            }
        }
    }

    /// `zeroinitializer`
    pub fn zero(ty: &Type) -> Self {
        Self::splat_bits(ty, 0)
    }

    /// This scalar in every lane of `shape`; itself if `shape` is not a vector.
    pub fn splat(self, shape: &Type) -> Self {
        match shape {
            Type::Vector(lanes, _) => {
                Self::Aggregate(shape.with_scalar(self.ty()), vec![self; *lanes as usize])
            }
            _ => self,
        }
    }

    /// The type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Int(bits, _) => Type::Int(*bits),
            Self::Float(kind, _) => Type::Float(*kind),
            Self::Null(space) => Type::Ptr(*space),
            Self::Undef(ty) | Self::Poison(ty) | Self::Aggregate(ty, _) => ty.clone(),
        }
    }

    /// The bit pattern of a scalar that is neither `undef` nor `poison`.
    pub fn bits(&self) -> Option<u64> {
        match self {
            Self::Int(_, bits) | Self::Float(_, bits) => Some(*bits),
            Self::Null(_) => Some(0),
            _ => None,
        }
    }

    /// The same bits as another type of the same width, if they are all known.
    pub fn bitcast(&self, ty: &Type) -> Option<Self> {
        let is_data = |ty: &Type| (ty.is_int() || ty.is_float()) && ty.scalar().bits() <= 64;
        let source = self.ty();
        if !is_data(&source) || !is_data(ty) || source.bits() != ty.bits() {
            return None;
        }
        let mut bits = Vec::new();
        for leaf in self.leaves() {
            let value = leaf.bits()?;
            bits.extend((0..source.scalar().bits()).map(|position| value >> position & 1));
        }
        let mut lanes = bits.chunks(ty.scalar().bits() as usize).map(|lane| {
            Self::splat_bits(
                ty.scalar(),
                lane.iter().rfold(0, |high, bit| high << 1 | bit),
            )
        });
        if ty.is_vector() {
            Some(Self::Aggregate(ty.clone(), lanes.collect()))
        } else {
            lanes.next()
        }
    }

    /// One scalar constant for each of [`Type::leaves`].
    pub fn leaves(&self) -> Vec<Self> {
        match self {
            Self::Undef(ty) => ty.leaves().into_iter().map(Self::Undef).collect(),
            Self::Poison(ty) => ty.leaves().into_iter().map(Self::Poison).collect(),
            Self::Aggregate(_, members) => members.iter().flat_map(Self::leaves).collect(),
            scalar => vec![scalar.clone()],
        }
    }
}
