; Needs LLVM 24.
; The first block copies a message again and again, until the second has stored it.
target triple = "nvptx64-nvidia-cuda"

@copy = internal addrspace(3) global [8 x i32] undef, align 16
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

define ptx_kernel void @k(ptr addrspace(1) %message, ptr addrspace(1) %out) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_first = icmp eq i32 %block, 0
  br i1 %is_first, label %start, label %send
send:
  %word = getelementptr i32, ptr addrspace(1) %message, i32 5
  store atomic i32 70, ptr addrspace(1) %word syncscope("device") monotonic, align 4  ; with `syncscope("block")` for `syncscope("device")`: race
  ret void
start:
  store i32 10, ptr addrspace(1) %message
  call void @llvm.nvvm.fence.proxy.async.global()  ; without this: fence.proxy.async
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  br label %poll
poll:
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta.relaxed(ptr addrspace(3) @copy, ptr addrspace(3) @landed, ptr addrspace(1) %message, i32 32, i32 0, i32 0, i64 0, i1 false, i1 false, i32 2, i32 0)  ; with `i32 1, i32 0)` for `i32 2, i32 0)`: race
  call void @wait(i32 32)
  %seen = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @copy, i32 5)
  %is_there = icmp eq i32 %seen, 70
  br i1 %is_there, label %again, label %poll
again:
  %own = addrspacecast ptr addrspace(3) @copy to ptr addrspace(7)
  %rest = getelementptr i32, ptr addrspace(1) %message, i32 8
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster.relaxed.i16(ptr addrspace(7) %own, ptr addrspace(3) @landed, ptr addrspace(1) %rest, i32 16, i16 0, i64 0, i1 false, i1 false, i32 0, i32 0)
  call void @wait(i32 16)  ; without this: race
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) %out, ptr addrspace(3) @copy, i32 32, i1 false)
  ret void
}
