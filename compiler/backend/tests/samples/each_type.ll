; Each function is made for each float type: see `own` in mod.rs for the names in capitals.

define FLOAT @signs.SUFFIX(FLOAT %a, FLOAT %b) {
  %m = call FLOAT @llvm.fabs(FLOAT %a)
  %n = fneg FLOAT %m
  %r = fsub FLOAT %n, %b
  ret FLOAT %r
}

define FLOAT @negated_sum.SUFFIX(FLOAT %a, FLOAT %b) {
  %s = fadd nsz FLOAT %a, %b
  %r = fneg FLOAT %s
  ret FLOAT %r
}

define FLOAT @literal.SUFFIX(FLOAT %a) {
  %n = fneg FLOAT %a
  %r = fmul FLOAT %n, K(3.0)
  ret FLOAT %r
}

define { FLOAT, FLOAT } @shared_product.SUFFIX(FLOAT %a, FLOAT %b) {
  %p = fmul FLOAT %a, %b
  %n = fneg FLOAT %p
  %s = insertvalue { FLOAT, FLOAT } poison, FLOAT %p, 0
  %r = insertvalue { FLOAT, FLOAT } %s, FLOAT %n, 1
  ret { FLOAT, FLOAT } %r
}

define { FLOAT, FLOAT } @swap.SUFFIX(FLOAT %a, FLOAT %b) {
  %s = insertvalue { FLOAT, FLOAT } poison, FLOAT %b, 0
  %r = insertvalue { FLOAT, FLOAT } %s, FLOAT %a, 1
  ret { FLOAT, FLOAT } %r
}

define FLOAT @fma.SUFFIX(FLOAT %a, FLOAT %b, FLOAT %c) {
  %r = call FLOAT @llvm.fma(FLOAT %a, FLOAT %b, FLOAT %c)
  ret FLOAT %r
}

define FLOAT @fmuladd.SUFFIX(FLOAT %a, FLOAT %b, FLOAT %c) {
  %r = call FLOAT @llvm.fmuladd(FLOAT %a, FLOAT %b, FLOAT %c)
  ret FLOAT %r
}

define FLOAT @contract.SUFFIX(FLOAT %a, FLOAT %b, FLOAT %c) {
  %p = fmul contract FLOAT %a, %b
  %r = fsub contract FLOAT %c, %p
  ret FLOAT %r
}

define FLOAT @divide.SUFFIX(FLOAT %a, FLOAT %b) "denormal-fp-math"="preserve-sign" {
  %r = fdiv FLOAT %a, %b
  ret FLOAT %r
}

define FLOAT @copysign.SUFFIX(FLOAT %a, FLOAT %b) {
  %r = call FLOAT @llvm.copysign(FLOAT %a, FLOAT %b)
  ret FLOAT %r
}

define FLOAT @minimum.SUFFIX(FLOAT %a, FLOAT %b) {
  %r = call FLOAT @llvm.minimum(FLOAT %a, FLOAT %b)
  ret FLOAT %r
}

define FLOAT @maximumnum.SUFFIX(FLOAT %a, FLOAT %b) {
  %r = call FLOAT @llvm.maximumnum(FLOAT %a, FLOAT %b)
  ret FLOAT %r
}

define FLOAT @negated_min.SUFFIX(FLOAT %a) {
  %m = call FLOAT @llvm.minnum(FLOAT %a, FLOAT K(0.0))
  %r = fneg FLOAT %m
  ret FLOAT %r
}

define FLOAT @clamp.SUFFIX(FLOAT %a, FLOAT %b) {
  %s = fadd FLOAT %a, %b
  %m = call FLOAT @llvm.maxnum(FLOAT %s, FLOAT K(0.0))
  %r = call FLOAT @llvm.minnum(FLOAT %m, FLOAT K(1.0))
  ret FLOAT %r
}

define FLOAT @median.SUFFIX(FLOAT %a) {
  %m = call FLOAT @llvm.maxnum(FLOAT %a, FLOAT K(2.0))
  %r = call FLOAT @llvm.minnum(FLOAT %m, FLOAT K(4.0))
  ret FLOAT %r
}

define FLOAT @negated_floor.SUFFIX(FLOAT %a) {
  %m = call FLOAT @llvm.floor(FLOAT %a)
  %r = fneg FLOAT %m
  ret FLOAT %r
}

