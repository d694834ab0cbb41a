target triple = "nvptx64-nvidia-cuda"

declare i64 @llvm.fshl.i64(i64, i64, i64)

define ptx_kernel void @k(ptr %0, i64 %1, i64 %2) {
  %4 = call i64 @llvm.fshl.i64(i64 %1, i64 %1, i64 %2)
  store i64 %4, ptr %0, align 8
  ret void
}
