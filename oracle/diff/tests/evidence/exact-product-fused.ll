;; Two threads add the same two products in opposite orders. One product is exact, so fusing that changes nothing.
; launch: block = 2
; launch: arg = [{ type = "f32", buffer = [1.0, 0.7] }, { type = "f32", zeros = 2 }, { type = "f32", value = 1.3 }]
; agree: own
; miscompile if fma.rn.f32 => fma.rn.sat.f32
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out, float %scale) {
  %own = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %other = xor i32 %own, 1
  %own.at = getelementptr float, ptr %in, i32 %own
  %other.at = getelementptr float, ptr %in, i32 %other
  %a = load float, ptr %own.at
  %b = load float, ptr %other.at
  %first = fmul contract float %scale, %a
  %second = fmul contract float %scale, %b
  %sum = fadd contract float %first, %second
  %to = getelementptr float, ptr %out, i32 %own
  store float %sum, ptr %to
  ret void
}
