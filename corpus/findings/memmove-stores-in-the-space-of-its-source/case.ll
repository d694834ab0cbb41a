target triple = "nvptx64-nvidia-cuda"

@g = addrspace(3) global i8 0

declare void @llvm.memmove.p0.p3.i32(ptr, ptr addrspace(3), i32, i1)

define ptx_kernel void @k(ptr %0, i32 %1) {
  call void @llvm.memmove.p0.p3.i32(ptr %0, ptr addrspace(3) @g, i32 %1, i1 false)
  ret void
}
