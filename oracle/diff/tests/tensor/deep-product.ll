; A product of depth 96, as CUTLASS issues it. Each line has 64 ones at the end of one buffer, and goes on with 32 twos in
; another. Its three scale factors start late in one cell and end in the next: 2, 4 and 8 for A, and 1, 2 and 4 for B.
; So each sum is 32 * (2 * 1 + 4 * 2 + 8 * 4 * 4).
target triple = "nvptx64-nvidia-cuda"

@tiles = internal addrspace(3) global [2 x [128 x [128 x i8]]] undef, align 1024
@start = internal addrspace(3) global ptr addrspace(6) undef, align 4
@done = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ones = getelementptr [128 x i8], ptr addrspace(3) @tiles, i32 %thread
  %twos = getelementptr i8, ptr addrspace(3) %ones, i32 16384
  store <32 x i32> splat (i32 u0x22222222), ptr addrspace(3) %ones
  store <32 x i32> splat (i32 u0x44444444), ptr addrspace(3) %twos
  call void @llvm.nvvm.fence.proxy.async()
  %is_first_warp = icmp ult i32 %thread, 32
  %is_first = icmp eq i32 %thread, 0
  br i1 %is_first_warp, label %allocate, label %scale
allocate:
  call void @llvm.nvvm.tcgen05.alloc.shared.cg1(ptr addrspace(3) @start, i32 32)
  br i1 %is_first, label %make, label %scale
make:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @done, i32 1)
  br label %scale
scale:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %cells = load ptr addrspace(6), ptr addrspace(3) @start
  %first_lane = and i32 %thread, 96
  %own = getelementptr [65536 x i8], ptr addrspace(6) %cells, i32 %first_lane
  %own_scales = getelementptr i8, ptr addrspace(6) %own, i32 16
  %factors = add <8 x i32> <i32 u0x807f0000, i32 u0x807f0000, i32 u0x807f0000, i32 u0x807f0000, i32 u0x8281, i32 u0x8281, i32 u0x8281, i32 u0x8281>, zeroinitializer
  %other = xor i32 %first_lane, u0x8281
  %stored = insertelement <8 x i32> %factors, i32 u0x8281, i32 4  ; with `%other` for `u0x8281`: the quarters of tensor memory differ in a scale factor
  call void @llvm.nvvm.tcgen05.st.32x32b.x8(ptr addrspace(6) %own_scales, <8 x i32> %stored, i1 false)
  call void @llvm.nvvm.tcgen05.wait.st()
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  br i1 %is_first, label %issue, label %wait
issue:
  %address = ptrtoint ptr addrspace(3) @tiles to i64
  %first = lshr i64 %address, 4
  %second = add i64 %first, 1024
  %leading = shl i64 %second, 16
  %late = add i64 %first, 6
  %both = or i64 %leading, %late
  %matrix = or i64 %both, u0x4010404000000000
  %of_a = getelementptr i8, ptr addrspace(6) %cells, i32 u0xc0000010
  %of_b = getelementptr i8, ptr addrspace(6) %cells, i32 u0x80000010
  call void @llvm.nvvm.tcgen05.mma.shared.mxf4.block_scale.block32(ptr addrspace(6) %cells, i64 %matrix, i64 %matrix, i32 u0xe88204a0, i1 false, ptr addrspace(6) %of_a, ptr addrspace(6) %of_b, i32 1, i32 0)  ; with `u0x688204a0` for `u0xe88204a0`: the scale factors of a line are not aligned
  call void @llvm.nvvm.tcgen05.commit.shared.cg1(ptr addrspace(3) @done)
  br label %wait
wait:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(ptr addrspace(3) @done, i32 0)
  br i1 %over, label %read, label %wait
read:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %sum = call i32 @llvm.nvvm.tcgen05.ld.32x32b.x1(ptr addrspace(6) %own, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  store i32 %sum, ptr addrspace(1) %out
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  br i1 %is_first_warp, label %free, label %end
free:
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %cells, i32 32)
  br label %end
end:
  ret void
}
