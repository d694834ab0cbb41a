; check: .global .texref image;
; check: .attribute(.managed)
; check: tex.2d.v4.f32.s32
; check: [image, {
@image = internal addrspace(1) global i64 0
@shared_with_host = addrspace(1) global float 0.0

define ptx_kernel void @k(i32 %x, i32 %y) {
  %handle = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.s32(i64 %handle, i32 %x, i32 %y)
  %red = extractvalue {float, float, float, float} %texel, 0
  store float %red, ptr addrspace(1) @shared_with_host
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr addrspace(1) @image, !"texture", i32 1}
!1 = !{ptr addrspace(1) @shared_with_host, !"managed", i32 1}
