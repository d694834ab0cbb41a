; A comparison with a NaN is unordered, whatever the number is.
; count: 1 setp.nan.f32
; launch: arg = [{ type = "f32", zeros = 2, expect = [1.5, 2.0] }, { type = "f32", value = 1.5 }]
define ptx_kernel void @k(ptr %out, float %x) {
  %unordered = fcmp ugt float %x, 0x7FF8000000000000
  %kept = select i1 %unordered, float %x, float 0x7FF8000000000000
  store float %kept, ptr %out
  %above = fcmp ugt float %x, 2.0
  %clamped = select i1 %above, float %x, float 2.0
  %next = getelementptr float, ptr %out, i32 1
  store float %clamped, ptr %next
  ret void
}
