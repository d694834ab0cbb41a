target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %quotient = fdiv float %x, 0x3800000000000000
  store float %quotient, ptr %out, align 4
  ret void
}
