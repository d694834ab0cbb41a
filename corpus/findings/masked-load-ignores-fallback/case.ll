target triple = "nvptx64-nvidia-cuda"

declare <2 x float> @llvm.masked.load.v2f32.p0(ptr, <2 x i1>, <2 x float>)

define ptx_kernel void @k(ptr %0, ptr %1) {
  %3 = call <2 x float> @llvm.masked.load.v2f32.p0(ptr align 8 %0, <2 x i1> <i1 true, i1 false>, <2 x float> zeroinitializer)
  store <2 x float> %3, ptr %1, align 8
  ret void
}
