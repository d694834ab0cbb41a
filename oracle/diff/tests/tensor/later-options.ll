; Needs LLVM 24.
; Each intrinsic has the last argument that LLVM 24 added, with the 0 that keeps its old meaning.
target triple = "nvptx64-nvidia-cuda"

@plain = internal addrspace(3) global [4 x float] undef, align 128
@tile = internal addrspace(3) global [4 x float] undef, align 128
@landed = internal addrspace(3) global i64 undef, align 8
@columns = internal addrspace(3) global ptr addrspace(6) undef, align 4

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %tensor, ptr addrspace(1) %in, ptr addrspace(1) %out) {
  call void @llvm.nvvm.tcgen05.alloc.cg1.p3(ptr addrspace(3) @columns, i32 32, i1 false)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %cells = load ptr addrspace(6), ptr addrspace(3) @columns
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %cells, i32 32, i1 false)  ; without this: tensor memory
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_first = icmp eq i32 %thread, 0
  br i1 %is_first, label %copy, label %end
copy:
  call void @llvm.nvvm.mbarrier.init.p3(ptr addrspace(3) @landed, i32 1, i32 0)
  %own = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @plain, i32 0)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %own, ptr addrspace(3) @landed, ptr addrspace(1) %in, i32 16, i16 0, i64 0, i1 false, i1 false, i32 0)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.1d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %tensor, i32 0, i64 0, i1 false, i32 0)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 32)
  br label %wait
wait:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %show, label %wait
show:
  %high = load float, ptr addrspace(3) @plain
  %low = load float, ptr addrspace(3) @tile
  %pair = call <2 x half> @llvm.nvvm.ff2f16x2.rn(float %high, float %low, i1 false)
  store <2 x half> %pair, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
