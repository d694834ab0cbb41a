target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval([8 x i8]) %0) {
  %2 = load volatile i32, ptr %0, align 1
  ret void
}
