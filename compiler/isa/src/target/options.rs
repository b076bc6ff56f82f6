//! A target, as `llc`'s triple, `-mcpu` and `-mattr` name it.

use super::feature::Feature;
use super::processors::{self, Generation, PROCESSORS, Processor, Version};

/// The triple used when none is given.
pub const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";

/// The operating-system part of a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    None,
    AmdHsa,
    AmdPal,
    Mesa3d,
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
    #[error("{0} has no 64-lane waves")]
    NoWave64(String),
}

/// A processor with an operating system and `-mattr` switches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    name: String,
    processor: Processor,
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
        let bare = name.split(':').next().unwrap_or(name);
        let &(processor, version, _) = PROCESSORS
            .iter()
            .find(|(.., names)| names.contains(&bare))
            .ok_or_else(|| unknown_processor(name))?;
        let mut target = Target {
            name: name.to_owned(),
            processor,
            version,
            os,
            switched_on: 0,
            switched_off: 0,
        };
        if os == Os::AmdHsa && target.has(Feature::Flat) {
            target.switch(Feature::FlatForGlobal, true);
        }
        target.switch(Feature::UnalignedAccessMode, os == Os::AmdHsa);
        for (setting, on) in [("sramecc+", true), ("sramecc-", false)] {
            if name.split(':').any(|part| part == setting) {
                target.switch_sram_ecc(on);
            }
        }
        target.with_attributes(attributes)
    }

    /// The processor that a triple of LLVM's main branch names: gfx90a for `amdgpu9.0a-amd-amdhsa`.
    pub fn processor_in_triple(triple: &str) -> Option<String> {
        let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
        Some(match version.split_once('.') {
            None if version.is_empty() => return None,
            None if matches!(version, "6" | "7") => format!("gfx{version}00"),
            None if version == "8" => "gfx801".to_owned(),
            None => format!("gfx{version}-generic"),
            Some((major, rest)) if rest.ends_with('s') => {
                format!("gfx{major}{}-strict", rest.trim_end_matches('s'))
            }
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
                "wavefrontsize64" if on && matches!(self.version, (12, 5, _)) => {
                    return Err(TargetError::NoWave64(self.name));
                }
                "wavefrontsize64" if on => self.switch(Feature::Wave32, false),
                "real-true16" if self.has(Feature::True16) => self.switch(Feature::RealTrue16, on),
                "flat-for-global" => self.switch(Feature::FlatForGlobal, on),
                "unaligned-access-mode" => self.switch(Feature::UnalignedAccessMode, on),
                "unaligned-scratch-access" => self.switch(Feature::UnalignedScratch, on),
                "sramecc" => self.switch_sram_ecc(on),
                "cumode" if self.has_group_processors() => {
                    self.switch(Feature::SplitGroups, !on);
                }
                "tgsplit" if self.has_unified_registers() => self.switch(Feature::SplitGroups, on),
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

    /// A processor without SRAM ECC ignores the setting.
    fn switch_sram_ecc(&mut self, on: bool) {
        if processors::has_by_default(&self.name, self.version, Feature::MayHaveSramEcc) {
            self.switch(Feature::MayHaveSramEcc, on);
            self.switch(Feature::SramEcc, on);
        }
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

    /// The architecture of the triples that name this processor: `amdgpu9.0a` for `gfx90a`.
    pub fn architecture(&self) -> String {
        let generic = self.name.strip_prefix("gfx");
        let (major, minor, stepping) = self.version;
        match generic.and_then(|name| name.strip_suffix("-generic")) {
            Some(family) => format!("amdgpu{}", family.replace('-', ".")),
            None if self.name.ends_with("-strict") => format!("amdgpu{major}.{minor}{stepping:x}s"),
            None => format!("amdgpu{major}.{minor}{stepping:x}"),
        }
    }

    pub fn processor(&self) -> Processor {
        self.processor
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

    /// Whether the AGPRs are the upper part of the VGPRs' file, as from gfx90a to gfx950.
    pub fn has_unified_registers(&self) -> bool {
        self.has(Feature::Agprs) && self.has(Feature::AlignedVgprs)
    }

    /// Whether a work-group can have two compute units to itself, in WGP mode.
    pub fn has_group_processors(&self) -> bool {
        processors::has_by_default(&self.name, self.version, Feature::SplitGroups)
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
    let mut close: Vec<_> = PROCESSORS.iter().flat_map(|row| row.2).copied().collect();
    close.sort_by_cached_key(|known| strsim::damerau_levenshtein(&wanted, known));
    close.truncate(3);
    TargetError::UnknownProcessor {
        name: name.to_owned(),
        close,
    }
}
