target triple = "amdgcn-amd-amdhsa"

%pair = type { half, <2 x bfloat> }

define %pair @"a name"(half nofpclass(nan inf) %x, <2 x bfloat> inreg %v, double %d) #0 {
  %n = fneg nsz half %x
  %m = call nnan half @llvm.minnum.f16(half %n, half 0xH3BFF)
  %t = fptrunc double %d to half
  %c = fcmp ult double %d, 0x7FF0000000000000
  %s = select i1 %c, half %m, half %t
  %w = shufflevector <2 x bfloat> %v, <2 x bfloat> <bfloat 0xR8000, bfloat poison>, <2 x i32> <i32 2, i32 undef>
  %r = insertvalue %pair poison, half %s, 0
  %q = insertvalue %pair %r, <2 x bfloat> %w, 1
  ret %pair %q
}

declare half @llvm.minnum.f16(half, half)

attributes #0 = { nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
