target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @f(ptr noalias %0, ptr %1) {
  %3 = load i24, ptr %0, align 4
  store i24 %3, ptr %1, align 4
  ret void
}
