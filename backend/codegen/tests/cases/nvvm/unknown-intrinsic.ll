define void @f() {
  call void @llvm.nvvm.teleport() ; error: `llvm.nvvm.teleport` is not an NVVM intrinsic
  ret void
}
