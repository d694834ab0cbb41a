target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1, i32 %2) {
  %4 = trunc i32 %2 to i1
  %5 = alloca [4 x i64], align 16
  %6 = alloca [4 x i32], align 4
  store ptr %5, ptr %0, align 8
  br i1 %4, label %7, label %8

7:
  br label %8

8:
  %9 = phi ptr [ %1, %7 ], [ %6, %3 ]
  store i32 1, ptr %9, align 4
  ret void
}
