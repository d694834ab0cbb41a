target triple = "nvptx64-nvidia-cuda"

define void @f({ i32, fp128 } %0, i32 %1, ptr %2) {
  store i32 %1, ptr %2, align 4
  ret void
}
