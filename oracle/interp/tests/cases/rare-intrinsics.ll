; Values from LangRef's and the PTX ISA's own examples and tables.

define ptx_kernel void @vectors() {
  %steps = call <3 x i8> @llvm.stepvector.v3i8()  ; = {0, 1, 2}
  %left = call <4 x i8> @llvm.vector.splice.left.v4i8(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, <4 x i8> <i8 5, i8 6, i8 7, i8 8>, i32 1)  ; = {2, 3, 4, 5}
  %right = call <4 x i8> @llvm.vector.splice.right.v4i8(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, <4 x i8> <i8 5, i8 6, i8 7, i8 8>, i32 1)  ; = {4, 5, 6, 7}
  %back = call <4 x i8> @llvm.vector.splice.v4i8(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, <4 x i8> <i8 5, i8 6, i8 7, i8 8>, i32 -3)  ; = {2, 3, 4, 5}
  %woven = call <6 x i8> @llvm.vector.interleave3.v6i8(<2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <2 x i8> <i8 5, i8 6>)  ; = {1, 3, 5, 2, 4, 6}
  %apart = call {<2 x i8>, <2 x i8>, <2 x i8>} @llvm.vector.deinterleave3.v6i8(<6 x i8> %woven)  ; = {1, 2, 3, 4, 5, 6}
  %active = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i8(i8 253, i8 255)  ; = {true, true, false, false}
  %zeros = call i8 @llvm.experimental.cttz.elts.i8.v3i8(<3 x i8> <i8 0, i8 0, i8 4>, i1 true)  ; = 2
  %none = call i8 @llvm.experimental.cttz.elts.i8.v3i8(<3 x i8> zeroinitializer, i1 false)  ; = 3
  %kept = call <4 x i8> @llvm.experimental.vector.compress.v4i8(<4 x i8> %left, <4 x i1> <i1 0, i1 1, i1 0, i1 1>, <4 x i8> splat (i8 9))  ; = {3, 5, 9, 9}
  ret void
}

define ptx_kernel void @fixed_point_quotients() {
  %whole = call i4 @llvm.sdiv.fix.i4(i4 3, i4 -2, i32 1)  ; = -3
  %down = call i4 @llvm.sdiv.fix.i4(i4 -3, i4 4, i32 1)  ; = -2
  %high = call i4 @llvm.sdiv.fix.sat.i4(i4 -8, i4 -1, i32 0)  ; = 7
  %low = call i4 @llvm.sdiv.fix.sat.i4(i4 -4, i4 1, i32 2)  ; = -8
  %wide = call i64 @llvm.udiv.fix.i64(i64 1, i64 -1, i32 64)  ; = 1
  %full = call i4 @llvm.udiv.fix.sat.i4(i4 8, i4 2, i32 2)  ; = -1
  %over = call i4 @llvm.udiv.fix.i4(i4 8, i4 2, i32 2)  ; ends: does not fit
  ret void
}

define ptx_kernel void @environment() {
  %mode = call i32 @llvm.get.rounding()  ; = 1
  %up = call half @llvm.fptrunc.round.f16.f32(float 2049.0, metadata !"round.upward")  ; = 2050.0
  %sum = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.5, metadata !"round.dynamic", metadata !"fpexcept.strict")  ; = 3.5
  %cut = call float @llvm.experimental.constrained.trunc.f32(float %sum, metadata !"fpexcept.strict")  ; = 3.0
  %int = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %sum, metadata !"fpexcept.strict")  ; = 3
  %less = call i1 @llvm.experimental.constrained.fcmps.f32(float %cut, float %sum, metadata !"olt", metadata !"fpexcept.strict")  ; = true
  %other = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.5, metadata !"round.upward", metadata !"fpexcept.strict")  ; ends: this form of
  ret void
}

define ptx_kernel void @patterns(ptr %p) {
  call void @llvm.experimental.memset.pattern.p0.i16.i64(ptr null, i16 7, i64 0, i1 false)
  call void @llvm.experimental.memset.pattern.p0.i16.i64(ptr %p, i16 7, i64 3, i1 false)
  %filled = load <4 x i16>, ptr %p  ; = {7, 7, 7, 0}
  call void @llvm.experimental.memset.pattern.p0.i16.i64(ptr %p, i16 7, i64 129, i1 false)  ; ends: out of bounds
  ret void
}

define ptx_kernel void @discarded(ptr %p) {
  call void @llvm.nvvm.discard.L2(ptr %p, i64 128)
  %last = getelementptr i8, ptr %p, i32 127
  %both = load <2 x i8>, ptr %last, align 1
  %kept = extractelement <2 x i8> %both, i32 1  ; = 0
  %lost = extractelement <2 x i8> %both, i32 0
  switch i8 %lost, label %end [i8 0, label %end]  ; ends: branch on undef
end:
  ret void
}

