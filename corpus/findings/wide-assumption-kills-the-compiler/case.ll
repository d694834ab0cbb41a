target triple = "nvptx64-nvidia-cuda"

declare void @llvm.assume(i1)

define i128 @f(ptr %0) {
  %2 = load i128, ptr %0, align 16
  %3 = icmp ule i128 %2, 345
  call void @llvm.assume(i1 %3)
  ret i128 %2
}
