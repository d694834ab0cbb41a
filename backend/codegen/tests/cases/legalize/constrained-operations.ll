; launch: arg = [{ type = "f32", value = 4.5 }, { type = "u32", zeros = 2, expect = [3, 1] }]
define ptx_kernel void @k(float %x, ptr %out) strictfp {
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %root = call float @llvm.experimental.constrained.sqrt.f32(float %sum, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %whole = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %root, metadata !"fpexcept.strict")
  %is.less = call i1 @llvm.experimental.constrained.fcmps.f32(float %root, float %x, metadata !"olt", metadata !"fpexcept.strict")
  store i32 %whole, ptr %out
  %out.1 = getelementptr i32, ptr %out, i32 1
  store i1 %is.less, ptr %out.1
  ret void
}
