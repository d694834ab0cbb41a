;; The sum may be fused or not, so the result has an interval. Wrong rounding stays inside it, and is neither choice.
; launch: arg = [{ type = "f32", buffer = [1.1, 1.3, -1.4, 0.7] }]
; agree: own
; miscompile if mul.rn.f32 => mul.rp.f32
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %io) {
  %all = load <4 x float>, ptr %io, align 4
  %a = extractelement <4 x float> %all, i32 0
  %b = extractelement <4 x float> %all, i32 1
  %c = extractelement <4 x float> %all, i32 2
  %d = extractelement <4 x float> %all, i32 3
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  %scaled = fmul float %sum, %d
  store float %scaled, ptr %io
  ret void
}
