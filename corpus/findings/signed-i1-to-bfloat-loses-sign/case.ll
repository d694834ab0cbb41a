target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, i32 %1) {
  %3 = trunc i32 %1 to i1
  %4 = sitofp i1 %3 to bfloat
  store bfloat %4, ptr %0, align 2
  ret void
}
