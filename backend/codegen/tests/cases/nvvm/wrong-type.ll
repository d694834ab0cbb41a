define i32 @f(i32 %a) {
  %r = call i32 @llvm.nvvm.mulhi.i(i32 %a) ; error: has the type `i32 (i32, i32)`
  ret i32 %r
}
