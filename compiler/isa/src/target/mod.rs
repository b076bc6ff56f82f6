//! Processors, their features, and the parts of a triple that change the code.

mod processors;

use processors::PROCESSORS;

/// The triple used when none is given.
pub const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";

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
    Gfx12,
}

/// The operating-system part of a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    None,
    AmdHsa,
    AmdPal,
    Mesa3d,
}

/// Something that only some processors have, or that `-mattr` switches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// f16 and i16 arithmetic.
    Insts16,
    /// `v_pk_*` on two 16-bit lanes, `op_sel`, `v_pack_b32_f16` and `v_med3_f16`.
    Packed,
    /// Unfused `v_mad_mix*`.
    MadMix,
    /// Fused `v_fma_mix*`.
    FmaMix,
    /// `v_mad_f32`, `v_mac_f32`, `v_madak_f32` and `v_madmk_f32`.
    MadF32,
    /// `v_mad_f16` and `v_mac_f16`.
    MadF16,
    /// `v_fmac_f32`.
    FmacF32,
    /// `v_fma_f32` runs at full rate.
    FastFmaF32,
    /// The SDWA encoding.
    Sdwa,
    /// SDWA takes scalar sources, inline constants and an output modifier.
    SdwaScalar,
    /// The DPP encoding.
    Dpp,
    /// 1/(2π) is an inline constant.
    Inv2PiInline,
    /// VOP3 instructions take a literal.
    Vop3Literal,
    /// `v_pk_*_f32` and `v_pk_mov_b32`.
    PackedF32,
    /// `s_add_f32` and its relatives.
    ScalarFloat,
    /// A kernel gets all three work-item ids in v0.
    PackedWorkItemIds,
    /// The stack is reached with `scratch_*`, so s[0:3] hold no buffer resource.
    FlatScratch,
    /// The hardware sets up the scratch base itself.
    ArchitectedFlatScratch,
    /// Work-group ids arrive in trap registers.
    ArchitectedSgprs,
    /// `v_cvt_pk_bf16_f32`, `v_cvt_f32_bf16` and `v_cvt_pk_f16_f32`.
    Bf16Conversion,
    /// Instructions can name the halves of a VGPR.
    True16,
    /// The compiler uses those halves, as LLVM 22 does for gfx11 (`real-true16`).
    RealTrue16,
    /// `flat_*` memory instructions.
    Flat,
    /// `global_*` memory instructions.
    GlobalInsts,
    /// Global memory is not reached with `buffer_*` (`flat-for-global`).
    FlatForGlobal,
    /// Vector adds that write no carry.
    AddNoCarry,
    /// Dual-issue `v_dual_*` pairs.
    Vopd,
    /// `v_minimum_*` and `v_maximum_*`.
    MinimumMaximum,
    /// gfx950's `v_minimum3_f32` and its relatives.
    Minimum3,
    /// `v_bitop3_*`.
    Bitop3,
    /// `v_min_legacy_f32` and `v_max_legacy_f32`.
    LegacyMinMax,
    /// `v_floor_f64`, `v_ceil_f64`, `v_trunc_f64` and `v_rndne_f64`.
    RoundF64,
    /// `v_sin` and `v_cos` need their argument reduced.
    TrigReducedRange,
    /// `v_fract` can return 1.0.
    FractBug,
    /// MODE has the IEEE and DX10_CLAMP bits.
    IeeeModeBit,
    /// Accumulation registers.
    Agprs,
    /// A tuple of VGPRs starts at an even register.
    AlignedVgprs,
    /// Kernel arguments can arrive in SGPRs.
    KernargPreload,
    /// Waves have 32 lanes.
    Wave32,
}

/// Why a target cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    #[error("unknown or unmodelled processor `{name}`; the closest known are {}", close.join(", "))]
    UnknownProcessor {
        name: String,
        close: Vec<&'static str>,
    },
    #[error("`{0}` is not an amdgcn triple")]
    OtherArchitecture(String),
    #[error("{0} has no 32-lane waves")]
    NoWave32(String),
}

/// A processor with an operating system and `-mattr` switches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    name: String,
    version: Version,
    os: Os,
    switched_on: u64,
    switched_off: u64,
}

impl Target {
    /// A processor by name or alias, with the default triple.
    pub fn new(cpu: &str) -> Result<Self, TargetError> {
        Self::from_options(DEFAULT_TRIPLE, Some(cpu), "")
    }

    /// The target that `llc -mtriple=TRIPLE -mcpu=CPU -mattr=ATTRIBUTES` compiles for.
    pub fn from_options(
        triple: &str,
        cpu: Option<&str>,
        attributes: &str,
    ) -> Result<Self, TargetError> {
        let os = Os::from_triple(triple)?;
        let implied = Self::processor_in_triple(triple);
        let name = match cpu.filter(|name| !name.is_empty()).or(implied.as_deref()) {
            Some(name) => name,
            _ if os == Os::AmdHsa => "generic-hsa",
            _ => "generic",
        };
        // A target id such as `gfx90a:xnack+` names the same instructions.
        let processor = name.split(':').next().unwrap_or(name);
        let (version, _) = PROCESSORS
            .iter()
            .find(|(_, names)| names.contains(&processor))
            .ok_or_else(|| unknown_processor(name))?;
        let mut target = Target {
            name: name.to_owned(),
            version: *version,
            os,
            switched_on: 0,
            switched_off: 0,
        };
        if os == Os::AmdHsa && target.has(Feature::Flat) {
            target.switch(Feature::FlatForGlobal, true);
        }
        target.with_attributes(attributes)
    }

