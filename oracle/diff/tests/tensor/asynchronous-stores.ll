; Needs LLVM 24.
; The second block sends two words to the first, which folds them into a tensor, and then releases a sum to the second.
target triple = "nvptx64-nvidia-cuda"

@words = internal addrspace(3) global [4 x i32] undef, align 128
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

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %tensor, ptr addrspace(1) %out, ptr addrspace(1) %flag) {
  call void @llvm.nvvm.mbarrier.init.p3(ptr addrspace(3) @landed, i32 1, i32 0)
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %is_first = icmp eq i32 %rank, 0
  br i1 %is_first, label %fold, label %send
send:
  %low = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @words, i32 0)
  %high = getelementptr i32, ptr addrspace(7) %low, i32 2
  %told = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @landed, i32 0)
  call void @llvm.nvvm.st.async.i64(ptr addrspace(7) %low, i64 u0x900000001, ptr addrspace(7) %told)
  call void @llvm.nvvm.st.async.i64(ptr addrspace(7) %high, i64 u0x300000008, ptr addrspace(7) %told)  ; with `%low` for `%high`: race
  br label %poll
poll:
  %seen = load atomic i16, ptr addrspace(1) %flag acquire, align 2
  %is_set = icmp eq i16 %seen, 1
  br i1 %is_set, label %read, label %poll
read:
  %sum = load i32, ptr addrspace(1) %out
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  call void @llvm.nvvm.st.async.mmio.sys.i32(ptr addrspace(1) %next, i32 %sum)
  ret void
fold:
  call void @wait(i32 16)
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.tile.1d(ptr addrspace(3) @words, ptr %tensor, i32 0, i64 0, i32 2, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  %four = load <4 x i32>, ptr addrspace(3) @words
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %four)
  store i32 %total, ptr addrspace(1) %out
  call void @llvm.nvvm.st.async.gpu.i16(ptr addrspace(1) %flag, i16 1, i1 false)
  ret void
}
