; flags: -fp-contract=fast -nvptx-prec-divf32=1 -nvptx-prec-sqrtf32=0 -denormal-fp-math-f32=preserve-sign
; check: fma.rn.ftz.f32
; check: div.full.ftz.f32
; check: sqrt.approx.ftz.f32
define float @f(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  %ratio = fdiv float %sum, %a
  %root = call float @llvm.sqrt.f32(float %ratio)
  ret float %root
}
