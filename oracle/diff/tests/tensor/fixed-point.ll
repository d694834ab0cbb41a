; Needs LLVM 24.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %narrow, ptr %wide) {
  ; 96 and -16 units
  %r0 = call i16 @llvm.nvvm.ff.to.s2f6x2.rn.satfinite.scale.n2.ue8m0(float 1.5, float -0.25, i16 u0x7f7f)
  store i16 %r0, ptr %narrow
  ; 2.5 units and 3.5 go to the even ones. The first is divided by 4, and the second by 0.5.
  %r1 = call i16 @llvm.nvvm.ff.to.s2f6x2.rn.satfinite.scale.n2.ue8m0(float 0.15625, float 0.02734375, i16 u0x817e)
  %p1 = getelementptr i16, ptr %narrow, i32 1
  store i16 %r1, ptr %p1
  ; A NaN and a large number
  %r2 = call i16 @llvm.nvvm.ff.to.s2f6x2.rn.satfinite.scale.n2.ue8m0(float 0xFFF8000000000000, float 2.0, i16 u0x7f7f)
  %p2 = getelementptr i16, ptr %narrow, i32 2
  store i16 %r2, ptr %p2
  ; The first of a pair is the low one: -1.0 is clamped, and 3.0 is divided by 8.
  %r3 = call i16 @llvm.nvvm.bf16x2.to.s2f6x2.rn.relu.satfinite.scale.n2.ue8m0(<2 x bfloat> <bfloat -1.0, bfloat 3.0>, i16 u0x827f)
  %p3 = getelementptr i16, ptr %narrow, i32 3
  store i16 %r3, ptr %p3
  ; -127 units, and one unit times 2
  %r4 = call <2 x bfloat> @llvm.nvvm.s2f6x2.to.bf16x2.rn.scale.n2.ue8m0(i16 u0x0181, i16 u0x807f)
  store <2 x bfloat> %r4, ptr %wide
  ; -2.0 times 2^127 overflows, and one unit times 2^-127 is the least subnormal number.
  %r5 = call <2 x bfloat> @llvm.nvvm.s2f6x2.to.bf16x2.rn.scale.n2.ue8m0(i16 u0x0180, i16 u0x00fe)
  %p5 = getelementptr <2 x bfloat>, ptr %wide, i32 1
  store <2 x bfloat> %r5, ptr %p5
  %r6 = call <2 x bfloat> @llvm.nvvm.s2f6x2.to.bf16x2.rn.satfinite.scale.n2.ue8m0(i16 u0x0180, i16 u0x00fe)
  %p6 = getelementptr <2 x bfloat>, ptr %wide, i32 2
  store <2 x bfloat> %r6, ptr %p6
  %r7 = call <2 x bfloat> @llvm.nvvm.s2f6x2.to.bf16x2.rn.relu.scale.n2.ue8m0(i16 u0x40c0, i16 u0x7f7f)
  %p7 = getelementptr <2 x bfloat>, ptr %wide, i32 3
  store <2 x bfloat> %r7, ptr %p7
  ret void
}
