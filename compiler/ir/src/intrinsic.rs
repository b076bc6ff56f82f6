//! The intrinsics that are modelled, and their signatures.

use crate::constrained::Constrained;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// The rounding direction of `llvm.fptrunc.round`.
    Rounding {
        NearestEven = "round.tonearest",
        NearestAway = "round.tonearestaway",
        Up = "round.upward",
        Down = "round.downward",
        TowardZero = "round.towardzero",
    }
}

keyword_enum! {
    /// A format of `llvm.convert.to.arbitrary.fp` and `llvm.convert.from.arbitrary.fp`.
    ArbitraryFormat {
        E5M2 = "Float8E5M2",
        E5M2FNUZ = "Float8E5M2FNUZ",
        E4M3 = "Float8E4M3",
        E4M3FN = "Float8E4M3FN",
        E4M3FNUZ = "Float8E4M3FNUZ",
        E4M3B11FNUZ = "Float8E4M3B11FNUZ",
        E3M4 = "Float8E3M4",
        E5M3FNU = "Float8E5M3FNU",
        E8M0FNU = "Float8E8M0FNU",
        E3M2FN = "Float6E3M2FN",
        E2M3FN = "Float6E2M3FN",
        E2M1FN = "Float4E2M1FN",
    }
}

impl ArbitraryFormat {
    /// The width of the integer that holds it.
    pub fn bits(self) -> u32 {
        match self {
            Self::E2M1FN => 4,
            Self::E3M2FN | Self::E2M3FN => 6,
            _ => 8,
        }
    }
}

/// Declares [`Intrinsic`] from rows of variant, name and signature.
macro_rules! intrinsics {
    ($($variant:ident $name:literal $signature:literal,)*) => {
        /// A known intrinsic. Its arguments are those of the LLVM intrinsic, in order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`: `", $signature, "`")] $variant,)*
            /// `llvm.fptrunc.round`. The metadata argument is held here, not among the arguments.
            FpTruncRound(Rounding),
            /// `llvm.experimental.constrained.*`, with its metadata arguments.
            Constrained(Constrained),
            /// `llvm.convert.from.arbitrary.fp`
            FromArbitrary(ArbitraryFormat),
            /// `llvm.convert.to.arbitrary.fp`. Its second argument says whether it saturates.
            ToArbitrary(ArbitraryFormat, Rounding),
        }

        impl Intrinsic {
            /// Every intrinsic without metadata arguments.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name without type suffixes, such as `llvm.fabs`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("llvm.", $name),)*
                    Self::FpTruncRound(_) => "llvm.fptrunc.round",
                    Self::Constrained(constrained) => constrained.op.name(),
                    Self::FromArbitrary(_) => "llvm.convert.from.arbitrary.fp",
                    Self::ToArbitrary(..) => "llvm.convert.to.arbitrary.fp",
                }
            }

            /// The result's type, then the arguments'. `F` and `G` stand for float types, and
            /// `I` for an integer type, each a scalar or a vector; `T` is any type, and `E` the
            /// element of `F`. `B` is `i1` in the shape of `F`. `#` marks a constant argument.
            /// The letters that appear are the name's suffixes, in order.
            pub fn signature(self) -> &'static str {
                match self {
                    $(Self::$variant => $signature,)*
                    Self::FpTruncRound(_) => "F G",
                    Self::Constrained(constrained) => constrained.op.signature(),
                    Self::FromArbitrary(_) => "F I",
                    Self::ToArbitrary(..) => "I F #i1",
                }
            }
        }
    };
}

