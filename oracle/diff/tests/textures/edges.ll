; A gather at 2.49805 takes texels 2 and 3, as in the CUDA programming guide. A mirrored fetch on the edge between two
; texels may give either.
; right: 1067450368 => 0f3F9FFFFF
; wrong: 1067450368 => 0f3FE00000
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %row, i64 %mirrored, ptr %out) {
  %four = call {i32, i32, i32, i32} @llvm.nvvm.tld4.unified.r.2d.v4s32.f32(i64 %row, float 0x4003FC01A0000000, float 0.5)
  store {i32, i32, i32, i32} %four, ptr %out
  %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64 %mirrored, float 1.25)
  %red = extractvalue {float, float, float, float} %texel, 0
  %last = getelementptr i32, ptr %out, i32 4
  store float %red, ptr %last
  ret void
}
