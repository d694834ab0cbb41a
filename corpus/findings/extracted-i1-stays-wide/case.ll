target triple = "nvptx64-nvidia-cuda"

define i32 @f(<4 x i32> %0, i32 %1) {
  %3 = icmp eq <4 x i32> %0, zeroinitializer
  %4 = extractelement <4 x i1> %3, i32 %1
  %5 = select i1 %4, i32 3, i32 9
  ret i32 %5
}
