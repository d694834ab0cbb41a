; Loads and stores of each size, inside and beyond a surface, and formatted stores.
; wrong: suld.b.2d.b32.clamp => suld.b.2d.b32.zero
; wrong: sust.b.2d.b32.zero => sust.b.2d.b32.clamp
; wrong: sust.b.2d.b32.zero => sust.b.2d.b32.trap
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %plane, i64 %layers, i64 %colours, i64 %counts, ptr %words) {
  %r0 = call i32 @llvm.nvvm.suld.2d.i32.trap(i64 %plane, i32 4, i32 1)
  %words.0 = getelementptr i32, ptr %words, i32 0
  store i32 %r0, ptr %words.0
  %r1 = call i32 @llvm.nvvm.suld.2d.i32.clamp(i64 %plane, i32 40, i32 -1)
  %words.1 = getelementptr i32, ptr %words, i32 1
  store i32 %r1, ptr %words.1
  %r2 = call {i32, i32} @llvm.nvvm.suld.2d.v2i32.zero(i64 %plane, i32 16, i32 0)
  %r2.0 = extractvalue {i32, i32} %r2, 0
  %words.2 = getelementptr i32, ptr %words, i32 2
  store i32 %r2.0, ptr %words.2
  %r2.1 = extractvalue {i32, i32} %r2, 1
  %words.3 = getelementptr i32, ptr %words, i32 3
  store i32 %r2.1, ptr %words.3
  %r3 = call {i16, i16} @llvm.nvvm.suld.2d.v2i8.trap(i64 %plane, i32 8, i32 0)
  %r3.0 = extractvalue {i16, i16} %r3, 0
  %r3.0.wide = zext i16 %r3.0 to i32
  %words.4 = getelementptr i32, ptr %words, i32 4
  store i32 %r3.0.wide, ptr %words.4
  %r3.1 = extractvalue {i16, i16} %r3, 1
  %r3.1.wide = zext i16 %r3.1 to i32
  %words.5 = getelementptr i32, ptr %words, i32 5
  store i32 %r3.1.wide, ptr %words.5
  call void @llvm.nvvm.sust.b.2d.v2i32.clamp(i64 %plane, i32 64, i32 5, i32 70, i32 80)
  call void @llvm.nvvm.sust.b.2d.i32.zero(i64 %plane, i32 -4, i32 0, i32 99)
  call void @llvm.nvvm.sust.b.2d.i8.trap(i64 %plane, i32 5, i32 0, i16 257)
  call void @llvm.nvvm.sust.b.1d.array.i16.trap(i64 %layers, i32 1, i32 2, i16 9)
  call void @llvm.nvvm.sust.p.1d.v4i32.trap(i64 %colours, i32 1, i32 1056964608, i32 1073741824, i32 -1082130432, i32 1045220557)
  call void @llvm.nvvm.sust.p.1d.v2i32.trap(i64 %counts, i32 0, i32 -300, i32 5)
  call void @llvm.nvvm.sust.p.1d.i32.trap(i64 %counts, i32 1, i32 300)
  %r11 = call i32 @llvm.nvvm.suq.height(i64 %plane)
  %words.6 = getelementptr i32, ptr %words, i32 6
  store i32 %r11, ptr %words.6
  ret void
}

declare i32 @llvm.nvvm.suld.2d.i32.trap(i64, i32, i32)
declare i32 @llvm.nvvm.suld.2d.i32.clamp(i64, i32, i32)
declare {i32, i32} @llvm.nvvm.suld.2d.v2i32.zero(i64, i32, i32)
declare {i16, i16} @llvm.nvvm.suld.2d.v2i8.trap(i64, i32, i32)
declare void @llvm.nvvm.sust.b.2d.v2i32.clamp(i64, i32, i32, i32, i32)
declare void @llvm.nvvm.sust.b.2d.i32.zero(i64, i32, i32, i32)
declare void @llvm.nvvm.sust.b.2d.i8.trap(i64, i32, i32, i16)
declare void @llvm.nvvm.sust.b.1d.array.i16.trap(i64, i32, i32, i16)
declare void @llvm.nvvm.sust.p.1d.v4i32.trap(i64, i32, i32, i32, i32, i32)
declare void @llvm.nvvm.sust.p.1d.v2i32.trap(i64, i32, i32, i32)
declare void @llvm.nvvm.sust.p.1d.i32.trap(i64, i32, i32)
declare i32 @llvm.nvvm.suq.height(i64)
