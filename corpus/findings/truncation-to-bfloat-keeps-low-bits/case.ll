target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(float %0, ptr %1) {
  %3 = fptrunc float %0 to bfloat
  store bfloat %3, ptr %1, align 2
  ret void
}
