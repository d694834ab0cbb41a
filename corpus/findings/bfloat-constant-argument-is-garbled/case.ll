target triple = "nvptx64-nvidia-cuda"

define void @f(bfloat %0, ptr %1) noinline {
  store bfloat %0, ptr %1, align 2
  ret void
}

define ptx_kernel void @k(ptr %0) {
  call void @f(bfloat 0xRC30B, ptr %0)
  ret void
}
