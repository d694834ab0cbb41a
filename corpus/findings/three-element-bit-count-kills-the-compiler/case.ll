target triple = "nvptx64-nvidia-cuda"

declare <3 x i32> @llvm.ctlz.v3i32(<3 x i32>, i1)

define <3 x i32> @f(<3 x i32> %0) {
  %2 = call <3 x i32> @llvm.ctlz.v3i32(<3 x i32> %0, i1 true)
  ret <3 x i32> %0
}
