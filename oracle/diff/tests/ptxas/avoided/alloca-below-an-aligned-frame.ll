; The block asks for less alignment than the frame, and its size is no multiple of 16.
define ptx_kernel void @k(ptr %out, i32 %count, i32 %index) {
  %fixed = alloca [256 x i32], align 16
  store i64 1, ptr %fixed
  %in_fixed = getelementptr i32, ptr %fixed, i32 %index
  store i32 5, ptr %in_fixed
  %block = alloca i64, i32 %count, align 8
  %second = getelementptr i64, ptr %block, i32 1
  store i64 10, ptr %block
  store i64 20, ptr %second
  %in_block = getelementptr i64, ptr %block, i32 %index
  %picked = load i64, ptr %in_block
  %first = load i64, ptr %fixed
  %sum = add i64 %picked, %first
  store i64 %sum, ptr %out
  ret void
}
