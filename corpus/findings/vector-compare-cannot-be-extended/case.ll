target triple = "nvptx64-nvidia-cuda"

define <2 x i8> @f(ptr %0) {
  %2 = load <2 x float>, ptr %0, align 2
  %3 = load <2 x float>, ptr null, align 4
  %4 = fcmp oeq <2 x float> %3, %2
  %5 = sext <2 x i1> %4 to <2 x i8>
  ret <2 x i8> %5
}
