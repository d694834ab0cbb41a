; Nothing reads what the copy writes, so no race needs its wait. The result must keep it all the same.
; plant: cp.async.bulk.global.shared::cta.bulk_group => cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32
; stays: commit.group
; stays: wait.group
@stage = internal addrspace(3) global <4 x i32> undef, align 16

define ptx_kernel void @k(ptr addrspace(1) %data) {
  store <4 x i32> zeroinitializer, ptr addrspace(3) @stage
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(ptr addrspace(1) %data, ptr addrspace(3) @stage, i32 16, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group.read(i32 0)
  ret void
}
