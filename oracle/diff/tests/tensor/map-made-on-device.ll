; Makes a map of 6 rows of 8 words, with a swizzle of 32 bytes. A box of 8 rows from row -1 on is loaded, and stored as
; it lies. Then it is added to the tensor from row 2 on.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [64 x i32] undef, align 256
@landed = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier, i32 %parity) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.tl.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 %parity, i32 1000)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %bytes, ptr addrspace(1) %tensor, ptr addrspace(1) %out) {
  %address = ptrtoint ptr addrspace(1) %tensor to i64
  call void @llvm.nvvm.tensormap.replace.global.address.p1(ptr addrspace(1) %bytes, i64 %address)
  call void @llvm.nvvm.tensormap.replace.rank.p1(ptr addrspace(1) %bytes, i32 1)  ; without this: number of axes
  call void @llvm.nvvm.tensormap.replace.global.dim.p1(ptr addrspace(1) %bytes, i32 0, i32 8)
  call void @llvm.nvvm.tensormap.replace.global.dim.p1(ptr addrspace(1) %bytes, i32 1, i32 6)
  call void @llvm.nvvm.tensormap.replace.global.stride.p1(ptr addrspace(1) %bytes, i32 0, i64 32)
  call void @llvm.nvvm.tensormap.replace.box.dim.p1(ptr addrspace(1) %bytes, i32 0, i32 8)  ; with `i32 16` for `i32 8`: wider than its swizzle
  call void @llvm.nvvm.tensormap.replace.box.dim.p1(ptr addrspace(1) %bytes, i32 1, i32 8)
  call void @llvm.nvvm.tensormap.replace.element.stride.p1(ptr addrspace(1) %bytes, i32 0, i32 1)
  call void @llvm.nvvm.tensormap.replace.element.stride.p1(ptr addrspace(1) %bytes, i32 1, i32 1)
  call void @llvm.nvvm.tensormap.replace.elemtype.p1(ptr addrspace(1) %bytes, i32 2)
  call void @llvm.nvvm.tensormap.replace.interleave.layout.p1(ptr addrspace(1) %bytes, i32 0)
  call void @llvm.nvvm.tensormap.replace.swizzle.mode.p1(ptr addrspace(1) %bytes, i32 1)
  call void @llvm.nvvm.tensormap.replace.fill.mode.p1(ptr addrspace(1) %bytes, i32 0)
  %map = addrspacecast ptr addrspace(1) %bytes to ptr
  call void @llvm.nvvm.fence.proxy.tensormap_generic.release.gpu()  ; without this: generic.release
  call void @llvm.nvvm.fence.proxy.tensormap_generic.acquire.gpu(ptr %map, i32 128)  ; without this: generic.acquire
  call void @llvm.nvvm.cp.async.bulk.tensor.prefetch.tile.2d(ptr %map, i32 0, i32 -1, i64 0, i1 false)
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 256)  ; with `i32 192` for `i32 256`: 64 bytes
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.2d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %map, i32 0, i32 -1, i64 0, i1 false)
  call void @wait(ptr addrspace(3) @landed, i32 0)  ; without this: race
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(ptr addrspace(1) %out, ptr addrspace(3) @tile, i32 256, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.2d(ptr addrspace(3) @tile, ptr %map, i32 0, i32 2, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()  ; without this: race
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)  ; with `group.read` for `group`: race
  %last = getelementptr i32, ptr addrspace(1) %tensor, i32 47
  %sum = load i32, ptr addrspace(1) %last
  store i32 %sum, ptr addrspace(1) %tensor
  ret void
}
