; What PTX 9.4 leaves to the GPU, in the intrinsics of LLVM 24.

define ptx_kernel void @least_fixed_point(ptr %out) {
  %pair = call i16 @llvm.nvvm.ff.to.s2f6x2.rn.satfinite.scale.n2.ue8m0(float 1.0, float -9.0, i16 u0x7f7f)
  store i16 %pair, ptr %out  ; allows 0x4080 0x4081 forbids 0x4082 0x4180
  ret void
}

define ptx_kernel void @tie(ptr %out) {
  %both = call {i32, <4 x i8>} @llvm.nvvm.spcompress.i32.v4i8.v8i8(<8 x i8> <i8 9, i8 4, i8 4, i8 1, i8 7, i8 7, i8 2, i8 2>, i32 0, i32 2, i32 4)
  %indices = extractvalue {i32, <4 x i8>} %both, 0
  store i32 %indices, ptr %out  ; allows 0x44 0x48 forbids 0x84 0x144
  ret void
}

define ptx_kernel void @index_past_its_group(ptr %out) {
  %dense = call <4 x i8> @llvm.nvvm.spdecompress.v4i8.i32.v2i8(i32 u0x41, <2 x i8> <i8 1, i8 2>, i32 4, i32 4)
  store <4 x i8> %dense, ptr %out  ; allows 0x0102 0x0100
  ret void
}

@tile = internal addrspace(3) global <4 x i32> undef, align 16
@landed = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @ignored_bytes(ptr addrspace(1) %out) {  ; order shows
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr addrspace(1) %out, i32 16, i32 1, i32 0, i64 0, i1 false, i1 true, i32 0)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 16)
  br label %wait
wait:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %show, label %wait
show:
  %first = load i32, ptr addrspace(3) @tile
  store i32 %first, ptr addrspace(1) %out  ; allows 0x0 0x77 forbids 0x100
  ret void
}

define ptx_kernel void @depth_of_64() {
  call void @llvm.nvvm.tcgen05.mma.shared(ptr addrspace(6) null, i64 0, i64 0, i32 u0x28020010, i1 false, i32 2, i32 1, i32 0)  ; ends: only sm_107
  ret void
}
