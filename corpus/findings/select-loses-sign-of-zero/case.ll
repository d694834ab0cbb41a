target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(float %0, ptr %1) {
  %3 = fcmp olt float %0, 0.000000e+00
  %4 = select i1 %3, float %0, float 0.000000e+00
  store float %4, ptr %1, align 4
  ret void
}
