target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, i32 %1, ptr %2, i32 %3, ptr %4, ptr %5, ptr %6, i8 %7, ptr %8) {
  %10 = trunc i8 %7 to i1
  %11 = alloca [2 x i64], align 16
  br label %12

12:
  %13 = load i8, ptr %4, align 1
  %14 = sext i8 %13 to i64
  %15 = getelementptr i32, ptr %11, i64 %14
  %16 = load i32, ptr %15, align 4
  store i32 %16, ptr %0, align 4
  store i32 0, ptr %8, align 4
  br i1 %10, label %12, label %17

17:
  %18 = alloca i64, i32 %3, align 16
  br label %19

19:
  %20 = phi i32 [ %1, %17 ], [ %22, %19 ]
  %21 = sub i32 %20, 1
  %22 = sub i32 %21, 1
  %23 = icmp eq i32 %22, 0
  br i1 %23, label %24, label %19

24:
  store i8 0, ptr %2, align 1
  %25 = getelementptr i8, ptr %18, i64 30
  %26 = load i32, ptr %5, align 4
  %27 = getelementptr i8, ptr %25, i32 %26
  %28 = load i8, ptr %27, align 1
  store i8 %28, ptr %6, align 1
  ret void
}
