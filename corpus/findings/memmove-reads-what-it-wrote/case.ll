target triple = "nvptx64-nvidia-cuda"

declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)

define ptx_kernel void @k(ptr %0) {
  store i32 1, ptr %0, align 8
  %2 = getelementptr i16, ptr %0, i32 1
  call void @llvm.memmove.p0.p0.i32(ptr align 2 %2, ptr align 2 %0, i32 3, i1 false)
  ret void
}
