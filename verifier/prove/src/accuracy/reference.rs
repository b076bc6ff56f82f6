//! The true values of named functions, from CORE-MATH, which rounds each correctly to an f64.
//!
//! For a narrower format that value is rounded again. That can only go wrong where the true value
//! is within 2⁻⁵³ of the middle between two floats, and then either is as near.

/// A function of one or two numbers.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// As in C's `math.h`.
    pub name: &'static str,
    pub(super) compute: Compute,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Compute {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

macro_rules! references {
    ($($kind:ident: $($name:ident)*;)*) => {
        [$($(Reference { name: stringify!($name), compute: Compute::$kind(exact::$name) },)*)*]
    };
}

mod exact {
    pub use core_math::*;

    // IEEE 754 has these rounded correctly.
    pub fn sqrt(x: f64) -> f64 {
        x.sqrt()
    }

    pub fn recip(x: f64) -> f64 {
        1.0 / x
    }

    pub fn div(x: f64, y: f64) -> f64 {
        x / y
    }
}

const ALL: &[Reference] = &references! {
    Unary: acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp10 exp2
        expm1 lgamma log log10 log1p log2 recip rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma;
    Binary: atan2 atan2pi div hypot pow;
};

impl Reference {
    pub fn all() -> &'static [Reference] {
        ALL
    }

    pub fn named(name: &str) -> Option<Reference> {
        ALL.iter().find(|it| it.name == name).copied()
    }

    /// The one that a function's name stands for in C or in ROCm's library: `erf`, `erff`, `erf_f16`
    /// or `__ocml_erf_f32`.
    pub fn of_function(name: &str) -> Option<Reference> {
        let name = name.strip_prefix("__ocml_").unwrap_or(name);
        let mut suffixes = ["", "f", "f16", "_f16", "_bf16", "_f32", "_f64"].into_iter();
        suffixes.find_map(|suffix| Reference::named(name.strip_suffix(suffix)?))
    }

    pub(super) fn arity(self) -> usize {
        match self.compute {
            Compute::Unary(_) => 1,
            Compute::Binary(_) => 2,
        }
    }
}
