target triple = "nvptx-nvidia-cuda"

@g = addrspace(4) global <8 x i64> zeroinitializer

define ptx_kernel void @k(i32 %0, ptr %1) {
  %3 = load <2 x i32>, ptr addrspace(4) @g, align 64
  %4 = extractelement <2 x i32> %3, i32 %0
  store i32 %4, ptr %1, align 4
  ret void
}
