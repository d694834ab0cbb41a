target triple = "nvptx-nvidia-cuda"

define ptx_kernel void @k(ptr %0) {
  store <2 x half> <half 0xH7C00, half 0xH4679>, ptr %0, align 4
  ret void
}
