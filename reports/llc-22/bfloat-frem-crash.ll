; negzero check reports/llc-22/bfloat-frem-crash.ll --mcpu gfx906 --llc llc-22
; error with llc 22.1.8: llc failed: error: no libcall available for frem
; NOTE: `frem` of bfloat asks for a library call.
define bfloat @f(bfloat %a0) {
  %v0 = frem bfloat %a0, %a0
  ret bfloat %v0
}
