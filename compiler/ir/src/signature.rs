//! Matching calls against the signatures of intrinsics, and naming them.

use crate::{Intrinsic, Type};

/// What the letters of a signature stand for, in order of appearance.
type Bindings<'t> = Vec<(&'static str, &'t Type)>;

impl Intrinsic {
    /// The intrinsic of this name, which may have type suffixes. One with metadata
    /// arguments is not found, since its name does not tell those.
    pub fn from_name(mut name: &str) -> Option<Self> {
        loop {
            if let Some(found) = Self::ALL.iter().find(|known| known.name() == name) {
                return Some(*found);
            }
            let (stem, suffix) = name.rsplit_once('.')?;
            let scalar = suffix.strip_prefix('v').unwrap_or(suffix);
            let scalar = scalar.trim_start_matches(|c: char| c.is_ascii_digit());
            let width = ["bf", "f", "i", "p"]
                .iter()
                .find_map(|kind| scalar.strip_prefix(kind))?;
            width.parse::<u32>().ok()?;
            name = stem;
        }
    }

    /// The full name for these types, such as `llvm.fabs.v2f16`; `None` if the intrinsic
    /// does not take them.
    pub fn mangled_name(self, result: &Type, args: &[Type]) -> Option<String> {
        let mut name = self.name().to_owned();
        for (_, ty) in self.bind(result, args)? {
            // Before LLVM 19 these took only i32 and had no suffix. Later versions add it.
            let was_plain = [
                Self::ReadFirstLane,
                Self::ReadLane,
                Self::WriteLane,
                Self::Permlane16,
                Self::PermlaneX16,
                Self::Permlane64,
            ];
            if *ty != Type::I32 || !was_plain.contains(&self) {
                name = format!("{name}.{}", mangle(ty));
            }
        }
        Some(name)
    }

    /// Whether the argument at `index` must be a constant.
    pub fn needs_constant(self, index: usize) -> bool {
        self.signature()
            .split(' ')
            .nth(index + 1)
            .is_some_and(|word| word.starts_with('#'))
    }

    pub(crate) fn accepts(self, result: &Type, args: &[Type]) -> bool {
        self.bind(result, args).is_some()
    }

    fn bind<'t>(self, result: &'t Type, args: &'t [Type]) -> Option<Bindings<'t>> {
        let mut words = self.signature().split(' ');
        let mut pairs: Bindings = match (words.next()?, result) {
            (
                word,
                Type::Struct {
                    fields,
                    packed: false,
                },
            ) if fields.len() == 2 => word
                .strip_prefix('{')?
                .trim_end_matches('}')
                .split(',')
                .zip(fields)
                .collect(),
            (word, _) => vec![(word, result)],
        };
        if words.clone().count() != args.len() {
            return None;
        }
        pairs.extend(words.map(|word| word.trim_start_matches('#')).zip(args));

        let mut bindings = Bindings::new();
        for &(word, ty) in &pairs {
            if matches!(word, "F" | "G" | "I" | "T") && bindings.iter().all(|b| b.0 != word) {
                bindings.push((word, ty));
            }
        }
        let bound = |letter| bindings.iter().find(|b| b.0 == letter).map(|b| b.1);
        let float = bound("F");
        let in_shape = |ty: &Type| float.is_none_or(|f| f.with_scalar(ty.scalar().clone()) == *ty);
        let arbitrary = match self {
            Self::FromArbitrary(format) | Self::ToArbitrary(format, _) => Some(format),
            _ => None,
        };
        let fits = |&(word, ty): &(&'static str, &Type)| match word {
            "F" | "G" | "I" | "T" if bound(word) != Some(ty) => false,
            "F" => ty.is_float(),
            "G" => ty.is_float() && in_shape(ty) && Some(ty.bits()) > float.map(Type::bits),
            "I" if self == Self::Powi => matches!(ty, Type::Int(_)),
            "I" if self == Self::Bswap => ty.is_int() && ty.scalar().bits() % 16 == 0,
            "I" if arbitrary.is_some_and(|it| it.bits() != ty.scalar().bits()) => false,
            "I" => ty.is_int() && in_shape(ty),
            "T" => ty.is_int() || ty.is_float() || ty.is_ptr(),
            "E" => float.is_some_and(|f| f.is_vector() && f.scalar() == ty),
            "B" => *ty.scalar() == Type::I1 && in_shape(ty),
            "p4" => *ty == Type::Ptr(4),
            "v2f16" => *ty == Type::vector(2, Type::F16),
            // A fixed scalar stands beside scalars only, but one class mask serves every lane.
            fixed => {
                ty.to_string() == fixed
                    && (self == Self::IsFpClass || arbitrary.is_some() || in_shape(ty))
            }
        };
        pairs.iter().all(fits).then_some(bindings)
    }
}

fn mangle(ty: &Type) -> String {
    match ty {
        Type::Vector(lanes, element) => format!("v{lanes}{}", mangle(element)),
        Type::Ptr(space) => format!("p{space}"),
        &Type::BF16 => "bf16".to_owned(),
        Type::Float(kind) => format!("f{}", kind.bits()),
        other => other.to_string(),
    }
}
