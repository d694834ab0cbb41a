target triple = "nvptx-nvidia-cuda"

define void @f(ptr addrspace(1) %0, { float, float, float, i59 } %1) {
  %3 = extractvalue { float, float, float, i59 } %1, 3
  %4 = zext i59 %3 to i64
  store i64 %4, ptr addrspace(1) %0, align 8
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %0, i64 %1) {
  %3 = trunc i64 %1 to i59
  %4 = insertvalue { float, float, float, i59 } zeroinitializer, i59 %3, 3
  call void @f(ptr addrspace(1) %0, { float, float, float, i59 } %4)
  ret void
}
