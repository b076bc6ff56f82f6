//! The processors that are modelled, and the features of each.

use super::feature::Feature::{self, *};

/// Major, minor and stepping: gfx90a is `(9, 0, 10)` and gfx1030 is `(10, 3, 0)`.
pub type Version = (u8, u8, u8);

/// A family of processors, ordered by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    /// With gfx13, which keeps gfx12's waits, caches and MODE. Features tell the two apart.
    Gfx12,
}

/// Declares [`Processor`] and `PROCESSORS` from one list, so that neither can lack an entry.
macro_rules! processors {
    ($($processor:ident = $version:expr, $names:expr;)*) => {
        /// A modelled processor.
        ///
        /// The enum is exhaustive on purpose. Code that must decide something for each processor,
        /// such as which instructions it has, matches without a wildcard, and so stops compiling
        /// when one is added.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Processor {
            $($processor,)*
        }

        pub(super) const PROCESSORS: &[(Processor, Version, &[&str])] =
            &[$((Processor::$processor, $version, &$names),)*];

        // A version without a generation fails here, at compile time.
        const _: &[Generation] = &[$(generation($version),)*];
    };
}

// Each row is a processor, its version, and the names that `-mcpu` takes for it.
processors! {
    Gfx600 = (6, 0, 0), ["gfx600", "tahiti"];
    Gfx601 = (6, 0, 1), ["gfx601", "pitcairn", "verde"];
    Gfx602 = (6, 0, 2), ["gfx602", "hainan", "oland", "generic"];
    Gfx700 = (7, 0, 0), ["gfx700", "kaveri", "generic-hsa"];
    Gfx701 = (7, 0, 1), ["gfx701", "hawaii"];
    Gfx702 = (7, 0, 2), ["gfx702"];
    Gfx703 = (7, 0, 3), ["gfx703", "kabini", "mullins"];
    Gfx704 = (7, 0, 4), ["gfx704", "bonaire"];
    Gfx705 = (7, 0, 5), ["gfx705"];
    Gfx801 = (8, 0, 1), ["gfx801", "carrizo"];
    Gfx802 = (8, 0, 2), ["gfx802", "iceland", "tonga"];
    Gfx803 = (8, 0, 3), ["gfx803", "fiji", "polaris10", "polaris11"];
    Gfx805 = (8, 0, 5), ["gfx805", "tongapro"];
    Gfx810 = (8, 1, 0), ["gfx810", "stoney"];
    Gfx900 = (9, 0, 0), ["gfx900", "gfx9-generic"];
    Gfx902 = (9, 0, 2), ["gfx902"];
    Gfx904 = (9, 0, 4), ["gfx904"];
    Gfx906 = (9, 0, 6), ["gfx906"];
    Gfx908 = (9, 0, 8), ["gfx908"];
    Gfx909 = (9, 0, 9), ["gfx909"];
    Gfx90a = (9, 0, 10), ["gfx90a"];
    Gfx90c = (9, 0, 12), ["gfx90c"];
    Gfx940 = (9, 4, 0), ["gfx940"];
    Gfx941 = (9, 4, 1), ["gfx941"];
    Gfx942 = (9, 4, 2), ["gfx942", "gfx9-4-generic"];
    Gfx950 = (9, 5, 0), ["gfx950"];
    Gfx1010 = (10, 1, 0), ["gfx1010", "gfx10-1-generic"];
    Gfx1011 = (10, 1, 1), ["gfx1011"];
    Gfx1012 = (10, 1, 2), ["gfx1012"];
    Gfx1013 = (10, 1, 3), ["gfx1013"];
    Gfx1030 = (10, 3, 0), ["gfx1030", "gfx10-3-generic"];
    Gfx1031 = (10, 3, 1), ["gfx1031"];
    Gfx1032 = (10, 3, 2), ["gfx1032"];
    Gfx1033 = (10, 3, 3), ["gfx1033"];
    Gfx1034 = (10, 3, 4), ["gfx1034"];
    Gfx1035 = (10, 3, 5), ["gfx1035"];
    Gfx1036 = (10, 3, 6), ["gfx1036"];
    Gfx1100 = (11, 0, 0), ["gfx1100", "gfx11-generic"];
    Gfx1101 = (11, 0, 1), ["gfx1101"];
    Gfx1102 = (11, 0, 2), ["gfx1102"];
    Gfx1103 = (11, 0, 3), ["gfx1103"];
    Gfx1150 = (11, 5, 0), ["gfx1150"];
    Gfx1151 = (11, 5, 1), ["gfx1151"];
    Gfx1152 = (11, 5, 2), ["gfx1152"];
    Gfx1153 = (11, 5, 3), ["gfx1153"];
    Gfx1154 = (11, 5, 4), ["gfx1154"];
    Gfx1170 = (11, 7, 0), ["gfx1170", "gfx11-7-generic"];
    Gfx1171 = (11, 7, 1), ["gfx1171"];
    Gfx1172 = (11, 7, 2), ["gfx1172"];
    Gfx1200 = (12, 0, 0), ["gfx1200", "gfx12-generic"];
    Gfx1201 = (12, 0, 1), ["gfx1201"];
    Gfx1250 = (12, 5, 0), ["gfx1250", "gfx1250-strict", "gfx12-5-generic"];
    Gfx1251 = (12, 5, 1), ["gfx1251"];
    Gfx1310 = (13, 1, 0), ["gfx1310", "gfx13-generic"];
}

