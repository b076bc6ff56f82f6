//! The constrained float intrinsics, which may run under any rounding mode.

use crate::Rounding;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// What a constrained intrinsic promises of exceptions.
    Exceptions {
        Ignore = "fpexcept.ignore",
        MayTrap = "fpexcept.maytrap",
        Strict = "fpexcept.strict",
    }
}

const DYNAMIC: &str = "round.dynamic";

/// Declares [`ConstrainedOp`] from rows of variant, name, signature and whether it rounds.
macro_rules! constrained_ops {
    ($($variant:ident $name:literal $signature:literal $rounds:literal,)*) => {
        /// The operation of a constrained intrinsic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum ConstrainedOp {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl ConstrainedOp {
            /// Every operation.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => concat!("llvm.experimental.constrained.", $name),)* }
            }

            pub(crate) fn signature(self) -> &'static str {
                match self { $(Self::$variant => $signature,)* }
            }

            /// Whether it has an argument for the rounding mode.
            pub fn rounds(self) -> bool {
                match self { $(Self::$variant => $rounds,)* }
            }
        }
    };
}

constrained_ops! {
    FAdd "fadd" "F F F" true,
    FSub "fsub" "F F F" true,
    FMul "fmul" "F F F" true,
    FDiv "fdiv" "F F F" true,
    Fma "fma" "F F F F" true,
    FMulAdd "fmuladd" "F F F F" true,
    Sqrt "sqrt" "F F" true,
    Ldexp "ldexp" "F F I" true,
    Exp2 "exp2" "F F" true,
    Log2 "log2" "F F" true,
    Rint "rint" "F F" true,
    NearbyInt "nearbyint" "F F" true,
    FpTrunc "fptrunc" "F G" true,
    SiToFp "sitofp" "F I" true,
    UiToFp "uitofp" "F I" true,
    FpExt "fpext" "G F" false,
    FpToSi "fptosi" "I F" false,
    FpToUi "fptoui" "I F" false,
    Floor "floor" "F F" false,
    Ceil "ceil" "F F" false,
    Trunc "trunc" "F F" false,
    Round "round" "F F" false,
    RoundEven "roundeven" "F F" false,
}

/// A constrained intrinsic, with its metadata arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Constrained {
    /// What it computes.
    pub op: ConstrainedOp,
    /// The mode that it says is in force. It does not set one.
    pub rounding: Option<Rounding>,
    /// What it promises of exceptions.
    pub exceptions: Exceptions,
}

impl Constrained {
    pub(crate) fn read(name: &str, metadata: &[&str]) -> Option<Constrained> {
        let is_named = |op: &&ConstrainedOp| {
            name.strip_prefix(op.name())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let op = *ConstrainedOp::ALL.iter().find(is_named)?;
        let (rounding, exceptions) = match (op.rounds(), metadata) {
            (false, [exceptions]) | (true, [DYNAMIC, exceptions]) => (None, exceptions),
            (true, [rounding, exceptions]) => (Some(Rounding::from_name(rounding)?), exceptions),
            _ => return None,
        };
        Some(Constrained {
            op,
            rounding,
            exceptions: Exceptions::from_name(exceptions)?,
        })
    }

    pub(crate) fn metadata(self) -> Vec<&'static str> {
        let rounding = self
            .op
            .rounds()
            .then(|| self.rounding.map_or(DYNAMIC, Rounding::name));
        rounding
            .into_iter()
            .chain([self.exceptions.name()])
            .collect()
    }
}
