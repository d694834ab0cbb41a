target triple = "nvptx64-nvidia-cuda"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define ptx_kernel void @k(ptr %0) {
  %2 = alloca [4 x i64], align 16
  %3 = alloca [4 x i64], align 16
  %4 = getelementptr i8, ptr %2, i64 24
  store i64 -2106915231467886263, ptr %4, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %2, ptr %3, i64 30, i1 false)
  %5 = getelementptr i8, ptr %2, i64 24
  %6 = load i64, ptr %5, align 8
  store i64 %6, ptr %0, align 8
  ret void
}