pub(super) const fn generation((major, _, _): Version) -> Generation {
    match major {
        6 => Generation::Gfx6,
        7 => Generation::Gfx7,
        8 => Generation::Gfx8,
        9 => Generation::Gfx9,
        10 => Generation::Gfx10,
        11 => Generation::Gfx11,
        12 | 13 => Generation::Gfx12,
        _ => panic!("a new major version needs a `Generation`"),
    }
}

/// Whether a processor has a feature when `-mattr` says nothing.
pub(super) fn has_by_default(name: &str, version: Version, feature: Feature) -> bool {
    let major = version.0;
    let cdna3 = major == 9 && version >= (9, 4, 0);
    let cdna2 = cdna3 || version == (9, 0, 10);
    let (gfx125x, since_gfx1250) = (matches!(version, (12, 5, _)), version >= (12, 5, 0));
    let mad_mix_chip = matches!(version, (9, 0, 0 | 2 | 9 | 12));
    match feature {
        Insts16 | Inv2PiInline | Dpp => major >= 8,
        Packed | GlobalInsts | AddNoCarry => major >= 9,
        MadMix => mad_mix_chip && name != "gfx9-generic",
        FmaMix => major >= 9 && !mad_mix_chip,
        MadF32 => version < (10, 3, 0) && !cdna3,
        MadF16 => matches!(major, 8 | 9),
        FmacF32 => major >= 10 || cdna2 || matches!(version, (9, 0, 6 | 8)),
        FastFmaF32 => major >= 9 || matches!(version, (6, 0, 0) | (7, 0, 1 | 2) | (8, 0, 1)),
        Sdwa => matches!(major, 8..=10),
        SdwaScalar => matches!(major, 9 | 10),
        Vop3Literal | Wave32 => major >= 10,
        SplitGroups => major >= 10 && !gfx125x,
        PackedF32 | AlignedVgprs | KernargPreload => cdna2 || gfx125x,
        Bf16Arithmetic | Literal64 | Vopd3 | ScaleOffset | GlobalScratch | WideBuffers
        | Clusters => since_gfx1250,
        VgprBanks => gfx125x,
        Agprs => cdna2 || version == (9, 0, 8),
        ScalarFloat => version >= (11, 5, 0),
        PackedWorkItemIds => cdna2 || major >= 11,
        FlatScratch | ArchitectedFlatScratch => cdna3 || major >= 11,
        ArchitectedSgprs => major >= 12,
        MinimumMaximum => version >= (11, 7, 0),
        Minimum3 => version == (9, 5, 0),
        Bf16Conversion | Bitop3 => version == (9, 5, 0) || since_gfx1250,
        True16 | Vopd => major >= 11,
        RealTrue16 => major == 11,
        Flat | RoundF64 => major >= 7,
        FlatForGlobal => major >= 8,
        LegacyMinMax => major <= 7,
        TrigReducedRange => major <= 8,
        FractBug => major == 6,
        IeeeModeBit => version < (11, 7, 0),
        MayHaveSramEcc => cdna2 || gfx125x || matches!(version, (9, 0, 6 | 8)),
        UnalignedAccessMode | UnalignedScratch | SramEcc => false,
    }
}
