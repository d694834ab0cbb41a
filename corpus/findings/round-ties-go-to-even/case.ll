target triple = "nvptx64-nvidia-cuda"

declare float @llvm.round.f32(float)

define ptx_kernel void @k(float %0, ptr %1) {
  %3 = call float @llvm.round.f32(float %0)
  store float %3, ptr %1, align 8
  ret void
}
