target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load <16 x half>, ptr %0, align 16
  %4 = fpext <16 x half> %3 to <16 x float>
  store <16 x float> %4, ptr %1, align 16
  ret void
}
