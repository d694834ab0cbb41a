target triple = "nvptx64-nvidia-cuda"

@g = global i98 -1

define ptx_kernel void @k(ptr %0) {
  %2 = load i98, ptr @g, align 16
  %3 = zext i98 %2 to i128
  store i128 %3, ptr %0, align 16
  ret void
}
