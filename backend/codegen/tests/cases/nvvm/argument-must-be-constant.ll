define void @f(i32 %groups) {
  call void @llvm.nvvm.cp.async.wait.group(i32 %groups) ; error: argument 0 of `llvm.nvvm.cp.async.wait.group` must be a constant
  ret void
}
