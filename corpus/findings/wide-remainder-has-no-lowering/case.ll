target triple = "nvptx64-nvidia-cuda"

declare i94 @llvm.fshr.i94(i94, i94, i94)

define i32 @f(i32 %0, i32 %1) {
  %3 = zext i32 %0 to i94
  %4 = zext i32 %1 to i94
  %5 = call i94 @llvm.fshr.i94(i94 0, i94 %3, i94 %4)
  %6 = trunc i94 %5 to i32
  ret i32 %6
}
