target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %0, ptr %1) {
  %3 = and i64 %0, -9223372036854775808
  %4 = ashr exact i64 %3, 63
  store i64 %4, ptr %1, align 8
  ret void
}
