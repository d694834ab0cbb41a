target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %0, ptr %1) {
  %3 = load i65, ptr %0, align 16
  %4 = load i65, ptr %1, align 16
  %5 = sdiv i65 %3, %4
  store i65 %5, ptr %0, align 16
  ret void
}
