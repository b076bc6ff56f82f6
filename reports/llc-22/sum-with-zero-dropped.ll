; negzero check reports/llc-22/sum-with-zero-dropped.ll --mcpu gfx1100 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x00000000 (0.0)
;   the result is a zero of the wrong sign:
;     expected 0x00000000 (0.0)
;     actual   0x80000000 (-0.0)
; NOTE: An unflagged `x + 0.0` is dropped because x has `nsz`, so it gives -0.
; DOUBT: `nsz` is taken to free the sign of its own result, and not that of a later one.
define float @f(float %a0) {
  %v0 = fsub nsz float 0.0, %a0
  %v1 = fadd float %v0, 0.0
  ret float %v1
}
