//! The capabilities that tell processors apart.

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
    /// The driver lets accesses be misaligned where the hardware can do that, as HSA's does.
    UnalignedAccessMode,
    /// Accesses to the stack may be misaligned whatever that mode is.
    UnalignedScratch,
    /// SRAM ECC may be on. Unless the target says which, code must run both ways.
    MayHaveSramEcc,
    /// SRAM ECC is known to be on.
    SramEcc,
    /// The waves of a work-group may run on several compute units: WGP mode, or `tgsplit`.
    SplitGroups,
    /// Packed, mixed and transcendental bf16. An inline float in a bf16 operand is the f32 pattern.
    Bf16Arithmetic,
    /// A literal may have 64 bits.
    Literal64,
    /// Dual pairs with three sources, neg and f64.
    Vopd3,
    /// `scale_offset`. A VGPR's offset from an SGPR base is signed, and a flat access may have one.
    ScaleOffset,
    /// Each lane's stack has flat addresses of its own.
    GlobalScratch,
    /// A buffer descriptor has a base of 57 bits and a size of 45.
    WideBuffers,
    /// Work-groups may be launched in clusters.
    Clusters,
    /// `s_set_vgpr_msb` chooses among four banks of 256 VGPRs.
    VgprBanks,
}
