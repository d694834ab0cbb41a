target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global <{ fp128 }> <{ fp128 0xLE7120D2E4FE1652D4FF36F6F98A90E04 }>

define ptx_kernel void @k(ptr %0) {
  %2 = load float, ptr addrspace(1) @g, align 1
  store float %2, ptr %0, align 16
  ret void
}
