; check: .func (.param .align 32 .b8 func_retval0[8]) f( .param .align 16 .b8 f_param_0[8] )
; check: .callprototype _ (.param .align 64 .b8 _[8])
define {i32, i32} @f({i32, i32} %x) {
  call void null({i32, i32} %x), !callalign !1
  ret {i32, i32} %x
}
!nvvm.annotations = !{!0}
!0 = !{ptr @f, !"align", i32 32, !"align", i32 65552}
!1 = !{i32 65600}
