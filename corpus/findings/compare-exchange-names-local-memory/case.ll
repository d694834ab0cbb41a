target triple = "nvptx64-nvidia-cuda"

define void @f() {
  %1 = alloca [4 x i32], align 4
  %2 = cmpxchg ptr %1, i32 0, i32 0 monotonic monotonic, align 4
  ret void
}
