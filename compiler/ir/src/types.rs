//! Types, and their layout in AMDGPU memory.

use std::fmt;

use crate::keyword::keyword_enum;

keyword_enum! {
    /// A floating-point format.
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
    }
}

impl FloatKind {
    /// Width of the format.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    /// Width of the stored fraction, without the hidden bit.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    /// Width of the exponent field.
    pub fn exponent_bits(self) -> u32 {
        self.bits() - 1 - self.fraction_bits()
    }

    /// The sign bit, which is also the bit pattern of -0.
    pub fn sign_mask(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bit pattern of +infinity.
    pub fn infinity(self) -> u64 {
        self.sign_mask() - (1 << self.fraction_bits())
    }

    /// The bit pattern of the positive quiet NaN with no payload.
    pub fn quiet_nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }
}

/// Width of a pointer into an AMDGPU address space.
pub fn pointer_bits(address_space: u32) -> u32 {
    match address_space {
        2 | 3 | 5 | 6 => 32,
        7 => 160,
        8 => 128,
        9 => 192,
        _ => 64,
    }
}

/// A first-class type. Named structs are expanded, and pointers are opaque.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// No value.
    Void,
    /// An integer of this many bits, which may be more than 64.
    Int(u32),
    /// A float.
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    /// A vector of scalars.
    Vector(u32, Box<Type>),
    /// An array.
    Array(u32, Box<Type>),
    /// A struct. A packed one has no padding.
    Struct { fields: Vec<Type>, packed: bool },
}

impl Type {
    /// `i1`
    pub const I1: Self = Self::Int(1);
    /// `i8`
    pub const I8: Self = Self::Int(8);
    /// `i16`
    pub const I16: Self = Self::Int(16);
    /// `i32`
    pub const I32: Self = Self::Int(32);
    /// `i64`
    pub const I64: Self = Self::Int(64);
    /// `half`
    pub const F16: Self = Self::Float(FloatKind::Half);
    /// `bfloat`
    pub const BF16: Self = Self::Float(FloatKind::BFloat);
    /// `float`
    pub const F32: Self = Self::Float(FloatKind::Single);
    /// `double`
    pub const F64: Self = Self::Float(FloatKind::Double);

    /// A vector of `lanes` elements.
    pub fn vector(lanes: u32, element: Self) -> Self {
        Self::Vector(lanes, Box::new(element))
    }

    /// A struct that is not packed.
    pub fn structure(fields: Vec<Self>) -> Self {
        Self::Struct {
            fields,
            packed: false,
        }
    }

    /// A vector's element type; any other type itself.
    pub fn scalar(&self) -> &Self {
        match self {
            Self::Vector(_, element) => element,
            other => other,
        }
    }

    /// A vector's length; 1 for any other type.
    pub fn lanes(&self) -> u32 {
        match self {
            Self::Vector(lanes, _) => *lanes,
            _ => 1,
        }
    }

    /// The type of the same shape, scalar or vector, with another element.
    pub fn with_scalar(&self, scalar: Self) -> Self {
        match self {
            Self::Vector(lanes, _) => Self::vector(*lanes, scalar),
            _ => scalar,
        }
    }

