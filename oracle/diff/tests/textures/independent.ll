; OpenCL's images, with one sampler from the launch and one from an initialiser: linear, clamped and not normalised.
; wrong: filter_mode = linear => filter_mode = nearest
target triple = "nvptx64-nvidia-nvcl"

@smooth = internal addrspace(1) global i64 18

define ptx_kernel void @k(i64 %photo, i64 %tiling, ptr %floats) {
  %smooth = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @smooth)
  %r0 = call {float, float, float, float} @llvm.nvvm.tex.1d.v4f32.f32(i64 %photo, i64 %smooth, float 1.25)
  %r0.0 = extractvalue {float, float, float, float} %r0, 0
  %floats.0 = getelementptr float, ptr %floats, i32 0
  store float %r0.0, ptr %floats.0
  %r1 = call {float, float, float, float} @llvm.nvvm.tex.1d.v4f32.f32(i64 %photo, i64 %tiling, float 1.25)
  %r1.0 = extractvalue {float, float, float, float} %r1, 0
  %floats.1 = getelementptr float, ptr %floats, i32 1
  store float %r1.0, ptr %floats.1
  ret void
}

declare {float, float, float, float} @llvm.nvvm.tex.1d.v4f32.f32(i64, i64, float)
declare i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1))

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @k, !"rdoimage", i32 0, !"sampler", i32 1}
!1 = !{ptr addrspace(1) @smooth, !"sampler", i32 1}
