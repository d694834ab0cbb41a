target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %0, ptr addrspace(3) %1) {
  call void %0(ptr addrspace(3) %1)
  ret void
}
