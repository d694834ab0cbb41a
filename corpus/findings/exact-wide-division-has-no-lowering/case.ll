target triple = "nvptx64-nvidia-cuda"

define i128 @f(i128 %0) {
  %2 = sdiv exact i128 %0, 4
  ret i128 %2
}
