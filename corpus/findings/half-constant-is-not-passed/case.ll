target triple = "nvptx64-nvidia-cuda"

define void @f(half %0, ptr %1) noinline {
  store half %0, ptr %1, align 2
  ret void
}

define ptx_kernel void @k(ptr %0) {
  call void @f(half 0xH0000, ptr %0)
  ret void
}
