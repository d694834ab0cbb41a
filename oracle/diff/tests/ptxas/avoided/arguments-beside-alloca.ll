; The last arguments go on the stack, in a frame whose size is no multiple of 16.
@table = addrspace(1) global ptr @last

define i64 @last(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i) noinline {
  %two = add i64 %g, %h
  %three = add i64 %two, %i
  ret i64 %three
}

define ptx_kernel void @k(ptr %out, i64 %n) {
  %callee = load ptr, ptr addrspace(1) @table
  %sum = call i64 %callee(i64 %n, i64 %n, i64 %n, i64 %n, i64 %n, i64 %n, i64 1, i64 20, i64 300)
  %mark = call ptr @llvm.stacksave.p0()
  %block = alloca i64, i64 %n
  store volatile i64 %sum, ptr %block
  %again = load volatile i64, ptr %block
  call void @llvm.stackrestore.p0(ptr %mark)
  store i64 %again, ptr %out
  ret void
}
