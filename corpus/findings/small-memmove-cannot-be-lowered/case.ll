target triple = "nvptx64-nvidia-cuda"

declare void @llvm.memmove.p1.p1.i32(ptr addrspace(1), ptr addrspace(1), i32, i1)

define void @f(ptr addrspace(1) %0) minsize {
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %0, ptr addrspace(1) null, i32 11, i1 false)
  ret void
}