intrinsics! {
    Fabs "fabs" "F F",
    Copysign "copysign" "F F F",
    Canonicalize "canonicalize" "F F",
    Fma "fma" "F F F F",
    FMulAdd "fmuladd" "F F F F",
    Sqrt "sqrt" "F F",
    MinNum "minnum" "F F F",
    MaxNum "maxnum" "F F F",
    Minimum "minimum" "F F F",
    Maximum "maximum" "F F F",
    MinimumNum "minimumnum" "F F F",
    MaximumNum "maximumnum" "F F F",
    Floor "floor" "F F",
    Ceil "ceil" "F F",
    Trunc "trunc" "F F",
    Rint "rint" "F F",
    NearbyInt "nearbyint" "F F",
    Round "round" "F F",
    RoundEven "roundeven" "F F",
    LRound "lround" "I F",
    LlRound "llround" "I F",
    LRint "lrint" "I F",
    LlRint "llrint" "I F",
    Ldexp "ldexp" "F F I",
    Frexp "frexp" "{F,I} F",
    IsFpClass "is.fpclass" "B F #i32",
    Sin "sin" "F F",
    Cos "cos" "F F",
    Exp "exp" "F F",
    Exp2 "exp2" "F F",
    Exp10 "exp10" "F F",
    Log "log" "F F",
    Log2 "log2" "F F",
    Log10 "log10" "F F",
    Pow "pow" "F F F",
    Powi "powi" "F F I",
    FpToSiSat "fptosi.sat" "I F",
    FpToUiSat "fptoui.sat" "I F",
    ConvertToFp16 "convert.to.fp16" "i16 F",
    ConvertFromFp16 "convert.from.fp16" "F i16",
    ArithmeticFence "arithmetic.fence" "F F",
    Assume "assume" "void i1",
    SMin "smin" "I I I",
    SMax "smax" "I I I",
    UMin "umin" "I I I",
    UMax "umax" "I I I",
    Abs "abs" "I I #i1",
    Ctlz "ctlz" "I I #i1",
    Cttz "cttz" "I I #i1",
    Ctpop "ctpop" "I I",
    Bswap "bswap" "I I",
    BitReverse "bitreverse" "I I",
    Fshl "fshl" "I I I I",
    Fshr "fshr" "I I I I",
    SAddSat "sadd.sat" "I I I",
    UAddSat "uadd.sat" "I I I",
    SSubSat "ssub.sat" "I I I",
    USubSat "usub.sat" "I I I",
    ReduceFAdd "vector.reduce.fadd" "E E F",
    ReduceFMul "vector.reduce.fmul" "E E F",
    ReduceFMin "vector.reduce.fmin" "E F",
    ReduceFMax "vector.reduce.fmax" "E F",
    ReduceFMinimum "vector.reduce.fminimum" "E F",
    ReduceFMaximum "vector.reduce.fmaximum" "E F",
    WorkitemIdX "amdgcn.workitem.id.x" "i32",
    WorkitemIdY "amdgcn.workitem.id.y" "i32",
    WorkitemIdZ "amdgcn.workitem.id.z" "i32",
    WorkgroupIdX "amdgcn.workgroup.id.x" "i32",
    WorkgroupIdY "amdgcn.workgroup.id.y" "i32",
    WorkgroupIdZ "amdgcn.workgroup.id.z" "i32",
    ImplicitArgPtr "amdgcn.implicitarg.ptr" "p4",
    DispatchPtr "amdgcn.dispatch.ptr" "p4",
    AmdFract "amdgcn.fract" "F F",
    AmdRcp "amdgcn.rcp" "F F",
    AmdRcpLegacy "amdgcn.rcp.legacy" "float float",
    AmdRsq "amdgcn.rsq" "F F",
    AmdRsqLegacy "amdgcn.rsq.legacy" "float float",
    AmdRsqClamp "amdgcn.rsq.clamp" "F F",
    AmdSqrt "amdgcn.sqrt" "F F",
    AmdSin "amdgcn.sin" "F F",
    AmdCos "amdgcn.cos" "F F",
    AmdExp2 "amdgcn.exp2" "F F",
    AmdLog "amdgcn.log" "F F",
    AmdFmed3 "amdgcn.fmed3" "F F F F",
    AmdClass "amdgcn.class" "i1 F i32",
    AmdLdexp "amdgcn.ldexp" "F F i32",
    AmdFrexpMant "amdgcn.frexp.mant" "F F",
    AmdFrexpExp "amdgcn.frexp.exp" "I F",
    AmdCvtPkrtz "amdgcn.cvt.pkrtz" "v2f16 float float",
    AmdFmulLegacy "amdgcn.fmul.legacy" "float float float",
    AmdFmaLegacy "amdgcn.fma.legacy" "float float float float",
    AmdFmadFtz "amdgcn.fmad.ftz" "F F F F",
    AmdDivScale "amdgcn.div.scale" "{F,i1} F F #i1",
    AmdDivFmas "amdgcn.div.fmas" "F F F F i1",
    AmdDivFixup "amdgcn.div.fixup" "F F F F",
    AmdInterpP1 "amdgcn.interp.p1" "float float #i32 #i32 i32",
    AmdInterpP2 "amdgcn.interp.p2" "float float float #i32 #i32 i32",
    AmdInterpP1F16 "amdgcn.interp.p1.f16" "float float #i32 #i32 #i1 i32",
    AmdInterpP2F16 "amdgcn.interp.p2.f16" "half float float #i32 #i32 #i1 i32",
    AmdInterpMov "amdgcn.interp.mov" "float #i32 #i32 #i32 i32",
    AmdPerm "amdgcn.perm" "i32 i32 i32 i32",
    AmdUbfe "amdgcn.ubfe" "I I i32 i32",
    AmdSbfe "amdgcn.sbfe" "I I i32 i32",
    ReadFirstLane "amdgcn.readfirstlane" "T T",
    ReadLane "amdgcn.readlane" "T T i32",
    WriteLane "amdgcn.writelane" "T T i32 T",
    Ballot "amdgcn.ballot" "I i1",
    InverseBallot "amdgcn.inverse.ballot" "i1 I",
    AmdFcmp "amdgcn.fcmp" "I F F #i32",
    AmdIcmp "amdgcn.icmp" "I T T #i32",
    MbcntLo "amdgcn.mbcnt.lo" "i32 i32 i32",
    MbcntHi "amdgcn.mbcnt.hi" "i32 i32 i32",
    UpdateDpp "amdgcn.update.dpp" "T T T #i32 #i32 #i32 #i1",
    MovDpp "amdgcn.mov.dpp" "T T #i32 #i32 #i32 #i1",
    MovDpp8 "amdgcn.mov.dpp8" "T T #i32",
    Permlane16 "amdgcn.permlane16" "T T T i32 i32 #i1 #i1",
    PermlaneX16 "amdgcn.permlanex16" "T T T i32 i32 #i1 #i1",
    Permlane16Var "amdgcn.permlane16.var" "i32 i32 i32 i32 #i1 #i1",
    PermlaneX16Var "amdgcn.permlanex16.var" "i32 i32 i32 i32 #i1 #i1",
    Permlane64 "amdgcn.permlane64" "T T",
    Permlane16Swap "amdgcn.permlane16.swap" "{i32,i32} i32 i32 #i1 #i1",
    Permlane32Swap "amdgcn.permlane32.swap" "{i32,i32} i32 i32 #i1 #i1",
    DsSwizzle "amdgcn.ds.swizzle" "i32 i32 #i32",
    DsPermute "amdgcn.ds.permute" "i32 i32 i32",
    DsBpermute "amdgcn.ds.bpermute" "i32 i32 i32",
    SetInactive "amdgcn.set.inactive" "T T T",
    StrictWwm "amdgcn.strict.wwm" "T T",
    Wwm "amdgcn.wwm" "T T",
    WaveBarrier "amdgcn.wave.barrier" "void",
    WavefrontSize "amdgcn.wavefrontsize" "i32",
    WaveUMin "amdgcn.wave.reduce.umin" "I I #i32",
    WaveUMax "amdgcn.wave.reduce.umax" "I I #i32",
    WaveSMin "amdgcn.wave.reduce.min" "I I #i32",
    WaveSMax "amdgcn.wave.reduce.max" "I I #i32",
    WaveAdd "amdgcn.wave.reduce.add" "I I #i32",
    WaveSub "amdgcn.wave.reduce.sub" "I I #i32",
    WaveAnd "amdgcn.wave.reduce.and" "I I #i32",
    WaveOr "amdgcn.wave.reduce.or" "I I #i32",
    WaveXor "amdgcn.wave.reduce.xor" "I I #i32",
    Barrier "amdgcn.s.barrier" "void",
    BarrierSignal "amdgcn.s.barrier.signal" "void #i32",
    BarrierWait "amdgcn.s.barrier.wait" "void #i16",
    IsShared "amdgcn.is.shared" "i1 ptr",
    IsPrivate "amdgcn.is.private" "i1 ptr",
    WaveId "amdgcn.wave.id" "i32",
    AmdTanh "amdgcn.tanh" "F F",
    SetRounding "set.rounding" "void i32",
    GetRounding "get.rounding" "i32",
    GetFpMode "get.fpmode" "I",
    SetReg "amdgcn.s.setreg" "void #i32 i32",
    GetReg "amdgcn.s.getreg" "i32 #i32",
    SchedBarrier "amdgcn.sched.barrier" "void #i32",
    SchedGroupBarrier "amdgcn.sched.group.barrier" "void #i32 #i32 #i32",
    IglpOpt "amdgcn.iglp.opt" "void #i32",
    SetPriority "amdgcn.s.setprio" "void #i16",
    Sleep "amdgcn.s.sleep" "void #i32",
    WaitCount "amdgcn.s.waitcnt" "void #i32",
    AsyncMark "amdgcn.asyncmark" "void",
    WaitAsyncMark "amdgcn.wait.asyncmark" "void #i16",
    WaitAsyncCount "amdgcn.s.wait.asynccnt" "void #i16",
}

