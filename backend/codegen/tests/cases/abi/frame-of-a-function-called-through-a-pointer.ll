; A loop copies the parameter, since it is written. ptxas gets that wrong if it takes the frame to be uniform.
; flags: -mcpu=sm_120
; check: %lanemask_lt
@table = addrspace(1) global ptr @change

define i32 @change(ptr byval([48 x i32]) align 8 %words, i32 %index) noinline {
  %place = getelementptr i32, ptr %words, i32 %index
  store i32 7, ptr %place
  %double = shl i32 %index, 1
  %other = getelementptr i32, ptr %words, i32 %double
  %word = load i32, ptr %other
  ret i32 %word
}

define ptx_kernel void @k(ptr %words, i32 %index) {
  %callee = load ptr, ptr addrspace(1) @table
  %word = call i32 %callee(ptr byval([48 x i32]) align 8 %words, i32 %index)
  store i32 %word, ptr %words
  ret void
}
