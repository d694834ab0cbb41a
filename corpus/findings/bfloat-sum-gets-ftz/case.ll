target triple = "nvptx64-nvidia-cuda"

define bfloat @f(bfloat %0) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %2 = fadd bfloat 0xR0000, %0
  ret bfloat %2
}
