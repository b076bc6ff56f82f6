//! Calling conventions, and the attributes of functions and values.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::keyword::keyword_enum;
use crate::{FastMath, FloatKind, Type};

keyword_enum! {
    /// A calling convention. `Default` and `Fast` pass values in the same way.
    CallingConv {
        Default = "ccc",
        Fast = "fastcc",
        Kernel = "amdgpu_kernel",
        Gfx = "amdgpu_gfx",
        Ps = "amdgpu_ps",
        Cs = "amdgpu_cs",
        Vs = "amdgpu_vs",
        Gs = "amdgpu_gs",
        Hs = "amdgpu_hs",
        Ls = "amdgpu_ls",
        Es = "amdgpu_es",
    }
}

impl CallingConv {
    /// Whether this is the entry point of a shader stage.
    pub fn is_shader(self) -> bool {
        !matches!(self, Self::Default | Self::Fast | Self::Kernel | Self::Gfx)
    }
}

bitflags::bitflags! {
    /// Float classes, as `nofpclass` and `llvm.is.fpclass` number them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FpClass: u16 {
        const SNAN = 1;
        const QNAN = 2;
        const NINF = 4;
        const NNORM = 8;
        const NSUB = 16;
        const NZERO = 32;
        const PZERO = 64;
        const PSUB = 128;
        const PNORM = 256;
        const PINF = 512;
    }
}

impl FpClass {
    /// The words of `nofpclass`, each group before its parts.
    pub(crate) const WORDS: [(&'static str, u16); 16] = [
        ("all", 1023),
        ("nan", 3),
        ("snan", 1),
        ("qnan", 2),
        ("inf", 516),
        ("ninf", 4),
        ("pinf", 512),
        ("zero", 96),
        ("nzero", 32),
        ("pzero", 64),
        ("sub", 144),
        ("nsub", 16),
        ("psub", 128),
        ("norm", 264),
        ("nnorm", 8),
        ("pnorm", 256),
    ];
}

/// The integers from `start` up to but not including `end`, wrapping round at their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    /// The first member, zero-extended.
    pub start: u64,
    /// One past the last member, zero-extended.
    pub end: u64,
}

/// What attributes or metadata say of a parameter, a result or a loaded value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ValueAttrs {
    /// Passed in scalar registers.
    pub inreg: bool,
    /// Zero-extended to a whole register.
    pub zeroext: bool,
    /// Sign-extended to a whole register.
    pub signext: bool,
    /// No other pointer reaches the memory that is written through this one.
    pub noalias: bool,
    /// `undef` or poison here is undefined behaviour.
    pub noundef: bool,
    /// A null pointer becomes poison.
    pub nonnull: bool,
    /// Nothing is written through this pointer.
    pub readonly: bool,
    /// These classes become poison.
    pub nofpclass: FpClass,
    /// Unless empty, a value in none of these ranges becomes poison.
    pub ranges: Vec<IntRange>,
    /// A pointer's alignment in bytes.
    pub align: Option<u64>,
    /// How many bytes can be read through this pointer.
    pub dereferenceable: Option<u64>,
    /// Points to where a result of this type goes.
    pub sret: Option<Type>,
    /// Points to a private copy of a value of this type.
    pub byval: Option<Type>,
    /// Points to an argument of this type, in the caller's memory.
    pub byref: Option<Type>,
}

keyword_enum! {
    /// What happens to a denormal.
    Denormal {
        Ieee = "ieee",
        PreserveSign = "preserve-sign",
        PositiveZero = "positive-zero",
        Dynamic = "dynamic",
    }
}

/// How denormal results and operands are treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DenormalMode {
    /// For results.
    pub output: Denormal,
    /// For operands.
    pub input: Denormal,
}

impl DenormalMode {
    /// Denormals are kept.
    pub const IEEE: Self = Self {
        output: Denormal::Ieee,
        input: Denormal::Ieee,
    };

    /// Reads `output,input`, or one word for both.
    pub fn parse(text: &str) -> Option<Self> {
        let (output, input) = text.split_once(',').unwrap_or((text, ""));
        let output = Denormal::from_name(if output.is_empty() { "ieee" } else { output })?;
        let input = if input.is_empty() {
            output
        } else {
            Denormal::from_name(input)?
        };
        Some(Self { output, input })
    }
}

impl fmt::Display for DenormalMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.output, self.input)
    }
}

/// A function's attributes, with attribute groups merged in.
///
/// `denormal_fpenv(...)` is held as the string attributes that it replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionAttrs {
    /// Attributes such as `strictfp` and `memory(none)`, as written.
    pub plain: BTreeSet<String>,
    /// `"key"="value"` attributes. A key alone has an empty value.
    pub strings: BTreeMap<String, String>,
}

