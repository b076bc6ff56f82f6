; negzero check reports/llc-22/unflagged-sum-distributed.ll --mcpu hawaii --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x3fd178a86d16d78f (0.2729893746685485)
;   %a1 = 0xc105cd1c79721642 (-178595.55929963483)
;   the result is rounded wrongly, in the last place:
;     expected 0x40ffb30de8706e69 (129840.86924784783)
;     actual   0x40ffb30de8706e6a (129840.86924784785)
; NOTE: `(x - 1) * y` becomes `fma(x, y, -y)`, though only the product has `contract`.
define double @f(double %a0, double %a1) {
  %v0 = fadd ninf double -1.0, %a0
  %v1 = fmul contract double %a1, %v0
  ret double %v1
}
