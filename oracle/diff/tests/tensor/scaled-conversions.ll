; Needs LLVM 24.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %narrow, ptr %wide) {
  ; 1.875 and 0.0
  %toward_zero = call i16 @llvm.nvvm.ff.to.e4m3x2.rz(float 1.984375, float -0.0, i1 true)
  ; 3.0 and -0.75
  %quarter = call i16 @llvm.nvvm.ff.to.e4m3x2.rn.scale.n1.ue8m0(float 12.0, float -3.0, i16 129, i1 false)
  ; 1.125 and the largest number
  %unsigned = call i16 @llvm.nvvm.ff.to.ue5m3x2.rp.satfinite(float 1.015625, float 1.0e6)
  %zero = call half @llvm.nvvm.f2f16.rz(float 0xB810000000000000, i1 true)
  store i16 %toward_zero, ptr %narrow
  %second = getelementptr i16, ptr %narrow, i32 1
  store i16 %quarter, ptr %second
  %third = getelementptr i16, ptr %narrow, i32 2
  store i16 %unsigned, ptr %third
  %fourth = getelementptr i16, ptr %narrow, i32 3
  store half %zero, ptr %fourth

  ; 6.0 times 2, and -1.0 times 0.5
  %scaled = call <2 x bfloat> @llvm.nvvm.e2m1x2.to.bf16x2.rn.scale.n2.ue8m0(i16 u0x7a, i16 u0x807e)
  ; The largest number and the least
  %ends = call <2 x bfloat> @llvm.nvvm.ue5m3x2.to.bf16x2.rn(i16 u0xfe01)
  store <2 x bfloat> %scaled, ptr %wide
  %next = getelementptr i32, ptr %wide, i32 1
  store <2 x bfloat> %ends, ptr %next
  ret void
}
