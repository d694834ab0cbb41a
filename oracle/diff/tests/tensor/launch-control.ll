; Each block does its own work, and then that of each block whose launch it can cancel.
target triple = "nvptx64-nvidia-cuda"

@response = internal addrspace(3) global i128 undef, align 16
@answered = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier, i32 %parity) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.tl.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 %parity, i32 1000)
  br i1 %over, label %end, label %again
end:
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
entry:
  %own_x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %own_y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @answered, i32 1)
  br label %work
work:
  %x = phi i32 [%own_x, %entry], [%next_x, %more]
  %y = phi i32 [%own_y, %entry], [%next_y, %more]
  %parity = phi i32 [0, %entry], [%next_parity, %more]
  %slot = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %y, i32 %x
  %old = load i32, ptr addrspace(1) %slot
  %new = add i32 %old, 10
  store i32 %new, ptr addrspace(1) %slot
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @answered, i32 16)
  call void @llvm.nvvm.clusterlaunchcontrol.try_cancel.async.shared(ptr addrspace(3) @response, ptr addrspace(3) @answered)
  call void @wait(ptr addrspace(3) @answered, i32 %parity)  ; without this: race
  %response = load i128, ptr addrspace(3) @response
  %is_cancelled = call i1 @llvm.nvvm.clusterlaunchcontrol.query_cancel.is_canceled(i128 %response)
  br i1 %is_cancelled, label %more, label %end
more:
  %next_x = call i32 @llvm.nvvm.clusterlaunchcontrol.query_cancel.get_first_ctaid.x(i128 %response)
  %next_y = call i32 @llvm.nvvm.clusterlaunchcontrol.query_cancel.get_first_ctaid.y(i128 %response)
  %next_parity = xor i32 %parity, 1
  call void @llvm.nvvm.fence.proxy.async()
  br label %work
end:
  ret void
}
