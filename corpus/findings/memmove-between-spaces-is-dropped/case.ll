target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global i8 0

declare void @llvm.memmove.p5.p1.i32(ptr addrspace(5), ptr addrspace(1), i32, i1)

define ptx_kernel void @k(ptr %0, i32 %1) {
  %3 = alloca [4 x i32], align 16
  %4 = addrspacecast ptr %3 to ptr addrspace(5)
  call void @llvm.memmove.p5.p1.i32(ptr addrspace(5) %4, ptr addrspace(1) @g, i32 %1, i1 false)
  %5 = load i32, ptr %3, align 8
  store i32 %5, ptr %0, align 8
  ret void
}
