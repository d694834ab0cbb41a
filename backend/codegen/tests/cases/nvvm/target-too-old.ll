define void @f() {
  call void @llvm.nvvm.wgmma.fence.sync.aligned() ; error: needs sm_90a and PTX 8.0, and the target is sm_80
  ret void
}
