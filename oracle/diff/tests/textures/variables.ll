; A texture and a surface that are variables of the module.
; wrong: [photo, => [other,
target triple = "nvptx64-nvidia-cuda"

@photo = addrspace(1) global i64 0
@other = addrspace(1) global i64 0
@canvas = addrspace(1) global i64 0

define ptx_kernel void @k(ptr %words) {
  %photo = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @photo)
  %other = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @other)
  %canvas = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @canvas)
  %r0 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.s32(i64 %photo, i32 1)
  %r0.0 = extractvalue {i32, i32, i32, i32} %r0, 0
  %words.0 = getelementptr i32, ptr %words, i32 0
  store i32 %r0.0, ptr %words.0
  %r1 = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.s32(i64 %other, i32 1)
  %r1.0 = extractvalue {i32, i32, i32, i32} %r1, 0
  %words.1 = getelementptr i32, ptr %words, i32 1
  store i32 %r1.0, ptr %words.1
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %canvas, i32 4, i32 3)
  ret void
}

declare {i32, i32, i32, i32} @llvm.nvvm.tex.unified.1d.v4s32.s32(i64, i32)
declare void @llvm.nvvm.sust.b.1d.i32.trap(i64, i32, i32)
declare i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1))

!nvvm.annotations = !{!0, !1, !2}
!0 = !{ptr addrspace(1) @photo, !"texture", i32 1}
!1 = !{ptr addrspace(1) @other, !"texture", i32 1}
!2 = !{ptr addrspace(1) @canvas, !"surface", i32 1}
