; check: .visible .func (.param .b32 func_retval0) f(
; check: .param .b32 f_param_0, .param .b64 f_param_1, .param .align 16 .b8 f_param_2[16],
; check: .param .align 2 .b8 f_param_3[2], .param .align 4 .b8 f_param_4[4], .param .align 128 .b8 f_param_5[256],
; check: .param .align 4 .b8 f_param_6[8], .param .align 16 .b8 f_param_8[8] )
define i1 @f(i8 %a, i33 %b, i65 %c, half %d, <3 x i8> %e, <64 x i32> %wide, ptr byval({i8, i32}) align 2 %s, {} %empty,
             {i32, i32} alignstack(16) %forced) {
  ret i1 true
}
