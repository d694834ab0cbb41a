; Needs LLVM 24.
; Both blocks get four words by a multicast that reports. Each also gets four from the other, and the middle of a short
; buffer. One arrival of the first block counts for both.
target triple = "nvptx64-nvidia-cuda"

@words = internal addrspace(3) global [12 x i32] undef, align 16
@landed = internal addrspace(3) global i64 undef, align 8
@other = internal addrspace(3) global i64 undef, align 8

define internal void @wait(i32 %bytes) {
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 %bytes)
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %short, ptr addrspace(1) %out) {
  call void @llvm.nvvm.mbarrier.init.p3(ptr addrspace(3) @landed, i32 2, i32 1)  ; with `i32 0)` for `i32 1)`: `.layout::v1`
  call void @llvm.nvvm.mbarrier.init.p3(ptr addrspace(3) @other, i32 512, i32 0)  ; with `i32 1)` for `i32 0)`: 512 arrivals
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %is_first = icmp eq i32 %rank, 0
  br i1 %is_first, label %multicast, label %each
multicast:
  %all = addrspacecast ptr addrspace(3) @words to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster.i32(ptr addrspace(7) %all, ptr addrspace(3) @landed, ptr addrspace(1) %in, i32 16, i32 3, i64 0, i1 true, i1 false, i32 5)  ; with `i32 65539` for `i32 3`: shared
  %barriers = addrspacecast ptr addrspace(3) @landed to ptr addrspace(7)
  call void @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cluster.space.cluster(ptr addrspace(7) %barriers, i32 16, i32 3, i1 true)  ; with `i1 false` for `i1 true`: deadlock
  br label %each
each:
  %peer = xor i32 %rank, 1
  %far = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @words, i32 4), i32 %peer)
  %told = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @landed, i32 %peer)
  %mark = zext i32 %rank to i128
  %four = or i128 %mark, u0x0000000d0000000c0000000b0000000a
  call void @llvm.nvvm.st.async.i128(ptr addrspace(7) %far, i128 %four, ptr addrspace(7) %told)  ; without this: deadlock
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @words, i32 8), ptr addrspace(3) @landed, ptr addrspace(1) %short, i32 16, i32 3, i32 4, i64 0, i1 false, i1 true, i32 0)  ; with `i32 3, i32 3` for `i32 3, i32 4`: out of bounds
  call void @wait(i32 32)
  %own = getelementptr [12 x i32], ptr addrspace(1) %out, i32 %rank
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) %own, ptr addrspace(3) @words, i32 32, i1 false)
  %middle = load <2 x i32>, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @words, i32 9), align 4
  %ninth = getelementptr i32, ptr addrspace(1) %own, i32 8
  store <2 x i32> %middle, ptr addrspace(1) %ninth
  %is_new = call i1 @llvm.nvvm.mbarrier.check_layout.p3(ptr addrspace(3) @landed, i32 1)
  %is_other_new = call i1 @llvm.nvvm.mbarrier.check_layout.p3(ptr addrspace(3) @other, i32 1)  ; with `@words` for `@other`: no mbarrier
  %first = insertelement <2 x i1> poison, i1 %is_new, i32 0
  %both = insertelement <2 x i1> %first, i1 %is_other_new, i32 1
  %layouts = zext <2 x i1> %both to <2 x i32>
  %last = getelementptr i32, ptr addrspace(1) %own, i32 10
  store <2 x i32> %layouts, ptr addrspace(1) %last
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  ret void
}