impl FunctionAttrs {
    /// The key of the denormal mode of every format.
    pub const DENORMAL: &'static str = "denormal-fp-math";
    /// The key of the denormal mode of `float`, which overrides the general one.
    pub const DENORMAL_F32: &'static str = "denormal-fp-math-f32";
    /// The key of function-wide `nsz`.
    pub const NO_SIGNED_ZEROS: &'static str = "no-signed-zeros-fp-math";
    /// The key of function-wide `nnan`.
    pub const NO_NANS: &'static str = "no-nans-fp-math";
    /// The key of function-wide `ninf`.
    pub const NO_INFS: &'static str = "no-infs-fp-math";
    /// The key of function-wide `afn`.
    pub const APPROX_FUNC: &'static str = "approx-func-fp-math";
    /// The key of the switch that allows `nsz`, `arcp`, `contract`, `afn` and `reassoc`.
    pub const UNSAFE: &'static str = "unsafe-fp-math";
    /// The key under which [`Options::apply`](crate::Options::apply) records
    /// `-fp-contract=fast`. LLVM has no such attribute, and ignores it.
    pub const CONTRACT: &'static str = "negzero-fp-contract-fast";
    /// The key that holds a function's NaNs to the payloads that the LangRef lists. LLVM has no
    /// such attribute, and ignores it.
    pub const NAN_PAYLOADS: &'static str = "negzero-nan-payloads";
    /// The disputed facts about the hardware that are taken as settled: `NAME=CANDIDATE,...`.
    pub const ASSUMED_FACTS: &'static str = "negzero-assume";
    /// The key under which the reader records `!reqd_work_group_size`, as `x,y,z`.
    pub const WORK_GROUP_SIZE: &'static str = "negzero-reqd-work-group-size";
    /// The key under which the reader names the first attribute or metadata that it does not know.
    pub(crate) const UNMODELLED: &'static str = "negzero-unmodelled";
    /// The key under which the reader records that it dropped `!tbaa`, `!noalias` or the
    /// like: a compiler may assume more about aliasing than the function shows. See
    /// [`Function::alias_tags`](crate::Function::alias_tags).
    pub const ALIAS_METADATA: &'static str = "negzero-alias-metadata";
    /// The key under which the reader records that a callee promises more about its parameters than
    /// their [`ValueAttrs`] say.
    pub const LIMITS_ARGUMENTS: &'static str = "negzero-limits-arguments";
    /// The key of the IEEE bit of MODE.
    pub const IEEE: &'static str = "amdgpu-ieee";
    /// The key of the DX10_CLAMP bit of MODE.
    pub const DX10_CLAMP: &'static str = "amdgpu-dx10-clamp";

    /// Whether there is a plain attribute, or a string attribute, of this name.
    pub fn has(&self, name: &str) -> bool {
        self.plain.contains(name) || self.strings.contains_key(name)
    }

    /// The value of a string attribute.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.strings.get(key).map(String::as_str)
    }

    /// Sets a string attribute.
    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.strings.insert(key.to_owned(), value.to_string());
    }

    /// A true-or-false string attribute, if it is given.
    pub fn switch(&self, key: &str) -> Option<bool> {
        self.get(key)
            .filter(|value| !value.is_empty())
            .map(|value| value == "true")
    }

    /// The denormal mode of a format.
    pub fn denormal_mode(&self, kind: FloatKind) -> DenormalMode {
        let mode = |key| {
            self.get(key)
                .filter(|v| !v.is_empty())
                .and_then(DenormalMode::parse)
        };
        let own = mode(Self::DENORMAL_F32).filter(|_| kind == FloatKind::Single);
        own.or_else(|| mode(Self::DENORMAL))
            .unwrap_or(DenormalMode::IEEE)
    }

    /// The fast-math flags that function-wide switches add to every instruction, in any LLVM.
    pub fn fast_math(&self) -> FastMath {
        self.fast_math_in(None)
    }

    /// The same for the switches that this major version of LLVM still reads.
    pub fn fast_math_in(&self, llvm: Option<u32>) -> FastMath {
        let unsafe_flags = FastMath::all() - FastMath::NNAN - FastMath::NINF;
        // Each with the last version that reads it.
        let switches = [
            (Self::NO_SIGNED_ZEROS, FastMath::NSZ, 23),
            (Self::NO_NANS, FastMath::NNAN, 22),
            (Self::NO_INFS, FastMath::NINF, 22),
            (Self::APPROX_FUNC, FastMath::AFN, 21),
            (Self::CONTRACT, FastMath::CONTRACT, u32::MAX),
            (Self::UNSAFE, unsafe_flags, 21),
        ];
        let on = switches.into_iter().filter(|&(key, _, last)| {
            self.switch(key) == Some(true) && llvm.is_none_or(|llvm| llvm <= last)
        });
        on.map(|(_, flags, _)| flags).collect()
    }
}
