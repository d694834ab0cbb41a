; A copy lands at once here, so one test of its mbarrier would do. The result must keep the loop.
; plant: +16] => ]
; stays: mbarrier.try.wait
; stays: br i1
@stage = internal addrspace(3) global [4 x i32] undef, align 16
@landed = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @k(ptr addrspace(1) %data) {
entry:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.fence.proxy.async()
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 16)
  %source = getelementptr i8, ptr addrspace(1) %data, i64 16
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @stage, ptr addrspace(3) @landed, ptr addrspace(1) %source, i32 16, i64 0, i1 false)
  br label %wait
wait:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %done, label %wait
done:
  %word = load i32, ptr addrspace(3) @stage
  store i32 %word, ptr addrspace(1) %data
  ret void
}
