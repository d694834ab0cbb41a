target triple = "nvptx64-nvidia-cuda"

define ptr @f(i32 %0) {
  %2 = alloca i32, i32 %0, align 8
  ret ptr %2
}
