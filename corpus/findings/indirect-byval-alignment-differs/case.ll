target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %0, ptr %1) {
  call void %0(ptr byval([4 x i16]) %1)
  ret void
}
