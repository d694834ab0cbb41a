target triple = "nvptx64-nvidia-cuda"

@g = global { <4 x i1>, <2 x i32> } { <4 x i1> <i1 true, i1 true, i1 false, i1 true>, <2 x i32> zeroinitializer }

define ptx_kernel void @k(ptr %0) {
  %2 = load i32, ptr @g, align 8
  store i32 %2, ptr %0, align 8
  ret void
}
