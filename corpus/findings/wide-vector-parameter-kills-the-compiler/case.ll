target triple = "nvptx64-nvidia-cuda"

define <2 x i128> @f(<2 x i128> %0) {
  ret <2 x i128> %0
}