    /// The format of a float or a vector of floats.
    pub fn float_kind(&self) -> Option<FloatKind> {
        match self.scalar() {
            Self::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// Whether this is a float or a vector of floats.
    pub fn is_float(&self) -> bool {
        self.float_kind().is_some()
    }

    /// Whether this is an integer or a vector of integers.
    pub fn is_int(&self) -> bool {
        matches!(self.scalar(), Self::Int(_))
    }

    /// Whether this is a pointer or a vector of pointers.
    pub fn is_ptr(&self) -> bool {
        matches!(self.scalar(), Self::Ptr(_))
    }

    /// Whether this is a vector.
    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// Whether this is an array or a struct.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct { .. })
    }

    /// The number of direct members of a vector, array or struct; otherwise 0.
    pub fn member_count(&self) -> u32 {
        match self {
            Self::Vector(count, _) | Self::Array(count, _) => *count,
            Self::Struct { fields, .. } => fields.len() as u32,
            _ => 0,
        }
    }

    /// The type of a direct member of a vector, array or struct.
    pub fn member(&self, index: u32) -> Option<&Self> {
        match self {
            Self::Vector(count, element) | Self::Array(count, element) => {
                (index < *count).then_some(element)
            }
            Self::Struct { fields, .. } => fields.get(index as usize),
            _ => None,
        }
    }

    /// The member that an `extractvalue` path names, and the position of its first leaf.
    pub fn member_at(&self, path: &[u32]) -> Option<(&Self, usize)> {
        let (mut ty, mut first_leaf) = (self, 0);
        for &index in path {
            let member = ty.member(index).filter(|_| ty.is_aggregate())?;
            first_leaf += match ty {
                Self::Struct { fields, .. } => {
                    fields[..index as usize].iter().map(Self::leaf_count).sum()
                }
                _ => member.leaf_count().saturating_mul(index as usize),
            };
            ty = member;
        }
        Some((ty, first_leaf))
    }

    /// The scalar types inside this one, flattened, first element first.
    pub fn leaves(&self) -> Vec<Self> {
        self.leaf_offsets()
            .into_iter()
            .map(|(leaf, _)| leaf)
            .collect()
    }

    /// The length of [`leaves`](Self::leaves).
    pub fn leaf_count(&self) -> usize {
        match self {
            Self::Void => 0,
            Self::Vector(count, element) | Self::Array(count, element) => {
                element.leaf_count().saturating_mul(*count as usize)
            }
            Self::Struct { fields, .. } => fields
                .iter()
                .map(Self::leaf_count)
                .fold(0, usize::saturating_add),
            _ => 1,
        }
    }

    /// Each leaf with its offset in memory, in **bits**: vector lanes are packed.
    pub fn leaf_offsets(&self) -> Vec<(Self, u64)> {
        fn walk(ty: &Type, start: u64, leaves: &mut Vec<(Type, u64)>) {
            match ty {
                Type::Void => {}
                Type::Vector(count, element) | Type::Array(count, element) => {
                    let stride = if ty.is_vector() {
                        u64::from(element.bits())
                    } else {
                        element.alloc_size() * 8
                    };
                    (0..u64::from(*count)).for_each(|i| walk(element, start + i * stride, leaves));
                }
                Type::Struct { fields, .. } => {
                    for (field, offset) in fields.iter().zip(ty.field_offsets()) {
                        walk(field, start + offset * 8, leaves);
                    }
                }
                scalar => leaves.push((scalar.clone(), start)),
            }
        }
        let mut leaves = Vec::new();
        walk(self, 0, &mut leaves);
        leaves
    }

    /// The total width of the leaves, without padding.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int(bits) => *bits,
            Self::Float(kind) => kind.bits(),
            Self::Ptr(space) => pointer_bits(*space),
            Self::Vector(count, element) | Self::Array(count, element) => {
                element.bits().saturating_mul(*count)
            }
            Self::Struct { fields, .. } => {
                fields.iter().map(Self::bits).fold(0, u32::saturating_add)
            }
        }
    }

    /// The bytes that a store may overwrite.
    pub fn store_size(&self) -> u64 {
        match self {
            Self::Array(count, element) => element.alloc_size().saturating_mul(u64::from(*count)),
            Self::Struct { .. } => align_up(self.struct_layout().1, self.abi_align()),
            _ => u64::from(self.bits()).div_ceil(8),
        }
    }

    /// The distance in bytes between neighbours in an array.
    pub fn alloc_size(&self) -> u64 {
        align_up(self.store_size(), self.abi_align())
    }

    /// The ABI alignment in bytes, under AMDGPU's data layout.
    pub fn abi_align(&self) -> u64 {
        match self {
            Self::Void | Self::Struct { packed: true, .. } => 1,
            Self::Int(_) => self.store_size().next_power_of_two().min(8),
            Self::Float(_) | Self::Ptr(_) | Self::Vector(..) => {
                self.store_size().next_power_of_two()
            }
            Self::Array(_, element) => element.abi_align(),
            Self::Struct { fields, .. } => fields.iter().map(Self::abi_align).max().unwrap_or(1),
        }
    }

    /// The byte offset of each field of a struct; empty for any other type.
    pub fn field_offsets(&self) -> Vec<u64> {
        self.struct_layout().0
    }

    /// The fields' offsets, and where the last field ends.
    fn struct_layout(&self) -> (Vec<u64>, u64) {
        let (mut offsets, mut end) = (Vec::new(), 0);
        if let Self::Struct { fields, packed } = self {
            for field in fields {
                let offset = align_up(end, if *packed { 1 } else { field.abi_align() });
                offsets.push(offset);
                end = offset.saturating_add(field.alloc_size());
            }
        }
        (offsets, end)
    }
}

fn align_up(offset: u64, align: u64) -> u64 {
    offset.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(kind) => kind.fmt(f),
            Self::Ptr(0) => f.write_str("ptr"),
            Self::Ptr(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(count, element) => write!(f, "<{count} x {element}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct { fields, packed } => {
                let fields: Vec<_> = fields.iter().map(Self::to_string).collect();
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                write!(f, "{open} {} {close}", fields.join(", "))
            }
        }
    }
}
