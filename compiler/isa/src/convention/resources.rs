//! What a kernel's descriptor asks the hardware to give each wave.

use crate::{Feature, Generation, Program, Register, RegisterFile, Target};

/// The blocks of user SGPRs, in the order in which they arrive, with their sizes.
pub(super) const USER_SGPRS: [(&str, u16); 7] = [
    ("private_segment_buffer", 4),
    ("dispatch_ptr", 2),
    ("queue_ptr", 2),
    ("kernarg_segment_ptr", 2),
    ("dispatch_id", 2),
    ("flat_scratch_init", 2),
    ("private_segment_size", 1),
];

/// The registers and memory of one wave. A limit is `None` if nothing states or enforces it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    pub wave_size: u32,
    pub vgprs: Option<u32>,
    pub agprs: Option<u32>,
    pub sgprs: Option<u32>,
    /// Whether there is room for VCC, which lies among the SGPRs before gfx10.
    pub has_vcc: bool,
    /// The same for FLAT_SCRATCH.
    pub has_flat_scratch: bool,
    /// How many user SGPRs the hardware fills.
    pub user_sgprs: u32,
    /// How many of them the enabled inputs need.
    pub needed_user_sgprs: u32,
    /// How many SGPRs follow those, with work-group ids and information.
    pub system_sgprs: u32,
    /// The bytes of kernel arguments.
    pub kernarg_bytes: Option<u32>,
    /// The bytes of private memory for each lane: zero if it is switched off.
    pub private_bytes: Option<u32>,
    /// The bytes of LDS for each work-group, besides those that a launch adds.
    pub local_bytes: u32,
    /// Whether the waves of a work-group may run on several compute units.
    pub splits_groups: bool,
    /// The SGPR with the wave's offset in private memory, where the code must add that itself.
    pub wave_offset: Option<Register>,
    /// The SGPR pair from which the code sets up FLAT_SCRATCH.
    pub flat_scratch_init: Option<Register>,
}

impl Resources {
    /// The resources of a kernel, or `None` for code without a descriptor.
    pub fn of(program: &Program, target: &Target) -> Option<Resources> {
        if program.descriptor.is_empty() {
            return None;
        }
        let field = |name: &str| program.descriptor.get(name).map(|&value| value as u32);
        let either = |name: &str, legacy: &str| field(name).or_else(|| field(legacy));
        let wave_size = match either("wavefront_size32", "enable_wavefront_size32") {
            Some(narrow) => 64 >> narrow.min(1),
            None => field("wavefront_size").map_or(target.wave_size(), |log| 1 << log.min(7)),
        };

        let (mut needed_user_sgprs, mut flat_scratch_init) = (0, None);
        for (name, count) in USER_SGPRS {
            if either(&format!("user_sgpr_{name}"), &format!("enable_sgpr_{name}")) == Some(1) {
                if name == "flat_scratch_init" {
                    let first = needed_user_sgprs as u16;
                    flat_scratch_init = Some(Register::new(RegisterFile::Scalar, first, count));
                }
                needed_user_sgprs += u32::from(count);
            }
        }
        needed_user_sgprs += field("user_sgpr_kernarg_preload_length").unwrap_or(0);
        let user_sgprs = field("user_sgpr_count").unwrap_or(needed_user_sgprs);
        let system = [("id_x", 1), ("id_y", 0), ("id_z", 0), ("info", 0)].map(|(name, default)| {
            let name = format!("sgpr_workgroup_{name}");
            either(&format!("system_{name}"), &format!("enable_{name}")).unwrap_or(default)
        });
        let system_sgprs = system.iter().sum();

        let has_private = field("enable_private_segment").or(either(
            "system_sgpr_private_segment_wavefront_offset",
            "enable_sgpr_private_segment_wave_byte_offset",
        )) == Some(1);
        let fixed_bytes = either(
            "private_segment_fixed_size",
            "workitem_private_segment_byte_size",
        );
        let private_bytes = match either("uses_dynamic_stack", "is_dynamic_callstack") {
            _ if !has_private => Some(0),
            Some(1) => None,
            _ => fixed_bytes.or(Some(0)),
        };

        let is_unified = target.has_unified_registers();
        let granule = if is_unified || wave_size == 32 { 8 } else { 4 };
        let granulated = |name, granule| field(name).map(|blocks| (blocks + 1) * granule);
        let total =
            field("next_free_vgpr").or(granulated("granulated_workitem_vgpr_count", granule));
        // From gfx90a, the AGPRs are the part of one file that starts at `accum_offset`.
        let (vgprs, agprs) = match (total, field("accum_offset")) {
            (Some(total), Some(split)) => {
                (Some(total.min(split)), Some(total.saturating_sub(split)))
            }
            _ => (total, total),
        };
        // From gfx10, every wave has all the SGPRs.
        let counts_sgprs = target.generation() < Generation::Gfx10;
        let sgprs = field("next_free_sgpr").or(granulated("granulated_wavefront_sgpr_count", 8));
        Some(Resources {
            wave_size,
            vgprs,
            agprs,
            sgprs: sgprs.filter(|_| counts_sgprs),
            has_vcc: !counts_sgprs || field("reserve_vcc") != Some(0),
            has_flat_scratch: !counts_sgprs || field("reserve_flat_scratch") != Some(0),
            user_sgprs,
            needed_user_sgprs,
            system_sgprs,
            // Zero stands for a size that is not given.
            kernarg_bytes: either("kernarg_size", "kernarg_segment_byte_size").filter(|&n| n > 0),
            private_bytes,
            local_bytes: either(
                "group_segment_fixed_size",
                "workgroup_group_segment_byte_size",
            )
            .unwrap_or(0),
            splits_groups: match target.has_group_processors() {
                true => either("workgroup_processor_mode", "enable_wgp_mode") != Some(0),
                false => field("tg_split") == Some(1),
            },
            wave_offset: (has_private && !target.has(Feature::ArchitectedFlatScratch))
                .then(|| Register::scalar((user_sgprs + system_sgprs) as u16)),
            flat_scratch_init,
        })
    }
}
