; Layers, the faces of cubes, and the levels of mipmaps. Each texel holds its own number.
; With 2 for the coordinate -2:
; wrong: -1073741824; => 1073741824;
; wrong: txq.height => txq.width
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %rows, i64 %planes, i64 %cube, i64 %cubes, i64 %levels, ptr %floats, ptr %words) {
  %r0 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.array.v4s32.f32(i64 %rows, i32 2, float 0.5)
  %r0.0 = extractvalue {i32, i32, i32, i32} %r0, 0
  %words.0 = getelementptr i32, ptr %words, i32 0
  store i32 %r0.0, ptr %words.0
  %r1 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.2d.array.v4s32.s32(i64 %planes, i32 1, i32 2, i32 0)
  %r1.0 = extractvalue {i32, i32, i32, i32} %r1, 0
  %words.1 = getelementptr i32, ptr %words, i32 1
  store i32 %r1.0, ptr %words.1
  %r2 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64 %cube, float 2.0, float 1.0, float -1.0)
  %r2.0 = extractvalue {i32, i32, i32, i32} %r2, 0
  %words.2 = getelementptr i32, ptr %words, i32 2
  store i32 %r2.0, ptr %words.2
  %r3 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64 %cube, float -2.0, float -1.0, float -1.0)
  %r3.0 = extractvalue {i32, i32, i32, i32} %r3, 0
  %words.3 = getelementptr i32, ptr %words, i32 3
  store i32 %r3.0, ptr %words.3
  %r4 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64 %cube, float 1.0, float 2.0, float -1.0)
  %r4.0 = extractvalue {i32, i32, i32, i32} %r4, 0
  %words.4 = getelementptr i32, ptr %words, i32 4
  store i32 %r4.0, ptr %words.4
  %r5 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64 %cube, float -1.0, float -2.0, float -1.0)
  %r5.0 = extractvalue {i32, i32, i32, i32} %r5, 0
  %words.5 = getelementptr i32, ptr %words, i32 5
  store i32 %r5.0, ptr %words.5
  %r6 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64 %cube, float 1.0, float 1.0, float 2.0)
  %r6.0 = extractvalue {i32, i32, i32, i32} %r6, 0
  %words.6 = getelementptr i32, ptr %words, i32 6
  store i32 %r6.0, ptr %words.6
  %r7 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64 %cube, float 1.0, float -1.0, float -2.0)
  %r7.0 = extractvalue {i32, i32, i32, i32} %r7, 0
  %words.7 = getelementptr i32, ptr %words, i32 7
  store i32 %r7.0, ptr %words.7
  %r8 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.array.v4s32.f32(i64 %cubes, i32 1, float 0.5, float -2.0, float 0.5)
  %r8.0 = extractvalue {i32, i32, i32, i32} %r8, 0
  %words.8 = getelementptr i32, ptr %words, i32 8
  store i32 %r8.0, ptr %words.8
  %r9 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.level.v4f32.f32(i64 %levels, float 0x3FE3333340000000, float 1.0)
  %r9.0 = extractvalue {float, float, float, float} %r9, 0
  %floats.0 = getelementptr float, ptr %floats, i32 0
  store float %r9.0, ptr %floats.0
  %r10 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.level.v4f32.f32(i64 %levels, float 0x3FE3333340000000, float 0.25)
  %r10.0 = extractvalue {float, float, float, float} %r10, 0
  %floats.1 = getelementptr float, ptr %floats, i32 1
  store float %r10.0, ptr %floats.1
  %r11 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.level.v4f32.f32(i64 %levels, float 0x3FE3333340000000, float 7.0)
  %r11.0 = extractvalue {float, float, float, float} %r11, 0
  %floats.2 = getelementptr float, ptr %floats, i32 2
  store float %r11.0, ptr %floats.2
  %r12 = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.grad.v4f32.f32(i64 %levels, float 0x3FE3333340000000, float 0.5, float 0.125)
  %r12.0 = extractvalue {float, float, float, float} %r12, 0
  %floats.3 = getelementptr float, ptr %floats, i32 3
  store float %r12.0, ptr %floats.3
  %r13 = call i32 @llvm.nvvm.txq.width(i64 %planes)
  %words.9 = getelementptr i32, ptr %words, i32 9
  store i32 %r13, ptr %words.9
  %r14 = call i32 @llvm.nvvm.txq.height(i64 %planes)
  %words.10 = getelementptr i32, ptr %words, i32 10
  store i32 %r14, ptr %words.10
  %r15 = call i32 @llvm.nvvm.txq.array.size(i64 %planes)
  %words.11 = getelementptr i32, ptr %words, i32 11
  store i32 %r15, ptr %words.11
  %r16 = call i32 @llvm.nvvm.txq.array.size(i64 %cube)
  %words.12 = getelementptr i32, ptr %words, i32 12
  store i32 %r16, ptr %words.12
  %r17 = call i32 @llvm.nvvm.txq.num.mipmap.levels(i64 %levels)
  %words.13 = getelementptr i32, ptr %words, i32 13
  store i32 %r17, ptr %words.13
  %r18 = call i32 @llvm.nvvm.txq.channel.data.type(i64 %levels)
  %words.14 = getelementptr i32, ptr %words, i32 14
  store i32 %r18, ptr %words.14
  %r19 = call i32 @llvm.nvvm.txq.channel.order(i64 %rows)
  %words.15 = getelementptr i32, ptr %words, i32 15
  store i32 %r19, ptr %words.15
  %r20 = call i1 @llvm.nvvm.istypep.texture(i64 %cube)
  %r20.wide = zext i1 %r20 to i32
  %words.16 = getelementptr i32, ptr %words, i32 16
  store i32 %r20.wide, ptr %words.16
  %r21 = call i1 @llvm.nvvm.istypep.surface(i64 %cube)
  %r21.wide = zext i1 %r21 to i32
  %words.17 = getelementptr i32, ptr %words, i32 17
  store i32 %r21.wide, ptr %words.17
  ret void
}

declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.array.v4s32.f32(i64, i32, float)
declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.2d.array.v4s32.s32(i64, i32, i32, i32)
declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.v4s32.f32(i64, float, float, float)
declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.cube.array.v4s32.f32(i64, i32, float, float, float)
declare {float, float, float, float} @llvm.nvvm.tex.unified.1d.level.v4f32.f32(i64, float, float)
declare {float, float, float, float} @llvm.nvvm.tex.unified.1d.grad.v4f32.f32(i64, float, float, float)
declare i32 @llvm.nvvm.txq.width(i64)
declare i32 @llvm.nvvm.txq.height(i64)
declare i32 @llvm.nvvm.txq.array.size(i64)
declare i32 @llvm.nvvm.txq.num.mipmap.levels(i64)
declare i32 @llvm.nvvm.txq.channel.data.type(i64)
declare i32 @llvm.nvvm.txq.channel.order(i64)
declare i1 @llvm.nvvm.istypep.texture(i64)
declare i1 @llvm.nvvm.istypep.surface(i64)
