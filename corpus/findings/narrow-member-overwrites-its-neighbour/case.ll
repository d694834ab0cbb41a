target triple = "nvptx64-nvidia-cuda"

define void @f([3 x i4] %0, ptr %1) {
  %3 = extractvalue [3 x i4] %0, 1
  %4 = sext i4 %3 to i32
  store i32 %4, ptr %1, align 4
  ret void
}

define void @k(ptr %0) {
  call void @f([3 x i4] [i4 3, i4 5, i4 0], ptr %0)
  ret void
}

!nvvm.annotations = !{!0}

!0 = !{ptr @k, !"kernel", i32 1}
