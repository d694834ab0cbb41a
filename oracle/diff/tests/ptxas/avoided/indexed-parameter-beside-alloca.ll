; The function needs the address of its parameter, and has a stack slot whose size varies. Its own address is taken too.
@table = addrspace(1) global ptr @pick

define i32 @pick(ptr byval([4 x i32]) %words, i32 %index) noinline {
  %block = alloca i32, i32 %index
  %place = getelementptr i32, ptr %words, i32 %index
  %word = load i32, ptr %place
  %first = load i32, ptr %words
  store volatile i32 %word, ptr %block
  %again = load volatile i32, ptr %block
  %sum = add i32 %again, %first
  ret i32 %sum
}

define ptx_kernel void @k(ptr %words, i32 %index) {
  %sum = call i32 @pick(ptr byval([4 x i32]) %words, i32 %index)
  store i32 %sum, ptr %words
  ret void
}
