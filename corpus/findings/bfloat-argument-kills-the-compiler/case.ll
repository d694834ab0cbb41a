target triple = "nvptx64-nvidia-cuda"

define void @f(bfloat %0) {
  ret void
}

define void @f1() {
  call void @f(bfloat 0xR0000)
  ret void
}
