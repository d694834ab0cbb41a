target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %0) noinline {
  %2 = alloca [4 x i16], align 8
  %3 = addrspacecast ptr %2 to ptr addrspace(5)
  %4 = cmpxchg ptr addrspace(5) %3, i32 0, i32 0 monotonic monotonic, align 4
  store i32 1, ptr %0, align 8
  ret void
}

define ptx_kernel void @k(ptr %0) {
  call void @f(ptr %0)
  ret void
}
