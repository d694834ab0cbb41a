; A frame for one tensor copy. The tile starts as the first bytes of `%large`, and is a result.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [2304 x i8] undef, align 128
@landed = internal addrspace(3) global i64 undef, align 8

define internal void @wait(i32 %bytes) {
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 %bytes)
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %map, ptr addrspace(1) %large, ptr addrspace(1) %out) {
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) align 16 @tile, ptr addrspace(1) align 16 %large, i32 2304, i1 false)
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  %far = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  %other = getelementptr i8, ptr addrspace(1) %large, i32 48
  ; BODY
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) align 16 %out, ptr addrspace(3) align 16 @tile, i32 2304, i1 false)
  ret void
}
