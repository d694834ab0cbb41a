target triple = "nvptx64-nvidia-cuda"

define void @f(i96 %0, ptr %1) {
  store i96 %0, ptr %1, align 16
  ret void
}
