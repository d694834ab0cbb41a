target triple = "nvptx64-nvidia-cuda"

declare bfloat @llvm.canonicalize.bf16(bfloat)

define bfloat @f(bfloat %0) {
  %2 = call bfloat @llvm.canonicalize.bf16(bfloat %0)
  ret bfloat %2
}
