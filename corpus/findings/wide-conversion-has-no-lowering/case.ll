target triple = "nvptx64-nvidia-cuda"

declare i128 @llvm.fptosi.sat.i128.f32(float)

define i128 @f(float %0) {
  %2 = call i128 @llvm.fptosi.sat.i128.f32(float %0)
  ret i128 %2
}
