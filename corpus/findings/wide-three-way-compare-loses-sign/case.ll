target triple = "nvptx64-nvidia-cuda"

declare i128 @llvm.scmp.i128.i128(i128, i128)

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load i128, ptr %0, align 16
  %4 = call i128 @llvm.scmp.i128.i128(i128 -99130060755806748074563096410958474612, i128 %3)
  store i128 %4, ptr %1, align 16
  ret void
}
