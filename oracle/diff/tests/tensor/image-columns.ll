; Loads what one tap of a 3 by 3 filter sees of two padded images, and adds it to a third from its second pixel on.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [16 x i64] undef, align 128
@landed = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %images, ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %sums) {
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.cp.async.bulk.tensor.prefetch.im2col.4d(ptr %images, i32 0, i32 0, i32 -1, i32 0, i16 2, i16 1, i64 0, i1 false)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 128)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.4d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %images, i32 0, i32 0, i32 -1, i32 0, i16 2, i16 1, i64 0, i1 false)
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %end, label %again  ; with `true` for `%over`: race
end:
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.im2col.3d(ptr addrspace(3) @tile, ptr %sums, i32 0, i32 1, i32 0, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}
