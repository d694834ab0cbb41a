target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval({ i8, i32 }) %0, ptr addrspace(1) %1) {
  %3 = load i32, ptr %0, align 4
  %4 = add i32 %3, 1
  store i32 %4, ptr addrspace(1) %1, align 8
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %0, ptr %1) {
  call void @f(ptr byval({ i8, i32 }) %1, ptr addrspace(1) %0)
  ret void
}
