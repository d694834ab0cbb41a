target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load fp128, ptr %1, align 16
  %4 = fptrunc fp128 %3 to float
  store float %4, ptr %0, align 4
  ret void
}
