target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval([16 x i8]) %0, ptr %1) noinline {
  store i32 0, ptr %0, align 1
  %3 = load i64, ptr %0, align 1
  store i64 %3, ptr %1, align 8
  ret void
}

define ptx_kernel void @k(ptr %0, ptr %1) {
  call void @f(ptr byval([16 x i8]) %1, ptr %0)
  ret void
}
