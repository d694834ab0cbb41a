target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i32 %0, ptr %1) {
  %3 = insertelement <2 x i25> <i25 1, i25 1>, i25 0, i32 %0
  %4 = zext <2 x i25> %3 to <2 x i32>
  store <2 x i32> %4, ptr %1, align 16
  ret void
}
