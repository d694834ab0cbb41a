target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %0, ptr %1) {
  %3 = ashr i64 %0, 61
  %4 = trunc i64 %3 to i32
  %5 = zext i32 %4 to i64
  store i64 %5, ptr %1, align 8
  ret void
}
