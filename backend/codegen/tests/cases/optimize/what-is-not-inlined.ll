; A weak function may be replaced, a flushing one computes differently, and a recursive one never ends.
; check: .func caller
; check: , replaceable, (
; check: , flushing, (
; check: , recursive, (
define weak float @replaceable(float %x) alwaysinline {
  ret float %x
}
define internal float @flushing(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %y = fadd float %x, %x
  ret float %y
}
define float @recursive(float %x) alwaysinline {
  %y = call float @recursive(float %x)
  ret float %y
}
define void @caller(float %x, ptr %out) {
  %a = call float @replaceable(float %x)
  %b = call float @flushing(float %a)
  %c = call float @recursive(float %b)
  store float %c, ptr %out
  ret void
}
