; check: fused(
; check: fma.rn.f32
; check: kept_apart(
; check: mul.rn.f32
; check: add.f32
define float @fused(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %difference = fsub contract float %c, %product
  ret float %difference
}

define float @kept_apart(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd contract float %product, %c
  ret float %sum
}
