target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [2 x i24] [i24 1, i24 2]

define ptx_kernel void @k(i32 %0, ptr %1) {
  %3 = getelementptr i24, ptr addrspace(1) @g, i32 %0
  %4 = load i24, ptr addrspace(1) %3, align 4
  %5 = zext i24 %4 to i32
  store i32 %5, ptr %1, align 4
  ret void
}
