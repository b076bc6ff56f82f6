//! The points on which the sources about the hardware disagree, or are silent.
//!
//! Each is an unknown of the graph, so a verdict holds for every candidate. Someone who knows the
//! hardware can settle one, and it is then a constant.

use std::fmt;
use std::str::FromStr;

use negzero_ir::{Function, FunctionAttrs};
use negzero_term::{Graph, Kind, Term};

const NO_OR_YES: &[&str] = &["no", "yes"];

/// Declares [`Fact`] from rows of variant, name, question and candidates.
macro_rules! facts {
    ($($variant:ident $name:literal $question:literal $candidates:expr;)*) => {
        /// A disputed fact.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Fact {
            $(#[doc = $question] $variant,)*
        }

        impl Fact {
            pub const ALL: &[Fact] = &[$(Fact::$variant),*];

            /// What `--assume` calls it.
            pub fn name(self) -> &'static str {
                match self { $(Fact::$variant => $name,)* }
            }

            pub fn question(self) -> &'static str {
                match self { $(Fact::$variant => $question,)* }
            }

            /// The answers that can be assumed, the likeliest first. Where there is only one, the
            /// others cannot be listed.
            pub fn candidates(self) -> &'static [&'static str] {
                match self { $(Fact::$variant => $candidates,)* }
            }
        }
    };
}

facts! {
    MixRoundsOnce "mix-rounds-once" "whether v_fma_mixlo/hi_f16 round once" NO_OR_YES;
    MixFlushesByF32Field "mix-flushes-by-f32-field" "whether MODE's f32 field flushes the f16 inputs of v_fma_mix" NO_OR_YES;
    MadMixKeepsDenormals "mad-mix-keeps-denormals" "whether v_mad_mix keeps f16 denormals when MODE does" NO_OR_YES;
    Gfx906MixFlushes "gfx906-mix-flushes" "whether gfx906's v_fma_mix always flushes f16 denormals" NO_OR_YES;
    LegacyFmaAddsZero "legacy-fma-adds-zero" "whether v_fma_legacy_f32 adds +0 when a factor is zero" NO_OR_YES;
    MedianEquatesZeros "med3-equates-zeros" "whether v_med3 takes -0 and +0 as equal before gfx10" NO_OR_YES;
    MedianTakesMaximum "med3-takes-maximum" "whether v_med3 takes the maximum for a NaN in src2 outside IEEE mode" NO_OR_YES;
    LegacyMaxTakesFirst "legacy-max-takes-first" "whether v_max_legacy_f32 selects src0 when zeros tie" NO_OR_YES;
    FractTruncates "gfx6-fract-truncates" "whether gfx6's v_fract truncates" NO_OR_YES;
    FractStaysBelowOne "gfx6-fract-below-one" "whether gfx6's v_fract stays below 1.0" NO_OR_YES;
    FractOfInfinity "gfx6-fract-of-infinity" "what gfx6's v_fract makes of infinity" &["nan", "zero", "below-one", "infinity"];
    FrexpIsFaulty "gfx6-frexp-faulty" "whether gfx6's v_frexp mishandles infinities and NaNs" NO_OR_YES;
    HalfRoundsByF32Field "cvt-f16-by-f32-field" "whether v_cvt_f16_f32 rounds by MODE's f32 field before gfx8" NO_OR_YES;
    SingleRoundsByF64Field "cvt-f32-by-f64-field" "whether v_cvt_f32_f64 rounds by MODE's f64 field" NO_OR_YES;
    PackedHalfRoundsByMode "cvt-pk-f16-by-mode" "whether v_cvt_pk_f16_f32 rounds as MODE says" NO_OR_YES;
    PackingKeepsDenormals "packing-keeps-denormals" "whether packing and bf16 conversions keep denormals when MODE flushes" NO_OR_YES;
    PackedByteRounds "cvt-pk-u8-rounds" "whether v_cvt_pk_u8_f32 rounds to nearest" NO_OR_YES;
    MacZeroesHighHalf "mac-f16-zeroes-high" "whether gfx9's v_mac_f16 zeroes the high half" NO_OR_YES;
    SaturationZeroesHighHalf "sat-pk-zeroes-high" "whether gfx10's v_sat_pk_u8_i16 zeroes the high half" NO_OR_YES;
    SramEcc "sram-ecc" "whether SRAM ECC is on, so that a d16 load zeroes the other half" NO_OR_YES;
    DppZeroesInactive "dpp-zeroes-inactive" "whether DPP before gfx11 takes an inactive lane for zero without bound_ctrl" NO_OR_YES;
    BroadcastReadsItself "row-bcast-reads-itself" "whether row_bcast lets a row without a predecessor read itself" NO_OR_YES;
    AtomicPrefersOperand "atomic-prefers-operand" "whether a float atomic prefers its operand's NaN or denormal to memory's" NO_OR_YES;
    AtomicAddFlushes "atomic-add-flushes" "whether an atomic add of f32 in global memory flushes denormals" NO_OR_YES;
    AtomicMinimumIgnoresMode "atomic-min-ignores-mode" "whether an atomic minimum in global memory ignores MODE" NO_OR_YES;
    ScalarLoadIsStale "scalar-load-stale" "whether a scalar load misses an earlier vector store" NO_OR_YES;
    MaxSetsSccOnTie "s-max-scc-on-tie" "whether s_max sets SCC on a tie" NO_OR_YES;
    PackedIntegersIgnoreNeg "packed-integers-ignore-neg" "whether packed integer instructions ignore neg_lo and neg_hi" NO_OR_YES;
    InlineFloatIsWide "inline-float-is-f32" "whether an inline float in a 16-bit integer operand is its f32 pattern" NO_OR_YES;
    ConstantFillsBothHalves "constant-fills-both-halves" "whether a constant fills both halves of a packed 32-bit operand" NO_OR_YES;
    LiteralIsSignExtended "literal-sign-extends" "whether a negative literal is sign-extended in an unsigned operand" NO_OR_YES;
    BfloatMixRoundsOnce "bf16-mix-rounds-once" "whether v_fma_mixlo/hi_bf16 round once" NO_OR_YES;
    BfloatFunctionsFlush "bf16-functions-flush" "whether the bf16 transcendental instructions flush denormals" NO_OR_YES;
    BfloatConversionSaturates "cvt-bf16-saturates" "whether FP16_OVFL saturates gfx950's conversion to bf16" NO_OR_YES;
    InfinitySaturates "fp8-infinity-saturates" "whether FP16_OVFL saturates an infinity that is narrowed to 8 bits" NO_OR_YES;
    NarrowingMultiplies "narrowing-multiplies" "whether gfx1250's narrowing conversions multiply by their scale" NO_OR_YES;
    NarrowNanBits "narrow-nan-bits" "what becomes of a NaN in a conversion to or from fp8, fp6 or fp4" &["as-gfx1201"];
    NanScale "nan-scale" "what a conversion gives with a scale of 0xff" &["nan"];
    RandomBits "random-bits" "which random bits the stochastic conversions of 16-bit floats and of vectors use" &["top-of-seed"];
    SelectedScale "selected-scale" "which scale v_cvt_scale selects" &["own-low-byte"];
    UnmeasuredSum "unmeasured-sum" "how this chip rounds a dot or matrix product" &["rounded-once"];
    DotClamps "dot-clamps" "whether clamp acts on a float dot product before gfx11" NO_OR_YES;
    DotAddendTakesAbs "dot-addend-takes-abs" "whether neg_hi on the addend of a dot product means abs before gfx11" NO_OR_YES;
    DotModifiedHalves "dot-modified-halves" "which halves of a factor abs and neg change in a dot product of 16 bits" &["both", "low", "high"];
    DotInlineConstant "dot-inline-constant" "what an inline float supplies to a dot product" &["low-half", "both-halves", "f32"];
    MatrixReadsOtherCopy "wmma-reads-other-copy" "whether gfx11's WMMA reads A and B from the other half of the lanes" NO_OR_YES;
    WaitsBeyondManuals "waits-beyond-manuals" "whether the wait states that llc adds to the manuals' are needed" NO_OR_YES;
}

