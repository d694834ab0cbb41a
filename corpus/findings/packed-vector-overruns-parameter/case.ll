target triple = "nvptx64-nvidia-cuda"

define <8 x i1> @f() {
  ret <8 x i1> zeroinitializer
}

define void @k() {
  %1 = call <8 x i1> @f()
  ret void
}

!nvvm.annotations = !{!0}

!0 = !{ptr @k, !"kernel", i32 1}
