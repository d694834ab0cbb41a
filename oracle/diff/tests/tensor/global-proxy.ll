; The second block copies what the first has stored, and then what it has stored itself.
target triple = "nvptx64-nvidia-cuda"

@stage = internal addrspace(3) global [4 x i32] undef, align 16
@landed = internal addrspace(3) global i64 undef, align 8

define internal i32 @fetch(ptr addrspace(1) %source, i32 %parity) {
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 16)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @stage, ptr addrspace(3) @landed, ptr addrspace(1) %source, i32 16, i64 0, i1 false)
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(ptr addrspace(3) @landed, i32 %parity)
  br i1 %over, label %end, label %again
end:
  %word = load i32, ptr addrspace(3) @stage
  ret i32 %word
}

define ptx_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_first = icmp eq i32 %block, 0
  br i1 %is_first, label %produce, label %wait
produce:
  store i32 7, ptr addrspace(1) %data
  call void @llvm.nvvm.fence.proxy.async.global()  ; with `shared_cta` for `global`: no `fence.proxy.async` before it and a store at byte 0 of argument 0
  store atomic i32 1, ptr addrspace(1) %flag release, align 4
  ret void
wait:
  %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %consume, label %wait
consume:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  %theirs = call i32 @fetch(ptr addrspace(1) %data, i32 0)
  %doubled = shl i32 %theirs, 1
  %next = getelementptr i32, ptr addrspace(1) %data, i32 4
  store i32 %doubled, ptr addrspace(1) %next
  call void @llvm.nvvm.fence.proxy.async()  ; without this: no `fence.proxy.async` before it and a store at byte 16 of argument 0
  %own = call i32 @fetch(ptr addrspace(1) %next, i32 1)
  %last = getelementptr i32, ptr addrspace(1) %data, i32 7
  store i32 %own, ptr addrspace(1) %last
  ret void
}
