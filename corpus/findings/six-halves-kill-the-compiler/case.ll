target triple = "nvptx64-nvidia-cuda"

define void @f(<6 x half> %0) {
  store <6 x half> %0, ptr addrspace(1) null, align 16
  ret void
}

!nvvm.annotations = !{}
