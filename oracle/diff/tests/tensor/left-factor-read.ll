; Needs LLVM 24.
; A product of `e4m3` in which each element of A is 3 and each of B is 2. A is overwritten as soon as it has been read.
target triple = "nvptx64-nvidia-cuda"

@a = internal addrspace(3) global [256 x i8] undef, align 128
@b = internal addrspace(3) global [256 x i8] undef, align 128
@start = internal addrspace(3) global ptr addrspace(6) undef, align 4
@read = internal addrspace(3) global i64 undef, align 8
@done = internal addrspace(3) global i64 undef, align 8

define internal void @wait(ptr addrspace(3) %barrier) {
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cluster.space.cta(ptr addrspace(3) %barrier, i32 0)
  br i1 %over, label %end, label %again
end:
  ret void
}

; No swizzle, the second chunk of a row 128 bytes on, and the same 8 rows again and again.
define internal i64 @fill(ptr addrspace(3) %tile, i32 %lane, i64 %bytes) {
  %part = getelementptr i64, ptr addrspace(3) %tile, i32 %lane
  store i64 %bytes, ptr addrspace(3) %part
  %address = ptrtoint ptr addrspace(3) %tile to i64
  %low = lshr i64 %address, 4
  %matrix = or i64 %low, u0x400000080000
  ret i64 %matrix
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @llvm.nvvm.tcgen05.alloc.cg1.p3(ptr addrspace(3) @start, i32 96, i1 true)  ; with `i1 false` for `i1 true`: 96 columns
  %cells = load ptr addrspace(6), ptr addrspace(3) @start
  %left = call i64 @fill(ptr addrspace(3) @a, i32 %lane, i64 u0x4444444444444444)
  %right = call i64 @fill(ptr addrspace(3) @b, i32 %lane, i64 u0x4040404040404040)
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %is_first = icmp eq i32 %lane, 0
  br i1 %is_first, label %issue, label %finish
issue:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @read, i32 1)
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @done, i32 1)
  call void @llvm.nvvm.tcgen05.mma.shared(ptr addrspace(6) %cells, i64 %left, i64 %right, i32 u0x8020010, i1 false, i32 2, i32 1, i32 0)  ; with `%left` for `%right`: race
  call void @llvm.nvvm.tcgen05.commit.smem.a.read.mc.cg1.p3.i32(ptr addrspace(3) @read, i32 1)
  call void @wait(ptr addrspace(3) @read)  ; without this: race
  store i64 0, ptr addrspace(3) @a  ; with `@b` for `@a`: race
  call void @llvm.nvvm.tcgen05.commit.cg1.p3(ptr addrspace(3) @done)  ; with `commit.smem.a.read` for `commit`: race
  br label %finish
finish:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  call void @wait(ptr addrspace(3) @done)
  %sum = call i32 @llvm.nvvm.tcgen05.ld.32x32b.x1(ptr addrspace(6) %cells, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %slot
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %cells, i32 96, i1 true)  ; with `i32 64, i1 false` for `i32 96, i1 true`: `.exclusive`
  ret void
}
