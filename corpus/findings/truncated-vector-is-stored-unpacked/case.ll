target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load <4 x i8>, ptr %0, align 4
  %4 = trunc <4 x i8> %3 to <4 x i1>
  store <4 x i1> %4, ptr %1, align 1
  ret void
}
