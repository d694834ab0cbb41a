target triple = "nvptx64-nvidia-cuda"

define i32 @f(i8 %0) {
  %2 = zext i8 %0 to i32
  %3 = lshr i32 %2, 31
  ret i32 %3
}
