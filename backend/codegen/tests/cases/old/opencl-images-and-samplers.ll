; flags: -mcpu=sm_20
; check: .target sm_20, texmode_independent
; check: .samplerref smooth = { addr_mode_0 = clamp_to_edge,
; check: filter_mode = linear, force_unnormalized_coords = 1 };
; check: .param .texref k_param_0, .param .surfref k_param_1, .param .u64 .ptr .global .align 1 k_param_2
; check: [k_param_0, smooth, {
; check: sust.b.1d.b32.trap [k_param_1, {
target triple = "nvptx64-nvidia-nvcl"

@smooth = internal addrspace(1) global i64 18

define void @k(i64 %from, i64 %to, ptr addrspace(1) %index) {
  %x = load i32, ptr addrspace(1) %index
  %sampler = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @smooth)
  %texel = call {i32, i32, i32, i32} @llvm.nvvm.tex.1d.v4u32.s32(i64 %from, i64 %sampler, i32 %x)
  %red = extractvalue {i32, i32, i32, i32} %texel, 0
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %to, i32 %x, i32 %red)
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @k, !"kernel", i32 1, !"rdoimage", i32 0, !"wroimage", i32 1}
!1 = !{ptr addrspace(1) @smooth, !"sampler", i32 1}
