; Where the bits can be seen, the sign is changed as a bit. Where only arithmetic follows, `neg` folds into it.
; check: xor.b32
; check: and.b32
; check: neg.f32
; launch: arg = [
; launch:   { type = "u32", value = 2139169605 },
; launch:   { type = "u32", zeros = 3, expect = [4286653253, 2139169605, "?"] },
; launch: ]
define ptx_kernel void @k(float %x, ptr %out) {
  %negated = fneg float %x
  store float %negated, ptr %out
  %magnitude = call float @llvm.fabs.f32(float %negated)
  %out.1 = getelementptr float, ptr %out, i32 1
  store float %magnitude, ptr %out.1
  %factor = fneg float %magnitude
  %product = fmul float %factor, %x
  %out.2 = getelementptr float, ptr %out, i32 2
  store float %product, ptr %out.2
  ret void
}
