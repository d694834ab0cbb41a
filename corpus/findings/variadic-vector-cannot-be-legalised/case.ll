target triple = "nvptx64-nvidia-cuda"

define void @f(...) {
  %1 = va_arg ptr null, <2 x float>
  ret void
}
