target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval({ i8, i32 }) align 16 %0, ptr %1) {
  %3 = load i64, ptr %0, align 8
  store i64 %3, ptr %1, align 8
  ret void
}
