target triple = "nvptx64-nvidia-cuda"

define i32 @f(<2 x i32> %0, i32 %1) {
  %3 = extractelement <2 x i32> %0, i32 %1
  ret i32 %3
}
