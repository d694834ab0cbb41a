target triple = "nvptx64-nvidia-cuda"

declare <2 x i32> @llvm.bswap.v2i32(<2 x i32>)

define <2 x i32> @f(<2 x i32> %0) {
  %2 = call <2 x i32> @llvm.bswap.v2i32(<2 x i32> %0)
  ret <2 x i32> %2
}
