; The approximate operations on doubles.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @rsqrt_approx_d(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_rsqrt_approx_d, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal double @of_rsqrt_approx_d(double %x, double %y) {
  %r = call double @llvm.nvvm.rsqrt.approx.d(double %x)
  ret double %r
}

define ptx_kernel void @rsqrt_approx_ftz_d(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_rsqrt_approx_ftz_d, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal double @of_rsqrt_approx_ftz_d(double %x, double %y) {
  %r = call double @llvm.nvvm.rsqrt.approx.ftz.d(double %x)
  ret double %r
}

define ptx_kernel void @rcp_approx_ftz_d(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_rcp_approx_ftz_d, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal double @of_rcp_approx_ftz_d(double %x, double %y) {
  %r = call double @llvm.nvvm.rcp.approx.ftz.d(double %x)
  ret double %r
}

define ptx_kernel void @sqrt_f64_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sqrt_f64_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal double @of_sqrt_f64_afn(double %x, double %y) {
  %r = call afn double @llvm.sqrt.f64(double %x)
  ret double %r
}

; A block takes its operands from one of the three buffers.
define internal void @each(ptr %function, ptr %raw, ptr %near, ptr %wide, ptr %out) alwaysinline {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_raw = icmp eq i32 %block, 0
  %is_near = icmp eq i32 %block, 1
  %other = select i1 %is_near, ptr %near, ptr %wide
  %from = select i1 %is_raw, ptr %raw, ptr %other
  %first = getelementptr [2 x double], ptr %from, i32 %lane, i32 0
  %second = getelementptr [2 x double], ptr %from, i32 %lane, i32 1
  %x = load double, ptr %first
  %y = load double, ptr %second
  %result = call double %function(double %x, double %y)
  %to = getelementptr [128 x double], ptr %out, i32 %block, i32 %lane
  store double %result, ptr %to
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare double @llvm.nvvm.rcp.approx.ftz.d(double)
declare double @llvm.nvvm.rsqrt.approx.d(double)
declare double @llvm.nvvm.rsqrt.approx.ftz.d(double)
declare double @llvm.sqrt.f64(double)
