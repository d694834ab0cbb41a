; Each block of a pair stores into the other, once by itself and once by a bulk copy, and tells the other's mbarrier.
target triple = "nvptx64-nvidia-cuda"

@sent = internal addrspace(3) global <4 x i32> undef, align 16
@copied = internal addrspace(3) global <4 x i32> undef, align 16
@stored = internal addrspace(3) global i32 undef, align 4
@landed = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier, i32 %parity) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.tl.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 %parity, i32 1000)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) "nvvm.cluster_dim"="2" {
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %other = xor i32 %rank, 1
  call void @llvm.nvvm.st.bulk.shared.cta(ptr addrspace(3) @sent, i64 16, i64 0)  ; with `i64 12` for `i64 16`: no multiple of 8
  %mark = add i32 %rank, 10
  store i32 %mark, ptr addrspace(3) @sent
  call void @llvm.nvvm.fence.proxy.async.shared_cta()  ; without this: fence.proxy.async
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.fence.mbarrier_init.release.cluster()  ; without this: mbarrier.init
  call void @llvm.nvvm.barrier.cluster.arrive.relaxed()  ; without this: deadlock
  call void @llvm.nvvm.barrier.cluster.wait()
  %barrier = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @landed, i32 %other)
  %target = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @copied, i32 %other)
  %told = addrspacecast ptr addrspace(7) %barrier to ptr addrspace(3)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.cluster(ptr addrspace(7) %target, ptr addrspace(3) %told, ptr addrspace(3) @sent, i32 16)
  %near = addrspacecast ptr addrspace(3) @stored to ptr
  %far = call ptr @llvm.nvvm.mapa(ptr %near, i32 %other)
  %owner = call i32 @llvm.nvvm.getctarank(ptr %far)
  store i32 %owner, ptr %far
  call void @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cluster.space.cluster(ptr addrspace(7) %barrier, i32 16)  ; with `scope.cta` for `scope.cluster`: race
  call void @wait(ptr addrspace(3) @landed, i32 0)  ; without this: race
  %four = load <4 x i32>, ptr addrspace(3) @copied
  %one = load i32, ptr addrspace(3) @stored
  %all = insertelement <4 x i32> %four, i32 %one, i32 3
  %slot = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %rank
  store <4 x i32> %all, ptr addrspace(1) %slot
  call void @llvm.nvvm.barrier.cluster.arrive.aligned()
  call void @llvm.nvvm.barrier.cluster.wait.aligned()
  ret void
}
