target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %0, ptr %1) {
  %3 = load <2 x i128>, ptr %0, align 32
  %4 = icmp ult <2 x i128> %3, <i128 1, i128 1>
  %5 = select <2 x i1> %4, <2 x float> zeroinitializer, <2 x float> <float 0xFFF8000000000000, float 0xC0696F8E80000000>
  store <2 x float> %5, ptr %1, align 8
  ret void
}
