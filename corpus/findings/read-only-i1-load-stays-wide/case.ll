target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @f(ptr addrspace(1) noalias %0, ptr %1) {
  %3 = load i1, ptr addrspace(1) %0, align 1
  store i1 %3, ptr %1
  ret void
}
