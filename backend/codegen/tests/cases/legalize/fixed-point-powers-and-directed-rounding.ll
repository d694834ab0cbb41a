; launch: arg = [
; launch:   { type = "i32", value = -3 },
; launch:   { type = "f32", value = 1.0009 },
; launch:   { type = "i32", zeros = 7, expect = [-2, -5, -2147483648, 1040187392, 15360, 15361, 15] },
; launch: ]
define ptx_kernel void @k(i32 %x, float %y, ptr %out) {
  %product = call i32 @llvm.smul.fix.i32(i32 %x, i32 1, i32 1)
  %quotient = call i32 @llvm.sdiv.fix.i32(i32 %x, i32 5, i32 3)
  %held = call i32 @llvm.smul.fix.sat.i32(i32 %x, i32 2147483647, i32 1)
  %power = call float @llvm.powi.f32.i32(float 2.0, i32 %x)
  %down = call half @llvm.fptrunc.round.f16.f32(float %y, metadata !"round.towardzero")
  %up = call half @llvm.fptrunc.round.f16.f32(float %y, metadata !"round.upward")
  %three = sub i32 0, %x
  %carryless = call i32 @llvm.clmul.i32(i32 %three, i32 5)
  %at0 = getelementptr i32, ptr %out, i32 0
  store i32 %product, ptr %at0
  %at1 = getelementptr i32, ptr %out, i32 1
  store i32 %quotient, ptr %at1
  %at2 = getelementptr i32, ptr %out, i32 2
  store i32 %held, ptr %at2
  %at3 = getelementptr i32, ptr %out, i32 3
  store float %power, ptr %at3
  %at4 = getelementptr i32, ptr %out, i32 4
  store half %down, ptr %at4
  %at5 = getelementptr i32, ptr %out, i32 5
  store half %up, ptr %at5
  %at6 = getelementptr i32, ptr %out, i32 6
  store i32 %carryless, ptr %at6
  ret void
}
