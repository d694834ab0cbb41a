target triple = "nvptx64-nvidia-cuda"

define void @f() {
  store atomic i32 0, ptr null seq_cst, align 8
  ret void
}
