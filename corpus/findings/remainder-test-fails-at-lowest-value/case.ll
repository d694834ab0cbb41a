target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load <2 x i32>, ptr %0, align 8
  %4 = srem <2 x i32> %3, <i32 581838766, i32 4>
  %5 = icmp ne <2 x i32> %4, <i32 0, i32 0>
  %6 = zext <2 x i1> %5 to <2 x i32>
  store <2 x i32> %6, ptr %1, align 8
  ret void
}
