target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [512 x i8] zeroinitializer, align 2

define ptx_kernel void @k(ptr %0, ptr %1, ptr %2, ptr %3) {
  %5 = getelementptr i8, ptr addrspace(1) @g, i32 256
  %6 = getelementptr i8, ptr %0, i32 3
  %7 = load i8, ptr %6, align 1
  %8 = sub i8 %7, -1
  %9 = add i8 %7, -1
  %10 = sext i8 %9 to i32
  %11 = getelementptr i16, ptr addrspace(1) %5, i32 %10
  %12 = load i16, ptr addrspace(1) %11, align 2
  %13 = sext i8 %7 to i32
  %14 = getelementptr i16, ptr addrspace(1) %5, i32 %13
  %15 = load i16, ptr addrspace(1) %14, align 2
  %16 = sext i8 %8 to i32
  %17 = getelementptr i16, ptr addrspace(1) %5, i32 %16
  %18 = load i16, ptr addrspace(1) %17, align 2
  store i16 %12, ptr %1, align 2
  store i16 %15, ptr %2, align 2
  store i16 %18, ptr %3, align 2
  ret void
}
