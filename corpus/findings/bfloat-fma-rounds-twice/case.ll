target triple = "nvptx64-nvidia-cuda"

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = load bfloat, ptr %0, align 8
  %4 = call bfloat @llvm.fma.bf16(bfloat 0xRBFC0, bfloat %3, bfloat 0xR3D99)
  store bfloat %4, ptr %1, align 8
  ret void
}
