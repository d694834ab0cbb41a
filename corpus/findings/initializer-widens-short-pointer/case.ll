target triple = "nvptx64-nvidia-cuda"

@g = addrspace(4) global i8 0
@g1 = addrspace(1) global { i32, ptr addrspace(4), i16 } { i32 0, ptr addrspace(4) @g, i16 -1 }

define ptx_kernel void @k(ptr %0) {
  %2 = getelementptr i8, ptr addrspace(1) @g1, i32 8
  %3 = load i32, ptr addrspace(1) %2, align 8
  store i32 %3, ptr %0, align 4
  ret void
}
