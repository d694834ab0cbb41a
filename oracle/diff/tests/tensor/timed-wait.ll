; A wait that gives up after a while, and then one that sleeps longer as the clock goes on, as `cuda::barrier`'s does.
target triple = "nvptx64-nvidia-cuda"

@turn = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @k(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @turn, i32 1)
  %start = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  br label %try
try:
  %is_early = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(ptr addrspace(3) @turn, i32 0)
  %now = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  %spent = sub i64 %now, %start
  %is_late = icmp ugt i64 %spent, 10000000000
  %stops = or i1 %is_early, %is_late
  br i1 %stops, label %arrive, label %try
arrive:
  %state = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) @turn)  ; without this: deadlock: the thread waits for the mbarrier
  br label %wait
wait:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(ptr addrspace(3) @turn, i32 0)
  br i1 %over, label %end, label %pause
pause:
  %time = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  %is_long = icmp ugt i32 %time, 1000
  br i1 %is_long, label %sleep, label %wait
sleep:
  call void @llvm.nvvm.nanosleep(i32 100)
  br label %wait
end:
  ret void
}
