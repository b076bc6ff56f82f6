define half @double_to_half(double %x) {
  %r = fptrunc double %x to half
  ret half %r
}

define bfloat @double_to_bfloat(double %x) {
  %r = fptrunc double %x to bfloat
  ret bfloat %r
}

define double @bfloat_to_double_flushed(bfloat %x) "denormal-fp-math-f32"="preserve-sign" {
  %r = fpext bfloat %x to double
  ret double %r
}

define float @divide_dynamic(float %a, float %b) "denormal-fp-math"="dynamic" {
  %r = fdiv float %a, %b
  ret float %r
}

define float @sine(float %x) {
  %s = call float @llvm.sin.f32(float %x)
  %r = fneg float %s
  ret float %r
}

define half @cosine(half %x) {
  %r = call half @llvm.cos.f16(half %x)
  ret half %r
}

define float @exp2(float %x) {
  %r = call float @llvm.exp2.f32(float %x)
  ret float %r
}

define float @log2(float %x) {
  %r = call float @llvm.log2.f32(float %x)
  ret float %r
}

define float @negated_inverse_two_pi(float %x) {
  %m = call float @llvm.minnum.f32(float %x, float 0x3FC45F3060000000)
  %r = fneg float %m
  ret float %r
}

define double @fract(double %x) {
  %whole = call double @llvm.floor.f64(double %x)
  %rest = fsub double %x, %whole
  %r = call double @llvm.minnum.f64(double %rest, double 0x3FEFFFFFFFFFFFFF)
  ret double %r
}

define float @mix(<2 x half> %h, float %c) {
  %low = extractelement <2 x half> %h, i32 0
  %high = extractelement <2 x half> %h, i32 1
  %negated = fneg half %high
  %a = fpext half %low to float
  %b = fpext half %negated to float
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %r
}

define amdgpu_ps float @omod(float %a, float inreg %b) "denormal-fp-math-f32"="preserve-sign" {
  %s = fadd float %a, %b
  %r = fmul nsz float %s, 0.5
  ret float %r
}

define amdgpu_ps i32 @shader_result_in_sgpr(float %a) {
  %r = fptoui float %a to i32
  ret i32 %r
}

define <3 x half> @shuffled(<4 x half> %a, <3 x half> %b) {
  %s = shufflevector <4 x half> %a, <4 x half> poison, <3 x i32> <i32 3, i32 0, i32 2>
  %t = fmul <3 x half> %s, <half 2.0, half -2.0, half 3.0>
  %r = fsub <3 x half> %t, %b
  ret <3 x half> %r
}

define <4 x i8> @regrouped(<2 x half> %a) {
  %n = fneg <2 x half> %a
  %r = bitcast <2 x half> %n to <4 x i8>
  ret <4 x i8> %r
}

define signext i16 @narrow_integers(i16 zeroext %a, i8 %b, i1 %c) {
  %wide = sext i8 %b to i16
  %shifted = ashr i16 %a, %wide
  %sum = sub i16 7, %shifted
  %r = select i1 %c, i16 %sum, i16 %wide
  ret i16 %r
}

define i64 @wide_integers(i64 %a, i64 %b) {
  %shifted = lshr i64 %a, 7
  %sum = sub i64 %shifted, %b
  %r = call i64 @llvm.smax.i64(i64 %sum, i64 4294967301)
  ret i64 %r
}

define float @on_the_stack(<30 x float> %many, double %split, half %last) {
  %a = fptrunc double %split to float
  %b = fpext half %last to float
  %r = fsub float %a, %b
  ret float %r
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i8 %pad, half %h, double %d, <2 x bfloat> %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr double, ptr addrspace(1) %out, i32 %id
  %wide = fpext half %h to double
  %sum = fadd double %wide, %d
  store double %sum, ptr addrspace(1) %own
  %n = fneg <2 x bfloat> %b
  store <2 x bfloat> %n, ptr addrspace(1) %out
  ret void
}

define float @branches(ptr addrspace(1) %p, float %x) {
entry:
  %negative = fcmp olt float %x, 0.0
  br i1 %negative, label %swap, label %join

swap:
  %old = load float, ptr addrspace(1) %p
  store float %x, ptr addrspace(1) %p
  br label %join

join:
  %r = phi float [ %old, %swap ], [ %x, %entry ]
  ret float %r
}

define void @sources_and_sinks() {
  %a = load volatile float, ptr addrspace(1) poison
  %b = call float asm sideeffect "; def $0", "=s"()
  %sum = fsub float %a, %b
  call void asm sideeffect "; use $0", "v"(float %sum)
  store volatile float %sum, ptr addrspace(1) poison
  ret void
}

define half @exp10(half %x) {
  %r = call half @llvm.exp10.f16(half %x)
  ret half %r
}

define bfloat @log(bfloat %x) {
  %r = call bfloat @llvm.log.bf16(bfloat %x)
  ret bfloat %r
}

define amdgpu_kernel void @kernel_pointers(ptr addrspace(1) %out, ptr addrspace(4) byref([3 x i32]) align 16 %given) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %last = getelementptr i32, ptr addrspace(4) %given, i64 2
  %a = load i32, ptr addrspace(4) %last
  %b = load i32, ptr addrspace(4) %hidden
  %c = load i32, ptr addrspace(4) %packet
  %both = xor i32 %a, %b
  %all = or i32 %both, %c
  store i32 %all, ptr addrspace(1) %out
  ret void
}

; The upper lanes turn out to be constant only once their negation is a modifier.
define <4 x half> @negated_late_constant(<4 x half> %a, i64 %b) {
  %masked = and i64 %b, 4294901760
  %lanes = bitcast i64 %masked to <4 x half>
  %r = fsub <4 x half> %a, %lanes
  ret <4 x half> %r
}

; Flushing is off for the division, and so for the intrinsic too.
define float @intrinsic_beside_division(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %sine = call float @llvm.amdgcn.sin.f32(float %a)
  %r = fdiv float %b, %sine
  ret float %r
}
