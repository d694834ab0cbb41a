target triple = "nvptx64-nvidia-cuda"

define ptr @f(ptr byval([1 x i64]) %0) {
  ret ptr %0
}
