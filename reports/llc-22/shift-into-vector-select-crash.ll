; negzero check reports/llc-22/shift-into-vector-select-crash.ll --mcpu gfx1200 --llc llc-22
; error with llc 22.1.8: llc failed: LLVM ERROR: Broken function found, compilation aborted!
; NOTE: `amdgpu-codegenprepare` folds a shift through a `bitcast` into a vector `select`, and makes
; NOTE: invalid IR.
define i64 @f(<4 x i1> %a0) {
  %v0 = select <4 x i1> %a0, <4 x half> <half 2.015625, half 2.015625, half 2.015625, half 2.015625>, <4 x half> <half -0.0, half -0.0, half -0.0, half -0.0>
  %v1 = bitcast <4 x half> %v0 to i64
  %v2 = lshr i64 %v1, 8
  ret i64 %v2
}
