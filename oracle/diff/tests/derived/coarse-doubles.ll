; These read and write only the upper word of a double. Just above 1, the lower word matters most.

declare double @llvm.nvvm.rcp.approx.ftz.d(double)
define double @rcp_approx_ftz_d(double %x) {
  %r = call double @llvm.nvvm.rcp.approx.ftz.d(double %x)
  ret double %r
}

define double @rcp_approx_ftz_d_near_one(i64 %x) {
  %low = and i64 %x, 1099511627775
  %bits = or i64 %low, 4607182423094919168
  %y = bitcast i64 %bits to double
  %r = call double @llvm.nvvm.rcp.approx.ftz.d(double %y)
  ret double %r
}

declare double @llvm.nvvm.rsqrt.approx.ftz.d(double)
define double @rsqrt_approx_ftz_d(double %x) {
  %r = call double @llvm.nvvm.rsqrt.approx.ftz.d(double %x)
  ret double %r
}

define double @rsqrt_approx_ftz_d_near_one(i64 %x) {
  %low = and i64 %x, 1099511627775
  %bits = or i64 %low, 4607182423094919168
  %y = bitcast i64 %bits to double
  %r = call double @llvm.nvvm.rsqrt.approx.ftz.d(double %y)
  ret double %r
}

declare double @llvm.nvvm.rsqrt.approx.d(double)
define double @rsqrt_approx_d(double %x) {
  %r = call double @llvm.nvvm.rsqrt.approx.d(double %x)
  ret double %r
}

define double @rsqrt_approx_d_near_one(i64 %x) {
  %low = and i64 %x, 1099511627775
  %bits = or i64 %low, 4607182423094919168
  %y = bitcast i64 %bits to double
  %r = call double @llvm.nvvm.rsqrt.approx.d(double %y)
  ret double %r
}
