; check: .version 7.6
define i32 @f(i32 %a, i32 %b) {
  %r = call i32 @llvm.nvvm.bmsk.clamp(i32 %a, i32 %b)
  ret i32 %r
}
