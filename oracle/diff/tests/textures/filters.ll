; A linear filter, at texels, between them, beyond the edges, and at a weight that is no whole 256th.
; With 1.76562 for the coordinate 1.75:
; wrong: 1071644672; => 1071775744;
; wrong: tld4.r => tld4.g
; With 1.5985 for the coordinate 1.6:
; right: 1070386381; => 1070373798;
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %plane, i64 %volume, ptr %floats) {
  %r0 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float 1.5, float 0.5)
  %r0.0 = extractvalue {float, float, float, float} %r0, 0
  %floats.0 = getelementptr float, ptr %floats, i32 0
  store float %r0.0, ptr %floats.0
  %r1 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float 2.0, float 0.5)
  %r1.0 = extractvalue {float, float, float, float} %r1, 0
  %floats.1 = getelementptr float, ptr %floats, i32 1
  store float %r1.0, ptr %floats.1
  %r2 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float 2.0, float 1.0)
  %r2.0 = extractvalue {float, float, float, float} %r2, 0
  %floats.2 = getelementptr float, ptr %floats, i32 2
  store float %r2.0, ptr %floats.2
  %r3 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float -3.0, float 0.5)
  %r3.0 = extractvalue {float, float, float, float} %r3, 0
  %floats.3 = getelementptr float, ptr %floats, i32 3
  store float %r3.0, ptr %floats.3
  %r4 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float 1.75, float 1.5)
  %r4.0 = extractvalue {float, float, float, float} %r4, 0
  %floats.4 = getelementptr float, ptr %floats, i32 4
  store float %r4.0, ptr %floats.4
  %r5 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float 9.0, float 9.0)
  %r5.0 = extractvalue {float, float, float, float} %r5, 0
  %floats.5 = getelementptr float, ptr %floats, i32 5
  store float %r5.0, ptr %floats.5
  %r6 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %plane, float 0x3FF99999A0000000, float 0.5)
  %r6.0 = extractvalue {float, float, float, float} %r6, 0
  %floats.6 = getelementptr float, ptr %floats, i32 6
  store float %r6.0, ptr %floats.6
  %r7 = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.s32(i64 %plane, i32 2, i32 1)
  %r7.0 = extractvalue {float, float, float, float} %r7, 0
  %floats.7 = getelementptr float, ptr %floats, i32 7
  store float %r7.0, ptr %floats.7
  %r8 = call {float, float, float, float} @llvm.nvvm.tld4.unified.r.2d.v4f32.f32(i64 %plane, float 2.0, float 1.0)
  %r8.0 = extractvalue {float, float, float, float} %r8, 0
  %floats.8 = getelementptr float, ptr %floats, i32 8
  store float %r8.0, ptr %floats.8
  %r8.1 = extractvalue {float, float, float, float} %r8, 1
  %floats.9 = getelementptr float, ptr %floats, i32 9
  store float %r8.1, ptr %floats.9
  %r8.2 = extractvalue {float, float, float, float} %r8, 2
  %floats.10 = getelementptr float, ptr %floats, i32 10
  store float %r8.2, ptr %floats.10
  %r8.3 = extractvalue {float, float, float, float} %r8, 3
  %floats.11 = getelementptr float, ptr %floats, i32 11
  store float %r8.3, ptr %floats.11
  %r9 = call {float, float, float, float} @llvm.nvvm.tex.unified.3d.v4f32.f32(i64 %volume, float 1.0, float 0.5, float 1.25)
  %r9.0 = extractvalue {float, float, float, float} %r9, 0
  %floats.12 = getelementptr float, ptr %floats, i32 12
  store float %r9.0, ptr %floats.12
  %r9.1 = extractvalue {float, float, float, float} %r9, 1
  %floats.13 = getelementptr float, ptr %floats, i32 13
  store float %r9.1, ptr %floats.13
  ret void
}

declare {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64, float, float)
declare {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.s32(i64, i32, i32)
declare {float, float, float, float} @llvm.nvvm.tld4.unified.r.2d.v4f32.f32(i64, float, float)
declare {float, float, float, float} @llvm.nvvm.tex.unified.3d.v4f32.f32(i64, float, float, float)
