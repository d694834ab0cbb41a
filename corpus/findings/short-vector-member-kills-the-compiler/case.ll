target triple = "nvptx64-nvidia-cuda"

define <2 x i32> @f({ i32, i16, <2 x i16> } %0) {
  %2 = extractvalue { i32, i16, <2 x i16> } %0, 2
  %3 = sext <2 x i16> %2 to <2 x i32>
  ret <2 x i32> %3
}
