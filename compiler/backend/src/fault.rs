//! Bugs that can be switched on, to show that the validator and the fuzzer find their kind.

use std::fmt;
use std::str::FromStr;

use crate::Pass;

const REPRODUCERS: &str = include_str!("faults.ll");

/// Declares [`Fault`] from rows of variant, name, pass, processor and description.
macro_rules! faults {
    ($($variant:ident $name:literal $pass:ident $cpu:literal $description:literal,)*) => {
        /// A small change in one pass that recreates a kind of bug seen in real compilers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = concat!("`", $name, "`: ", $description, ".")] $variant,)*
        }

        impl Fault {
            /// Every fault, in the order of the passes.
            pub const ALL: &'static [Fault] = &[$(Fault::$variant),*];

            /// The name that `--inject` takes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Fault::$variant => $name,)*
                }
            }

            /// What goes wrong, as a clause.
            pub fn description(self) -> &'static str {
                match self {
                    $(Fault::$variant => $description,)*
                }
            }

            /// The pass that holds the fault: the first whose output is wrong.
            pub fn pass(self) -> Pass {
                match self {
                    $(Fault::$variant => Pass::$pass,)*
                }
            }

            /// A processor on which the [`reproducer`](Self::reproducer) is miscompiled.
            pub fn cpu(self) -> &'static str {
                match self {
                    $(Fault::$variant => $cpu,)*
                }
            }
        }
    };
}

faults! {
    SubAsNeg "sub-as-neg" Combine "gfx900"
        "0.0 - x becomes fneg x without nsz",
    ContractWithoutFlag "contract-without-flag" Combine "gfx900"
        "a multiply without contract is fused into an add",
    FractIgnoresNan "fract-ignores-nan" Combine "gfx900"
        "the fract idiom becomes a bare v_fract where x may be NaN",
    FractIgnoresInfinity "fract-ignores-infinity" Combine "gfx900"
        "the fract idiom becomes a bare v_fract where x may be infinite",
    ClampIgnoresOrder "clamp-ignores-order" Combine "gfx900"
        "max(min(x, 1), 0) becomes clamp, which takes NaN to 0, not 1",
    MedianOfAnyBounds "median-of-any-bounds" Combine "gfx900"
        "min(max(x, a), b) becomes a median even when a is above b",
    SelectAsMin "select-as-min" Combine "gfx900"
        "a compare and select become min or max without nsz",
    BfloatTruncates "bf16-truncates" Legalize "gfx900"
        "f32 is cut to bfloat, not rounded",
    BfloatRoundsHalfUp "bf16-rounds-half-up" Legalize "gfx900"
        "ties round away from zero on the way to bfloat",
    BfloatNanToInfinity "bf16-nan-to-infinity" Legalize "gfx900"
        "a NaN is rounded to bfloat like a number, and may become infinity",
    NarrowRoundsTwice "f64-rounds-twice" Legalize "gfx900"
        "f64 is rounded to f32 on its way to a 16-bit float",
    IntRoundsTwice "int-rounds-twice" Legalize "gfx900"
        "a 32-bit integer is rounded to f32 on its way to bfloat",
    FmaRoundsTwice "fma-rounds-twice" Legalize "gfx900"
        "a 16-bit fma is done in f32 and rounded again",
    HalfExcessPrecision "f16-excess-precision" Legalize "hawaii"
        "a half that is held as f32 is not rounded between operations",
    RoundLosesNegZero "round-loses-neg-zero" Legalize "gfx900"
        "round adds +0 to -0",
    MinimumDropsNan "minimum-drops-nan" Legalize "gfx900"
        "minimum and maximum let a number beat a NaN",
    SineWithoutFract "sin-without-fract" Legalize "fiji"
        "sin and cos skip the range reduction that gfx6 to gfx8 need",
    SineWrongFactor "sin-wrong-factor" Legalize "gfx900"
        "the argument of sin and cos is divided by π, not 2π",
    NegAddWithoutNsz "neg-add-without-nsz" Negate "gfx900"
        "fneg moves into an add or fma without nsz",
    NegFmaSkipsAddend "neg-fma-skips-addend" Negate "gfx900"
        "fneg moves into the product of an fma, but not its addend",
    NegKeepsMin "neg-keeps-min" Negate "gfx900"
        "fneg moves into minnum without making it maxnum",
    NegKeepsFloor "neg-keeps-floor" Negate "gfx900"
        "fneg moves into floor without making it ceil",
    NegIntoMedian "neg-into-median" Negate "gfx900"
        "fneg moves into a median, which is a minimum when an operand is NaN",
    CompareIgnoresNan "compare-ignores-nan" Select "gfx900"
        "fcmp one is selected as une",
    UnsignedAsSigned "unsigned-as-signed" Select "gfx900"
        "fptoui uses the signed conversion",
    PackedWrongHalf "packed-wrong-half" Select "gfx900"
        "the low result of a packed instruction always reads low halves",
    PackedDropsNegHi "packed-drops-neg-hi" Select "gfx900"
        "a packed instruction gets neg_lo without neg_hi",
    DropNeg "drop-neg" Fold "gfx900"
        "an fneg is folded away without setting the neg modifier",
    AbsAfterNeg "abs-after-neg" Fold "gfx900"
        "abs is taken to apply after neg, so -|x| becomes |x|",
    SelectHalfModifier "select-half-modifier" Fold "gfx900"
        "the sign of a half becomes a modifier of v_cndmask_b32, which acts on bit 31",
    OmodInIeeeMode "omod-in-ieee-mode" Fold "gfx900"
        "a scaling becomes an output modifier in IEEE mode, which ignores it",
    CommuteKeepsOpcode "commute-keeps-opcode" Constrain "gfx900"
        "the operands of a subtraction or comparison are exchanged, but not its opcode",
    DoubleLiteralCut "f64-literal-cut" Constrain "gfx1030"
        "any f64 constant is taken for a literal, which holds only its high word",
    RegisterReusedEarly "register-reused-early" Allocate "gfx900"
        "a register is given away one instruction before its last use",
}

impl Fault {
    /// LLVM IR text with one small function that this fault miscompiles.
    pub fn reproducer(self) -> &'static str {
        let head = format!("@{}(", self.name().replace('-', "_"));
        let mut paragraphs = REPRODUCERS.split("\n\n");
        paragraphs
            .find(|text| text.contains(&head))
            .unwrap_or_default()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A name that no [`Fault`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no fault named `{0}`; `negzero compile --list-faults` lists them")]
pub struct UnknownFault(String);

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Self, UnknownFault> {
        let found = Fault::ALL.iter().find(|fault| fault.name() == name);
        found.copied().ok_or_else(|| UnknownFault(name.to_owned()))
    }
}
