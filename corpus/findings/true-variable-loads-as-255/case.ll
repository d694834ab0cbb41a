target triple = "nvptx64-nvidia-cuda"

@g = global i1 true

define ptx_kernel void @k(ptr %0) {
  %2 = load i1, ptr @g, align 1
  %3 = zext i1 %2 to i32
  store i32 %3, ptr %0, align 4
  ret void
}
