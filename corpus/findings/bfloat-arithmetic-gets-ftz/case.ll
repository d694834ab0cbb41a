target triple = "nvptx64-nvidia-cuda"

declare bfloat @llvm.maxnum.bf16(bfloat, bfloat)

define bfloat @f(bfloat %0) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %2 = call bfloat @llvm.maxnum.bf16(bfloat 0xR0000, bfloat %0)
  ret bfloat %2
}
