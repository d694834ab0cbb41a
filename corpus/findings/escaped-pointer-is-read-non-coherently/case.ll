target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %0, ptr %1, ptr %2) {
  %4 = load i8, ptr %0, align 1
  %5 = zext i8 %4 to i32
  store ptr %0, ptr %2, align 8
  %6 = load volatile ptr, ptr %2, align 8
  store i32 1, ptr %6, align 4
  store i32 %5, ptr %1, align 2
  ret void
}
