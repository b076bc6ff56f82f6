; negzero check reports/llc-22/shader-double-maximumnum-crash.ll --mcpu gfx1200 --llc llc-22 -- -mtriple=amdgcn-amd-amdpal
; error with llc 22.1.8: llc failed: it crashed; Running pass 'Branch relaxation pass' on function '@f'
; NOTE: f64 `maximumnum` in a shader selects `V_MAX_F64_e64`, which gfx12 cannot encode.
define amdgpu_ps double @f(double %a0, double %a1) {
  %v0 = call double @llvm.maximumnum.f64(double %a0, double %a1)
  ret double %v0
}

declare double @llvm.maximumnum.f64(double, double)
