; Needs LLVM 24. A copy and an arrival with the arguments that it added, none of which asks for anything new.
target triple = "nvptx64-nvidia-cuda"

@stage = internal addrspace(3) global [4 x i32] undef, align 16
@landed = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %unused) {
  call void @llvm.nvvm.mbarrier.init.p3(ptr addrspace(3) @landed, i32 1, i32 0)
  %barrier = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @landed, i32 0)
  call void @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cluster.space.cluster(ptr addrspace(7) %barrier, i32 16, i32 %unused, i1 false)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @stage, ptr addrspace(3) @landed, ptr addrspace(1) %in, i32 16, i32 %unused, i32 %unused, i64 7, i1 true, i1 false, i32 0)
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cluster.space.cta(ptr addrspace(3) @landed, i32 0)
  br i1 %over, label %end, label %again
end:
  %words = load <4 x i32>, ptr addrspace(3) @stage
  store <4 x i32> %words, ptr addrspace(1) %out
  ret void
}
