target triple = "nvptx64-nvidia-cuda"

declare i28 @llvm.fshl.i28(i28, i28, i28)

define ptx_kernel void @k(ptr %0) {
  %2 = call i28 @llvm.fshl.i28(i28 0, i28 1772, i28 96016729)
  %3 = zext i28 %2 to i32
  store i32 %3, ptr %0, align 4
  ret void
}
