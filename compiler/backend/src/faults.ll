; One function for each injectable fault, named after it, that the fault miscompiles.

define float @sub_as_neg(float %x) {
  %r = fsub float 0.0, %x
  ret float %r
}

define float @contract_without_flag(float %a, float %b, float %c) {
  %p = fmul float %a, %b
  %r = fadd contract float %p, %c
  ret float %r
}

define float @fract_ignores_nan(float nofpclass(inf) %x) {
  %w = call float @llvm.floor.f32(float %x)
  %d = fsub float %x, %w
  %r = call float @llvm.minnum.f32(float %d, float 0x3FEFFFFFE0000000)
  ret float %r
}

define float @fract_ignores_infinity(float nofpclass(nan) %x) {
  %w = call float @llvm.floor.f32(float %x)
  %d = fsub float %x, %w
  %r = call float @llvm.minnum.f32(float %d, float 0x3FEFFFFFE0000000)
  ret float %r
}

define float @clamp_ignores_order(float %x) {
  %m = call float @llvm.minnum.f32(float %x, float 1.0)
  %r = call float @llvm.maxnum.f32(float %m, float 0.0)
  ret float %r
}

define float @median_of_any_bounds(float %x) {
  %m = call float @llvm.maxnum.f32(float %x, float 4.0)
  %r = call float @llvm.minnum.f32(float %m, float 2.0)
  ret float %r
}

define float @select_as_min(float %a, float %b) {
  %c = fcmp nnan olt float %a, %b
  %r = select i1 %c, float %a, float %b
  ret float %r
}

define bfloat @bf16_truncates(float %x) {
  %r = fptrunc float %x to bfloat
  ret bfloat %r
}

define bfloat @bf16_rounds_half_up(float %x) {
  %r = fptrunc float %x to bfloat
  ret bfloat %r
}

define bfloat @bf16_nan_to_infinity(float %x) {
  %r = fptrunc float %x to bfloat
  ret bfloat %r
}

define half @f64_rounds_twice(double %x) {
  %r = fptrunc double %x to half
  ret half %r
}

define bfloat @int_rounds_twice(i32 %x) {
  %r = sitofp i32 %x to bfloat
  ret bfloat %r
}

define bfloat @fma_rounds_twice(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}

define half @f16_excess_precision(half %a, half %b) {
  %s = fadd half %a, %b
  %r = fsub half %s, %a
  ret half %r
}

define float @round_loses_neg_zero(float %x) {
  %r = call float @llvm.round.f32(float %x)
  ret float %r
}

define float @minimum_drops_nan(float %a, float %b) {
  %r = call float @llvm.minimum.f32(float %a, float %b)
  ret float %r
}

define float @sin_without_fract(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}

define float @sin_wrong_factor(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}

define float @neg_add_without_nsz(float %a, float %b) {
  %s = fadd float %a, %b
  %r = fneg float %s
  ret float %r
}

define float @neg_fma_skips_addend(float %a, float %b, float %c) {
  %s = call nsz float @llvm.fma.f32(float %a, float %b, float %c)
  %r = fneg float %s
  ret float %r
}

define float @neg_keeps_min(float %a, float %b) {
  %m = call float @llvm.minnum.f32(float %a, float %b)
  %r = fneg float %m
  ret float %r
}

define float @neg_keeps_floor(float %x) {
  %m = call float @llvm.floor.f32(float %x)
  %r = fneg float %m
  ret float %r
}

define float @neg_into_median(float %a, float %b, float %c) {
  %m = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c)
  %r = fneg float %m
  ret float %r
}

define i1 @compare_ignores_nan(float %a, float %b) {
  %r = fcmp one float %a, %b
  ret i1 %r
}

define i32 @unsigned_as_signed(float %x) {
  %r = fptoui float %x to i32
  ret i32 %r
}

define <2 x half> @packed_wrong_half(<2 x half> %a, <2 x half> %b) {
  %s = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %r = fadd <2 x half> %s, %b
  ret <2 x half> %r
}

define <2 x half> @packed_drops_neg_hi(<2 x half> %a, <2 x half> %b) {
  %r = fsub <2 x half> %a, %b
  ret <2 x half> %r
}

define float @drop_neg(float %a, float %b) {
  %n = fneg float %a
  %r = fmul float %n, %b
  ret float %r
}

define float @abs_after_neg(float %a, float %b) {
  %m = call float @llvm.fabs.f32(float %a)
  %n = fneg float %m
  %r = fmul float %n, %b
  ret float %r
}

define half @select_half_modifier(i1 %c, half %a, half %b) {
  %n = fneg half %a
  %r = select i1 %c, half %n, half %b
  ret half %r
}

define float @omod_in_ieee_mode(float %a, float %b) "denormal-fp-math-f32"="preserve-sign" {
  %s = fadd float %a, %b
  %r = fmul nsz float %s, 2.0
  ret float %r
}

define i1 @commute_keeps_opcode(float %x) {
  %r = fcmp olt float %x, 3.0
  ret i1 %r
}

define double @f64_literal_cut(double %x) {
  %r = fmul double %x, 0x3FB999999999999A
  ret double %r
}

define float @register_reused_early(float %a, float %b) {
  %p = fmul float %a, %b
  %r = fadd float %p, %a
  ret float %r
}
