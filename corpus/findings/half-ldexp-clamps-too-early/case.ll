target triple = "nvptx64-nvidia-cuda"

declare half @llvm.ldexp.f16.i32(half, i32)

define ptx_kernel void @k(i32 %0, ptr %1) {
  %3 = call half @llvm.ldexp.f16.i32(half 0xH42CE, i32 %0)
  store half %3, ptr %1, align 2
  ret void
}
