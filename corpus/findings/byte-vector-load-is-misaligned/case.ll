target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [32 x i8] zeroinitializer, align 16

define ptx_kernel void @k(ptr %0) {
  %2 = getelementptr i8, ptr addrspace(1) @g, i32 8
  %3 = load <16 x i8>, ptr addrspace(1) %2, align 8
  store <16 x i8> %3, ptr %0, align 16
  ret void
}
