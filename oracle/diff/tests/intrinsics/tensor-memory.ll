; A frame for one `tcgen05` operation. Each block fills a tile of shared memory and 64 columns of tensor memory, and in
; the end stores those columns. `%cells` is where they start, `%own` is the warp's quarter, and `%tile` is the address
; of the tile as a descriptor has it.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [16384 x i8] undef, align 1024
@start = internal addrspace(3) global ptr addrspace(6) undef, align 4
@landed = internal addrspace(3) global i64 undef, align 8
@done = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 0)
  br i1 %over, label %end, label %again
end:
  ret void
}

define internal void @meet() convergent {
  call void @llvm.nvvm.tcgen05.fence.before.thread.sync()
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  call void @llvm.nvvm.tcgen05.fence.after.thread.sync()
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %bytes, ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %before = mul i32 %rank, 128
  %number = add i32 %before, %thread
  %is_first_warp = icmp ult i32 %thread, 32
  br i1 %is_first_warp, label %allocate, label %fill
allocate:
  call void @llvm.nvvm.tcgen05.alloc.shared.GROUP(ptr addrspace(3) @start, i32 64)
  %election = call {i32, i1} @llvm.nvvm.elect.sync(i32 -1)
  %is_elected = extractvalue {i32, i1} %election, 1
  br i1 %is_elected, label %copy, label %fill
copy:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @done, i32 1)
  call void @llvm.nvvm.fence.proxy.async()
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 16384)
  %source = getelementptr [16384 x i8], ptr addrspace(1) %bytes, i32 %rank
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr addrspace(1) %source, i32 16384, i64 0, i1 false)
  br label %fill
fill:
  call void @meet()
  call void @wait(ptr addrspace(3) @landed)
  %cells = load ptr addrspace(6), ptr addrspace(3) @start
  %first_lane = and i32 %thread, 96
  %own = getelementptr [65536 x i8], ptr addrspace(6) %cells, i32 %first_lane
  %slot = getelementptr [64 x i32], ptr addrspace(1) %in, i32 %number
  %result = getelementptr [80 x i32], ptr addrspace(1) %out, i32 %number
  %old = load <64 x i32>, ptr addrspace(1) %slot, align 16
  call void @llvm.nvvm.tcgen05.st.32x32b.x64(ptr addrspace(6) %own, <64 x i32> %old, i1 false)
  call void @llvm.nvvm.tcgen05.wait.st()
  call void @meet()
  ; BY EACH WARP
  %is_leader = icmp eq i32 %number, 0
  br i1 %is_leader, label %issue, label %finish
issue:
  %address = ptrtoint ptr addrspace(3) @tile to i64
  %low = and i64 %address, 262143
  %tile = lshr i64 %low, 4
  ; BY ONE THREAD
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.cluster.nctarank()
  %is_alone = icmp eq i32 %blocks, 1
  %all = select i1 %is_alone, i16 1, i16 3
  call void @llvm.nvvm.tcgen05.commit.mc.shared.GROUP(ptr addrspace(3) @done, i16 %all)
  br label %finish
finish:
  call void @wait(ptr addrspace(3) @done)
  call void @llvm.nvvm.tcgen05.fence.after.thread.sync()
  %new = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %own, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %rest = getelementptr i32, ptr addrspace(1) %result, i32 16
  store <64 x i32> %new, ptr addrspace(1) %rest, align 16
  call void @meet()
  br i1 %is_first_warp, label %free, label %end
free:
  call void @llvm.nvvm.tcgen05.relinq.alloc.permit.GROUP()
  call void @llvm.nvvm.tcgen05.dealloc.GROUP(ptr addrspace(6) %cells, i32 64)
  br label %end
end:
  ret void
}
