target triple = "nvptx64-nvidia-cuda"

define void @f() {
  store atomic i32 0, ptr null syncscope("singlethread") monotonic, align 4
  ret void
}
