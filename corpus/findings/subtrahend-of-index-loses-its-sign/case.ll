target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [4 x i8] zeroinitializer, align 4

define ptx_kernel void @k(i32 %0, ptr %1) {
  %3 = sub nuw i32 %0, 1
  %4 = zext i32 %3 to i64
  %5 = getelementptr i32, ptr addrspace(1) @g, i64 %4
  %6 = load i32, ptr addrspace(1) %5, align 4
  store i32 %6, ptr %1, align 4
  ret void
}
