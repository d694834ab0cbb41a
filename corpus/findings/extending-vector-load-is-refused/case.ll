target triple = "nvptx64-nvidia-cuda"

define <8 x double> @f(ptr %0) {
  %2 = load <8 x float>, ptr %0, align 32
  %3 = fpext <8 x float> %2 to <8 x double>
  ret <8 x double> %3
}
