target triple = "nvptx64-nvidia-cuda"

declare { i1, i1 } @llvm.ssub.with.overflow.i1(i1, i1)

define ptx_kernel void @k(i32 %0, ptr %1) {
  %3 = trunc i32 %0 to i1
  %4 = call { i1, i1 } @llvm.ssub.with.overflow.i1(i1 %3, i1 true)
  %5 = extractvalue { i1, i1 } %4, 1
  %6 = zext i1 %5 to i32
  store i32 %6, ptr %1, align 4
  ret void
}
