target triple = "nvptx-nvidia-cuda"

declare half @llvm.fma.f16(half, half, half)

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load half, ptr %0, align 2
  %4 = call half @llvm.fma.f16(half %3, half 0xHC300, half 0xH0780)
  store half %4, ptr %1, align 2
  ret void
}
