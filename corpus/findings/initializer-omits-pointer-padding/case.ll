target triple = "nvptx-nvidia-cuda"

@g = global i8 0
@g1 = addrspace(4) global { i32, ptr, ptr, i64, ptr } { i32 0, ptr null, ptr @g, i64 0, ptr @g }

define ptx_kernel void @k(ptr %0) {
  %2 = getelementptr i8, ptr addrspace(4) @g1, i32 24
  %3 = load ptr, ptr addrspace(4) %2, align 8
  %4 = load i8, ptr %3, align 1
  store i8 %4, ptr %0, align 1
  ret void
}
