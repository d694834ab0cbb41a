target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %0, ptr %1) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %3 = load half, ptr %0, align 8
  %4 = fadd half 0xH0000, %3
  store half %4, ptr %1, align 8
  ret void
}

!nvvm.annotations = !{}
