target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %0, ptr %1) {
  %3 = icmp uge i64 %0, 64
  %4 = shl i64 1, %0
  %5 = select i1 %3, i64 0, i64 %4
  store i64 %5, ptr %1, align 8
  ret void
}