define FLOAT @trunc.SUFFIX(FLOAT %a) {
  %r = call FLOAT @llvm.trunc(FLOAT %a)
  ret FLOAT %r
}

define FLOAT @rint.SUFFIX(FLOAT %a) {
  %r = call FLOAT @llvm.rint(FLOAT %a)
  ret FLOAT %r
}

define FLOAT @round.SUFFIX(FLOAT %a) {
  %r = call FLOAT @llvm.round(FLOAT %a)
  ret FLOAT %r
}

define FLOAT @sqrt.SUFFIX(FLOAT %a) {
  %r = call FLOAT @llvm.sqrt(FLOAT %a)
  ret FLOAT %r
}

define FLOAT @canonicalize.SUFFIX(FLOAT %a) {
  %r = call FLOAT @llvm.canonicalize(FLOAT %a)
  ret FLOAT %r
}

define FLOAT @canonicalize_flushed.SUFFIX(FLOAT %a) "denormal-fp-math"="preserve-sign" "amdgpu-ieee"="false" {
  %r = call FLOAT @llvm.canonicalize(FLOAT %a)
  ret FLOAT %r
}

define FLOAT @ldexp.SUFFIX(FLOAT %a, LANES(i32) %n) {
  %r = call FLOAT @llvm.ldexp(FLOAT %a, LANES(i32) %n)
  ret FLOAT %r
}

define FLOAT @frexp.SUFFIX(FLOAT %a) {
  %s = call { FLOAT, LANES(i32) } @llvm.frexp(FLOAT %a)
  %r = extractvalue { FLOAT, LANES(i32) } %s, 0
  ret FLOAT %r
}

define BOOL @class.SUFFIX(FLOAT %a) {
  %r = call BOOL @llvm.is.fpclass(FLOAT %a, i32 149)
  ret BOOL %r
}

define FLOAT @select.SUFFIX(FLOAT %a, FLOAT %b, FLOAT %c) {
  %t = fcmp ult FLOAT %c, K(3.0)
  %n = fneg FLOAT %a
  %r = select BOOL %t, FLOAT %n, FLOAT %b
  ret FLOAT %r
}

define FLOAT @sign_by_bits.SUFFIX(FLOAT %a, FLOAT %b) {
  %i = bitcast FLOAT %a to BITS
  %j = bitcast FLOAT %b to BITS
  %x = xor BITS %i, %j
  %r = bitcast BITS %x to FLOAT
  ret FLOAT %r
}

define LANES(i32) @to_i32.SUFFIX(FLOAT %a) {
  %n = fneg FLOAT %a
  %r = fptosi FLOAT %n to LANES(i32)
  ret LANES(i32) %r
}

define FLOAT @from_i32.SUFFIX(LANES(i32) %i) {
  %r = sitofp LANES(i32) %i to FLOAT
  ret FLOAT %r
}

define LANES(i64) @to_i64.SUFFIX(FLOAT %a) {
  %n = fneg FLOAT %a
  %r = fptosi FLOAT %n to LANES(i64)
  ret LANES(i64) %r
}

define FLOAT @from_i64.SUFFIX(LANES(i64) %i) {
  %r = sitofp LANES(i64) %i to FLOAT
  ret FLOAT %r
}

define LANES(i8) @saturate_i8.SUFFIX(FLOAT %a) {
  %r = call LANES(i8) @llvm.fptosi.sat(FLOAT %a)
  ret LANES(i8) %r
}

define LANES(i64) @saturate_u64.SUFFIX(FLOAT %a) {
  %r = call LANES(i64) @llvm.fptoui.sat(FLOAT %a)
  ret LANES(i64) %r
}

define FLOAT @scalar_operands.SUFFIX(FLOAT inreg %a, FLOAT inreg %b) {
  %r = fsub FLOAT %a, %b
  ret FLOAT %r
}

define FLOAT @memory.SUFFIX(ptr addrspace(1) %p, i32 %i, FLOAT %a) {
  %q = getelementptr FLOAT, ptr addrspace(1) %p, i32 %i
  %r = load FLOAT, ptr addrspace(1) %q, align 2
  store FLOAT %a, ptr addrspace(1) %p
  ret FLOAT %r
}