define ptx_kernel void @narrow_floats() {
  ; 6.0 is 0b0111, and -0.5 is 0b1001.
  %four = call i16 @llvm.nvvm.ff.to.e2m1x2.rn.satfinite(float 100.0, float -0.625)  ; = 121
  %from_four = call <2 x half> @llvm.nvvm.e2m1x2.to.f16x2.rn(i16 %four)  ; = {-0.5, 6.0}
  %positive = call <2 x half> @llvm.nvvm.e2m1x2.to.f16x2.rn.relu(i16 %four)  ; = {0.0, 6.0}
  %precise = call i16 @llvm.nvvm.ff.to.e2m3x2.rn.satfinite(float 100.0, float 1.0625)
  %from_precise = call <2 x half> @llvm.nvvm.e2m3x2.to.f16x2.rn(i16 %precise)  ; = {1.0, 7.5}
  %ranging = call i16 @llvm.nvvm.ff.to.e3m2x2.rn.satfinite(float -100.0, float 0.0625)
  %from_ranging = call <2 x half> @llvm.nvvm.e3m2x2.to.f16x2.rn(i16 %ranging)  ; = {0.0625, -28.0}
  %scales = call i16 @llvm.nvvm.ff.to.ue8m0x2.rp(float 0.5, float 5.0)  ; = 32386
  %from_scales = call <2 x bfloat> @llvm.nvvm.ue8m0x2.to.bf16x2(i16 %scales)  ; = {8.0, 0.5}
  %finite = call i16 @llvm.nvvm.bf16x2.to.ue8m0x2.rz.satfinite(<2 x bfloat> <bfloat 0xR7F80, bfloat 0.0>)  ; = 254
  ret void
}

; Each number is a quarter of the way from 1 to the next, so it takes random bits of three quarters to round it up.
define ptx_kernel void @stochastic_rounding(ptr %p) {
  %brain = call <2 x bfloat> @llvm.nvvm.ff2bf16x2.rs(float -1.001953125, float 1.001953125, i32 u0xc000bfff)
  %brain_bits = bitcast <2 x bfloat> %brain to <2 x i16>  ; = {16256, -16511}
  %half = call <2 x half> @llvm.nvvm.ff2f16x2.rs(float 1.000244140625, float 1.000244140625, i32 u0x17ff1800)
  %half_bits = bitcast <2 x half> %half to <2 x i16>  ; = {15361, 15360}
  %bytes = call <4 x i8> @llvm.nvvm.f32x4.to.e4m3x4.rs.satfinite(<4 x float> <float 1.03125, float 2.0, float 2.0, float 4.0>, i32 0)
  store <4 x i8> %bytes, ptr %p  ; allows 0x38404048 0x39404048 forbids 0x3a404048 0x38404049
  ret void
}

define ptx_kernel void @fill_of_a_tensor_copy(ptr %p) {
  %plain = call half @llvm.nvvm.fma.rn.oob.f16(half 2.0, half 3.0, half 1.0)  ; = 7.0
  %either = call half @llvm.nvvm.fma.rn.oob.f16(half 2.0, half 0xH7FF7, half 1.0)
  store half %either, ptr %p  ; allows 0x0 0x7fff
  ret void
}

; Each result is 1 and 16 products of 2^-24. A sum in any order, rounded in any way, is allowed, and a lost term is not.
define ptx_kernel void @order_of_a_product(ptr %p, ptr %q) {  ; block = 32
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %tiny = freeze <2 x half> splat (half 0xH0C00)
  %d = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.f32.f32(<2 x half> %tiny, <2 x half> %tiny, <2 x half> %tiny, <2 x half> %tiny, <2 x half> %tiny, <2 x half> %tiny, float 1.0, float 0.0, float 0.0, float 0.0)
  %inexact = extractvalue {float, float, float, float} %d, 0
  %exact = extractvalue {float, float, float, float} %d, 1
  %is_first = icmp eq i32 %lane, 0
  br i1 %is_first, label %store, label %end
store:
  store float %inexact, ptr %p  ; allows 0x3f800000 0x3f800008 0x3f800010 forbids 0x3f800040
  store float %exact, ptr %q  ; allows 0x35800000 forbids 0x35800001
  br label %end
end:
  ret void
}

define ptx_kernel void @misaligned_row() {  ; block = 32
  %row = getelementptr i8, ptr addrspace(3) @rows, i32 8
  %matrix = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3) %row)  ; ends: not aligned to its size
  ret void
}

define ptx_kernel void @metadata_with_no_meaning() {  ; block = 32
  %d = call {float, float, float, float} @llvm.nvvm.mma.sp.m16n8k8.row.col.tf32(i32 0, i32 0, i32 0, i32 0, float 0.0, float 0.0, float 0.0, float 0.0, i32 u0x44444448, i32 0)  ; ends: has no meaning
  ret void
}

@rows = addrspace(3) global [32 x i8] undef, align 16
