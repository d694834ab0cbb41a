; Each address mode, and each way to read an element.
; With 1.55 for the coordinate 1.3:
; wrong: 1067869798; => 1069966950;
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %wrapped, i64 %mirrored, i64 %bordered, i64 %counted, ptr %floats, ptr %words) {
  %r0 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64 %wrapped, float 0x3FF4CCCCC0000000)
  %r0.0 = extractvalue {float, float, float, float} %r0, 0
  %floats.0 = getelementptr float, ptr %floats, i32 0
  store float %r0.0, ptr %floats.0
  %r1 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64 %wrapped, float 0xBFB99999A0000000)
  %r1.0 = extractvalue {float, float, float, float} %r1, 0
  %floats.1 = getelementptr float, ptr %floats, i32 1
  store float %r1.0, ptr %floats.1
  %r2 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.f32(i64 %mirrored, float 0x3FF19999A0000000)
  %r2.0 = extractvalue {i32, i32, i32, i32} %r2, 0
  %words.0 = getelementptr i32, ptr %words, i32 0
  store i32 %r2.0, ptr %words.0
  %r3 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.f32(i64 %mirrored, float 0xBFD3333340000000)
  %r3.0 = extractvalue {i32, i32, i32, i32} %r3, 0
  %words.1 = getelementptr i32, ptr %words, i32 1
  store i32 %r3.0, ptr %words.1
  %r4 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.f32(i64 %mirrored, float 0x4000CCCCC0000000)
  %r4.0 = extractvalue {i32, i32, i32, i32} %r4, 0
  %words.2 = getelementptr i32, ptr %words, i32 2
  store i32 %r4.0, ptr %words.2
  %r5 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64 %bordered, float 0.0)
  %r5.0 = extractvalue {float, float, float, float} %r5, 0
  %floats.2 = getelementptr float, ptr %floats, i32 2
  store float %r5.0, ptr %floats.2
  %r6 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64 %bordered, float 1.5)
  %r6.0 = extractvalue {float, float, float, float} %r6, 0
  %floats.3 = getelementptr float, ptr %floats, i32 3
  store float %r6.0, ptr %floats.3
  %r7 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.s32(i64 %bordered, i32 2)
  %r7.0 = extractvalue {float, float, float, float} %r7, 0
  %floats.4 = getelementptr float, ptr %floats, i32 4
  store float %r7.0, ptr %floats.4
  %r8 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4u32.f32(i64 %counted, float 2.5)
  %r8.0 = extractvalue {i32, i32, i32, i32} %r8, 0
  %words.3 = getelementptr i32, ptr %words, i32 3
  store i32 %r8.0, ptr %words.3
  %r8.3 = extractvalue {i32, i32, i32, i32} %r8, 3
  %words.4 = getelementptr i32, ptr %words, i32 4
  store i32 %r8.3, ptr %words.4
  %r9 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4u32.s32(i64 %counted, i32 -1)
  %r9.1 = extractvalue {i32, i32, i32, i32} %r9, 1
  %words.5 = getelementptr i32, ptr %words, i32 5
  store i32 %r9.1, ptr %words.5
  %r9.2 = extractvalue {i32, i32, i32, i32} %r9, 2
  %words.6 = getelementptr i32, ptr %words, i32 6
  store i32 %r9.2, ptr %words.6
  ret void
}

declare {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64, float)
declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.f32(i64, float)
declare {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.s32(i64, i32)
declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4u32.f32(i64, float)
declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4u32.s32(i64, i32)
