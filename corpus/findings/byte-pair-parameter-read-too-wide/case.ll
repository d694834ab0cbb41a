target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(<2 x i8> %0, ptr %1) {
  store <2 x i8> %0, ptr %1, align 2
  ret void
}
