; Two warps take turns at one word through the three phases of an mbarrier. The second drops out in the second phase.
target triple = "nvptx64-nvidia-cuda"

@word = internal addrspace(3) global i32 undef, align 4
@turn = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier, i32 %parity) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.tl.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 %parity, i32 1000)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %generic = addrspacecast ptr addrspace(3) @turn to ptr
  %is_first = icmp eq i32 %thread, 0
  br i1 %is_first, label %make, label %start
make:
  call void @llvm.nvvm.mbarrier.init(ptr %generic, i32 3)  ; without this: no mbarrier is initialised
  br label %start
start:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)  ; without this: mbarrier.init
  switch i32 %thread, label %end [i32 0, label %first
                                  i32 32, label %second]
first:
  %early = call i64 @llvm.nvvm.mbarrier.arrive.noComplete.shared(ptr addrspace(3) @turn, i32 1)  ; with `i32 4` for `i32 1`: more arrivals
  call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) @word, ptr addrspace(1) %in)
  call void @llvm.nvvm.cp.async.mbarrier.arrive.noinc.shared(ptr addrspace(3) @turn)  ; without this: deadlock
  call void @wait(ptr addrspace(3) @turn, i32 0)
  call void @llvm.nvvm.mbarrier.expect.tx.scope.cta.space.cta(ptr addrspace(3) @turn, i32 8)  ; with `i32 16` for `i32 8`: 8 bytes
  %state = call i64 @llvm.nvvm.mbarrier.arrive.relaxed.scope.cta.space.cta(ptr addrspace(3) @turn, i32 2)
  br label %test
test:
  %over = call i1 @llvm.nvvm.mbarrier.test.wait.scope.cta.space.cta(ptr addrspace(3) @turn, i64 %state)  ; with `wait.relaxed` for `wait`: race
  br i1 %over, label %read, label %test
read:
  %doubled = load i32, ptr addrspace(3) @word
  store i32 %doubled, ptr addrspace(1) %out
  %last = call i64 @llvm.nvvm.mbarrier.arrive.noComplete(ptr %generic, i32 1)
  %pending = call i32 @llvm.nvvm.mbarrier.pending.count(i64 %last)
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %pending, ptr addrspace(1) %next
  call void @llvm.nvvm.mbarrier.inval.shared(ptr addrspace(3) @turn)
  br label %end
second:
  %arrived = call i64 @llvm.nvvm.mbarrier.arrive(ptr %generic)
  call void @wait(ptr addrspace(3) @turn, i32 0)
  %copied = load i32, ptr addrspace(3) @word
  %twice = shl i32 %copied, 1
  store i32 %twice, ptr addrspace(3) @word
  call void @llvm.nvvm.mbarrier.complete.tx.scope.cta.space.cta(ptr addrspace(3) @turn, i32 8)
  %dropped = call i64 @llvm.nvvm.mbarrier.arrive.drop.scope.cta.space.cta(ptr addrspace(3) @turn, i32 1)  ; with `drop.relaxed` for `drop`: race
  br label %end
end:
  ret void
}