impl Intrinsic {
    /// Whether its result depends on other lanes, or on where its own lies in the wave.
    pub fn involves_lanes(self) -> bool {
        (Self::ReadFirstLane..=Self::WaveXor).contains(&self)
    }

    /// Whether it reads or writes the rounding mode.
    pub fn involves_mode(self) -> bool {
        (Self::SetRounding..=Self::GetReg).contains(&self) || matches!(self, Self::Constrained(_))
    }

    /// The intrinsic of this name with these metadata arguments.
    pub(crate) fn with_metadata(name: &str, metadata: &[&str]) -> Option<Self> {
        let known = match *metadata {
            [] => return Self::from_name(name),
            _ if name.starts_with("llvm.experimental.") => {
                return Constrained::read(name, metadata).map(Self::Constrained);
            }
            [word] => (Rounding::from_name(word).map(Self::FpTruncRound))
                .or(ArbitraryFormat::from_name(word).map(Self::FromArbitrary))?,
            [format, direction] => Self::ToArbitrary(
                ArbitraryFormat::from_name(format)?,
                Rounding::from_name(direction)?,
            ),
            _ => return None,
        };
        name.starts_with(known.name()).then_some(known)
    }

    /// All of a call's arguments: its `values`, and what `spelled` makes of each metadata string.
    pub(crate) fn arguments<T>(self, mut values: Vec<T>, spelled: impl Fn(&str) -> T) -> Vec<T> {
        let (position, metadata) = match self {
            Self::FpTruncRound(rounding) => (1, vec![rounding.name()]),
            Self::FromArbitrary(format) => (1, vec![format.name()]),
            Self::ToArbitrary(format, rounding) => (1, vec![format.name(), rounding.name()]),
            Self::Constrained(constrained) => (values.len(), constrained.metadata()),
            _ => return values,
        };
        let position = position.min(values.len());
        values.splice(position..position, metadata.into_iter().map(spelled));
        values
    }
}
