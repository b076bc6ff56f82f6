; negzero check reports/llc-22/vector-select-of-xor-crash.ll --mcpu fiji --llc llc-22 -- -O0
; error with llc 22.1.8: llc failed: it crashed; Running pass 'AMDGPU DAG->DAG Pattern Instruction Selection' on function '@f'
; NOTE: A `select` of `<2 x i32>` with flipped sign bits crashes the emission of instructions.
define <2 x i32> @f(<2 x float> %a0, <2 x i32> %a1, <2 x i1> %a2) {
  %v0 = bitcast <2 x float> %a0 to <2 x i32>
  %v1 = xor <2 x i32> %v0, <i32 -2147483648, i32 -2147483648>
  %v2 = select <2 x i1> %a2, <2 x i32> %v1, <2 x i32> %a1
  ret <2 x i32> %v2
}
