target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0) {
  %2 = freeze <2 x i17> <i17 1, i17 1>
  %3 = zext <2 x i17> %2 to <2 x i32>
  store <2 x i32> %3, ptr %0, align 16
  ret void
}
