; Loads boxes with the rarer swizzles over nines, and shows shared memory. Then stores the narrow box one row further down.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [48 x i64] undef, align 1024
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

define internal void @show(ptr %map, i32 %bytes, ptr addrspace(1) %out) {
entry:
  br label %fill
fill:
  %index = phi i32 [0, %entry], [%next, %fill]
  %word = getelementptr i64, ptr addrspace(3) @tile, i32 %index
  store i64 9, ptr addrspace(3) %word
  %next = add i32 %index, 1
  %is_full = icmp eq i32 %next, 48
  br i1 %is_full, label %copy, label %fill
copy:
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.2d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %map, i32 0, i32 0, i64 0, i1 false)
  call void @wait(i32 %bytes)
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) align 8 %out, ptr addrspace(3) align 8 @tile, i32 384, i1 false)
  ret void
}

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %of_96, ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %flipped, ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %narrow, ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @show(ptr %of_96, i32 288, ptr addrspace(1) %a)
  call void @show(ptr %flipped, i32 384, ptr addrspace(1) %b)
  call void @show(ptr %narrow, i32 96, ptr addrspace(1) %c)  ; with `i32 384` for `i32 96`: 288 bytes
  call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.2d(ptr addrspace(3) @tile, ptr %narrow, i32 4, i32 1, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}
