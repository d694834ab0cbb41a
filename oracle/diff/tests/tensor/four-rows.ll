; Gathers four rows of a tensor, one of them past its end, and scatters them to others. Half of each chunk is also stored.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [16 x i32] undef, align 128
@landed = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier, i32 %parity) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.tl.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 %parity, i32 1000)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %map, ptr addrspace(1) %out) {
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 64)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.gather4.2d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %map, i32 4, i32 2, i32 0, i32 9, i32 1, i64 0, i1 false)
  call void @wait(ptr addrspace(3) @landed, i32 0)
  call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.scatter4.2d(ptr addrspace(3) @tile, ptr %map, i32 0, i32 0, i32 -1, i32 1, i32 2, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global.bytemask(ptr addrspace(1) %out, ptr addrspace(3) @tile, i32 64, i64 0, i1 false, i16 u0xf00f)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group.read(i32 0)  ; with `i32 1` for `i32 0`: race
  store i32 0, ptr addrspace(3) @tile
  ret void
}
