; Needs LLVM 24.
; Moves the tile of a small table in and out of a large buffer, which no map describes.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 128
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

define internal void @drain() {
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %plane, ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %line, ptr addrspace(1) %large, ptr addrspace(1) %stored, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %askew = getelementptr i8, ptr addrspace(1) %large, i32 4
  %second = getelementptr i8, ptr addrspace(1) %large, i32 16
  %third = getelementptr i8, ptr addrspace(1) %large, i32 32
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.2d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %plane, i32 0, i32 0, i64 0, i1 false)
  call void @wait(i32 32)
  call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.override.addr.2d(ptr addrspace(3) @tile, ptr %plane, ptr addrspace(1) %large, i32 0, i32 0, i64 0, i1 false)  ; with `%third` for `%large`: 128 KiB
  call void @drain()
  ; Three columns of two rows that are 32 bytes apart.
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.tile.override.addr.dim.stride.2d(ptr addrspace(3) @tile, ptr %plane, ptr addrspace(1) %large, i16 3, i16 2, i32 2, i16 0, i32 0, i32 0, i64 0, i32 0, i1 false)  ; with `i16 0, i32 0, i32 1` for `i16 0, i32 0, i32 0`: not 0
  call void @drain()
  call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.override.addr.2d(ptr addrspace(3) @tile, ptr %plane, ptr addrspace(1) %second, i32 0, i32 2, i64 0, i1 false)  ; with `%askew` for `%second`: not aligned
  ; The stride of a tensor with one row may be huge.
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.tile.override.addr.dim.stride.2d(ptr addrspace(3) @tile, ptr %plane, ptr addrspace(1) %second, i16 1, i16 1, i32 1, i16 15, i32 0, i32 0, i64 0, i32 7, i1 false)  ; with `i16 1, i16 2` for `i16 1, i16 1`: 4-byte
  call void @drain()
  call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %stored, ptr addrspace(1) %large, i32 48, i1 false)

  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.override.addr.dim.stride.2d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %plane, ptr addrspace(1) %large, i16 2, i16 2, i32 2, i16 0, i32 0, i32 0, i64 0, i1 false, i32 0)  ; with `i16 16` for `i16 0`: more strides
  call void @wait(i32 32)
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) %a, ptr addrspace(3) @tile, i32 32, i1 false)
  %own = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.override.addr.dim.1d(ptr addrspace(7) %own, ptr addrspace(3) @landed, ptr %line, ptr addrspace(1) %second, i16 6, i32 0, i32 1, i64 0, i1 true, i1 false, i32 0, i32 0)  ; with `i16 262` for `i16 6`: 8 bits
  call void @wait(i32 32)
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) %b, ptr addrspace(3) @tile, i32 32, i1 false)
  ret void
}