impl Fact {
    /// The number of the candidate that holds.
    pub(crate) fn term(self, g: &Graph) -> Term {
        g.variable(
            self.question(),
            Kind::Fact,
            self.candidates().len().next_power_of_two().ilog2(),
        )
    }

    /// For a fact whose candidates cannot be listed: the bits in which the truth about `subject`
    /// differs from the likeliest reading, as an unknown function.
    pub(crate) fn departure(self, g: &Graph, subject: &str, width: u32, of: &[Term]) -> Term {
        match g.settled(self.question()) {
            Some(_) => g.constant(width, 0),
            None => g.function(
                &format!("{} ({subject})", self.question()),
                Kind::Fact,
                width,
                of,
            ),
        }
    }

    /// The facts that a reason for `tested` speaks of.
    pub fn named_in(reason: &str) -> impl Iterator<Item = Fact> {
        Fact::ALL
            .iter()
            .copied()
            .filter(move |fact| reason.contains(fact.question()))
    }

    pub fn answers(self) -> impl Iterator<Item = Assumed> {
        (0..self.candidates().len()).map(move |candidate| Assumed {
            fact: self,
            candidate,
        })
    }
}

/// A fact with the candidate that is taken to hold. It reads and prints as `NAME=CANDIDATE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumed {
    fact: Fact,
    candidate: usize,
}

impl Assumed {
    pub fn fact(self) -> Fact {
        self.fact
    }

    /// What is assumed in checks of this function.
    pub fn of(function: &Function) -> impl Iterator<Item = Assumed> {
        let list = function.attrs.get(FunctionAttrs::ASSUMED_FACTS);
        list.unwrap_or_default().split(',').flat_map(str::parse)
    }

    /// Makes every check of `function` assume this, in place of another answer to its fact.
    pub fn apply(self, function: &mut Function) {
        let others = Assumed::of(function).filter(|it| it.fact != self.fact);
        let list = Vec::from_iter(others.chain([self]).map(|it| it.to_string()));
        function
            .attrs
            .set(FunctionAttrs::ASSUMED_FACTS, list.join(","));
    }

    pub(crate) fn settle(self, g: &Graph) {
        g.settle(self.fact.question(), self.candidate as u64);
    }

    /// What a verdict lists, if the fact came up in `g`.
    pub(crate) fn assumption(self, g: &Graph) -> Option<String> {
        let question = self.fact.question();
        (g.has_asked_for(question)).then(|| format!("--assume {self} settles {question}"))
    }
}

impl fmt::Display for Assumed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}={}",
            self.fact.name(),
            self.fact.candidates()[self.candidate]
        )
    }
}

impl FromStr for Assumed {
    type Err = String;

    fn from_str(text: &str) -> Result<Assumed, String> {
        let (name, answer) = text.split_once('=').unwrap_or((text, ""));
        let fact = Fact::ALL.iter().find(|it| it.name() == name);
        let fact = *fact.ok_or(format!(
            "`{name}` is no disputed fact; `negzero facts` lists them"
        ))?;
        let candidate = fact.candidates().iter().position(|&it| it == answer);
        let candidate = candidate.ok_or_else(|| {
            let answers = Vec::from_iter(fact.answers().map(|it| it.to_string()));
            format!("expected {}", answers.join(" or "))
        })?;
        Ok(Assumed { fact, candidate })
    }
}
