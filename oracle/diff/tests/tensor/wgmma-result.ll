; A B of ones, by an A of twos. The sum is used after its wait. No instruction can overwrite a value of the IR, so only a
; snippet that goes on after its `wgmma` can overwrite A, as the second does.
target triple = "nvptx64-nvidia-cuda"

@b = internal addrspace(3) global [128 x i32] undef, align 128

define ptx_kernel void @k(ptr %out) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspace(3) @b, i32 %id
  store i32 16843009, ptr addrspace(3) %own
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.barrier0()
  %address = ptrtoint ptr addrspace(3) @b to i64
  %start = lshr i64 %address, 4
  %descriptor = or i64 %start, 524288
  call void @llvm.nvvm.wgmma.fence.sync.aligned()
  %sums = call { i32, i32, i32, i32 } asm sideeffect "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {$0, $1, $2, $3}, {$4, $4, $4, $4}, $5, 0;", "=r,=r,=r,=r,r,l"(i32 33686018, i64 %descriptor)
  call void @llvm.nvvm.wgmma.commit_group.sync.aligned()
  %early = extractvalue { i32, i32, i32, i32 } %sums, 1
  %sum = call i32 asm sideeffect "", "=r,0"(i32 %early)
  call void @llvm.nvvm.wgmma.wait_group.sync.aligned(i64 0) ; without this: a result of `wgmma` is used before the wait
  store i32 %sum, ptr %out
  %again = call i32 asm sideeffect "{ .reg .b32 a, b, d<4>; mov.b32 a, $1; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {d0, d1, d2, d3}, {a, a, a, a}, $2, 0; wgmma.commit_group.sync.aligned; add.s32 b, a, 1; wgmma.wait_group.sync.aligned 0; add.s32 a, a, 1; mov.b32 $0, d0; }", "=r,r,l"(i32 16843009, i64 %descriptor)  ; with `s32 a, a` for `s32 b, a`: a register of a `wgmma` is overwritten before the wait
  %next = getelementptr i32, ptr %out, i32 1
  store i32 %again, ptr %next
  ret void
}