    /// The processor that a triple of LLVM's main branch names: gfx90a for `amdgpu9.0a-amd-amdhsa`.
    pub fn processor_in_triple(triple: &str) -> Option<String> {
        let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
        Some(match version.split_once('.') {
            None if version.is_empty() => return None,
            None => format!("gfx{version}-generic"),
            Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
            Some((major, rest)) => format!("gfx{major}{rest}"),
        })
    }

    /// Applies a comma-separated `-mattr` list. Switches that only steer the compiler's choice
    /// of instructions are passed over, since the code itself shows their effect.
    pub fn with_attributes(mut self, attributes: &str) -> Result<Self, TargetError> {
        for attribute in attributes.split(',').map(str::trim) {
            let on = !attribute.starts_with('-');
            match attribute.trim_start_matches(['+', '-']) {
                "wavefrontsize32" if on && self.generation() < Generation::Gfx10 => {
                    return Err(TargetError::NoWave32(self.name));
                }
                "wavefrontsize32" if on => self.switch(Feature::Wave32, true),
                "wavefrontsize64" if on => self.switch(Feature::Wave32, false),
                "real-true16" if self.has(Feature::True16) => self.switch(Feature::RealTrue16, on),
                "flat-for-global" => self.switch(Feature::FlatForGlobal, on),
                "fast-fmaf" => self.switch(Feature::FastFmaF32, on),
                "mad-mac-f32-insts" => self.switch(Feature::MadF32, on),
                "architected-sgprs" => self.switch(Feature::ArchitectedSgprs, on),
                "enable-flat-scratch" if on && self.has(Feature::GlobalInsts) => {
                    self.switch(Feature::FlatScratch, true);
                }
                "architected-flat-scratch" if on => {
                    self.switch(Feature::ArchitectedFlatScratch, true);
                    self.switch(Feature::FlatScratch, true);
                }
                _ => {}
            }
        }
        Ok(self)
    }

    fn switch(&mut self, feature: Feature, on: bool) {
        let bit = 1 << feature as u32;
        self.switched_on = self.switched_on & !bit | if on { bit } else { 0 };
        self.switched_off = self.switched_off & !bit | if on { 0 } else { bit };
    }

    /// The name as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `gfx` name: `gfx803` for `fiji`.
    pub fn canonical_name(&self) -> String {
        let (major, minor, stepping) = self.version;
        format!("gfx{major}{minor}{stepping:x}")
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn generation(&self) -> Generation {
        processors::generation(self.version)
    }

    pub fn os(&self) -> Os {
        self.os
    }

    pub fn has(&self, feature: Feature) -> bool {
        let bit = 1 << feature as u32;
        self.switched_on & bit != 0
            || self.switched_off & bit == 0
                && processors::has_by_default(&self.name, self.version, feature)
    }

    /// Lanes in a wave: 32 or 64.
    pub fn wave_size(&self) -> u32 {
        if self.has(Feature::Wave32) { 32 } else { 64 }
    }

    /// How many distinct SGPRs and literals one vector instruction may read.
    pub fn constant_bus_limit(&self) -> usize {
        if self.generation() >= Generation::Gfx10 {
            2
        } else {
            1
        }
    }
}

impl Os {
    /// Reads an amdgcn triple.
    pub fn from_triple(triple: &str) -> Result<Self, TargetError> {
        let mut parts = triple.split('-');
        let architecture = parts.next().unwrap_or_default();
        if architecture != "amdgcn" && !architecture.starts_with("amdgpu") {
            return Err(TargetError::OtherArchitecture(triple.to_owned()));
        }
        // LLVM normalises triples, so the OS may stand in any later position.
        let os = parts.find_map(|part| match part {
            "amdhsa" => Some(Os::AmdHsa),
            "amdpal" => Some(Os::AmdPal),
            "mesa3d" => Some(Os::Mesa3d),
            _ => None,
        });
        Ok(os.unwrap_or(Os::None))
    }

    /// The usual spelling of a triple with this OS.
    pub fn triple(self) -> &'static str {
        match self {
            Os::None => "amdgcn--",
            Os::AmdHsa => DEFAULT_TRIPLE,
            Os::AmdPal => "amdgcn-amd-amdpal",
            Os::Mesa3d => "amdgcn-mesa-mesa3d",
        }
    }
}

fn unknown_processor(name: &str) -> TargetError {
    let wanted: String = name.to_lowercase().chars().take(32).collect();
    let mut close: Vec<_> = PROCESSORS.iter().flat_map(|row| row.1).copied().collect();
    close.sort_by_cached_key(|known| strsim::damerau_levenshtein(&wanted, known));
    close.truncate(3);
    TargetError::UnknownProcessor {
        name: name.to_owned(),
        close,
    }
}
