; negzero check reports/llc-22/extend-flushed-for-one-use.ll --mcpu gfx90a --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xb548356e80400000 (-5.877472e-39, -7.4583556e-7)
;   denormal mode of f16 and f64 = 0x3
;   denormal mode of f32 = 0x2
;   element 2 of the result has another value:
;     expected 0x8000 (-0.0)
;     actual   0x8040 (-5.9e-39)
; NOTE: `fptrunc` looks through an `fpext` that flushes its input, so two uses of one value
; NOTE: disagree.
; DOUBT: Either result is allowed, but not both for one value.
define { <2 x double>, bfloat } @f(<2 x float> %a0) "denormal-fp-math"="dynamic,dynamic" {
  %v0 = fpext <2 x float> %a0 to <2 x double>
  %v1 = extractelement <2 x double> %v0, i32 0
  %v2 = fptrunc double %v1 to bfloat
  %v3 = insertvalue { <2 x double>, bfloat } poison, <2 x double> %v0, 0
  %v4 = insertvalue { <2 x double>, bfloat } %v3, bfloat %v2, 1
  ret { <2 x double>, bfloat } %v4
}
