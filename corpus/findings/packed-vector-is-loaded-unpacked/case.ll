target triple = "nvptx-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) {
  store <2 x i1> <i1 true, i1 true>, ptr %0, align 1
  %3 = load volatile <2 x i1>, ptr %0, align 1
  %4 = zext <2 x i1> %3 to <2 x i32>
  store <2 x i32> %4, ptr %1, align 16
  ret void
}
