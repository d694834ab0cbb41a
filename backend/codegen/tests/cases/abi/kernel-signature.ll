; check: .param .u8 k_param_0, .param .u32 k_param_1, .param .f32 k_param_2, .param .u64 k_param_3,
; check: .param .u64 .ptr .global .align 8 k_param_4, .param .align 32 .b8 k_param_5[4] )
define ptx_kernel void @k(i1 %a, i24 %b, float %c, ptr %d, ptr addrspace(1) align 8 %e, ptr byval(i32) align 32 %f) {
  ret void
}
