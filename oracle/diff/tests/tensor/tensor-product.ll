; A product of 128 rows by 8 columns, in which each element of A and B is 3. Its first 32 rows are added to cells
; that hold the number of their lane.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [256 x i8] undef, align 128
@start = internal addrspace(3) global ptr addrspace(6) undef, align 4
@done = internal addrspace(3) global i64 undef, align 8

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
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @llvm.nvvm.tcgen05.alloc.shared.cg1(ptr addrspace(3) @start, i32 32)
  %cells = load ptr addrspace(6), ptr addrspace(3) @start
  %part = getelementptr i64, ptr addrspace(3) @tile, i32 %lane
  store i64 u0x0303030303030303, ptr addrspace(3) %part
  call void @llvm.nvvm.fence.proxy.async()  ; without this: fence.proxy.async
  call void @llvm.nvvm.tcgen05.st.32x32b.x1(ptr addrspace(6) %cells, i32 %lane, i1 false)
  call void @llvm.nvvm.tcgen05.wait.st()  ; without this: race
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %election = call {i32, i1} @llvm.nvvm.elect.sync(i32 -1)
  %is_elected = extractvalue {i32, i1} %election, 1
  br i1 %is_elected, label %issue, label %finish
issue:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @done, i32 1)
  %address = ptrtoint ptr addrspace(3) @tile to i64
  %low = lshr i64 %address, 4
  ; No swizzle, the second chunk of a row 128 bytes on, and the same 8 rows again and again.
  %matrix = or i64 %low, u0x400000080000
  call void @llvm.nvvm.tcgen05.mma.shared(ptr addrspace(6) %cells, i64 %matrix, i64 %matrix, i32 u0x8020020, i1 true, i32 3, i32 1, i32 0)
  call void @llvm.nvvm.tcgen05.commit.shared.cg1(ptr addrspace(3) @done)  ; without this: deadlock
  br label %finish
finish:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  call void @wait(ptr addrspace(3) @done, i32 0)  ; without this: race
  call void @llvm.nvvm.tcgen05.fence.after.thread.sync()
  %sum = call i32 @llvm.nvvm.tcgen05.ld.32x32b.x1(ptr addrspace(6) %cells, i1 false)  ; with `inttoptr (i32 u0x200000 to ptr addrspace(6))` for `%cells`: cannot reach
  call void @llvm.nvvm.tcgen05.wait.ld()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %slot
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %cells, i32 32)  ; without this: without freeing
  ret void
}
