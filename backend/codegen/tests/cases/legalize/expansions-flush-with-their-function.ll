; A subnormal operand is zero here, also to operations that are computed in integers.
; flags: -mcpu=sm_70
; launch: arg = [{ type = "u32", value = 0x80400000 }, { type = "u32", zeros = 3, expect = [0x80000000, 0x80000000, 0x8000] }]
define ptx_kernel void @k(float %tiny, ptr %out) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %scaled = call float @llvm.ldexp.f32.i32(float %tiny, i32 100)
  store float %scaled, ptr %out
  %rest = frem float %tiny, 1.0
  %out.1 = getelementptr float, ptr %out, i32 1
  store float %rest, ptr %out.1
  %short = fptrunc float %tiny to bfloat
  %out.2 = getelementptr float, ptr %out, i32 2
  store bfloat %short, ptr %out.2
  ret void
}
