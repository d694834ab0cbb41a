target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load half, ptr %0, align 2
  %4 = fpext half %3 to float
  %5 = fdiv ninf float %4, 0xBF0FF80000000000
  %6 = fptrunc float %5 to half
  store half %6, ptr %1, align 2
  ret void
}
