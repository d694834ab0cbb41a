target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %table, i32 %start) {
  %middle = getelementptr inbounds i32, ptr %table, i64 128
  %i = trunc i32 %start to i8
  %wide = sext i8 %i to i64
  %first = getelementptr inbounds i32, ptr %middle, i64 %wide
  store i32 1, ptr %first, align 4
  %next = add i8 %i, 1
  %next.wide = sext i8 %next to i64
  %second = getelementptr inbounds i32, ptr %middle, i64 %next.wide
  store i32 2, ptr %second, align 4
  ret void
}
