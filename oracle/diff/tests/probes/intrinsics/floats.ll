; The approximate operations on floats.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @sqrt_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sqrt_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_sqrt_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.sqrt.approx.f(float %x)
  ret float %r
}

define ptx_kernel void @sqrt_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sqrt_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_sqrt_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.sqrt.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @rsqrt_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_rsqrt_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_rsqrt_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.rsqrt.approx.f(float %x)
  ret float %r
}

define ptx_kernel void @rsqrt_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_rsqrt_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_rsqrt_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.rsqrt.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @sin_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sin_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_sin_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.sin.approx.f(float %x)
  ret float %r
}

define ptx_kernel void @sin_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sin_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_sin_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.sin.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @cos_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_cos_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_cos_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.cos.approx.f(float %x)
  ret float %r
}

define ptx_kernel void @cos_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_cos_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_cos_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.cos.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @lg2_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_lg2_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_lg2_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.lg2.approx.f(float %x)
  ret float %r
}

define ptx_kernel void @lg2_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_lg2_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_lg2_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.lg2.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @ex2_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_ex2_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_ex2_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.ex2.approx.f(float %x)
  ret float %r
}

define ptx_kernel void @ex2_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_ex2_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_ex2_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.ex2.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @rcp_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_rcp_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_rcp_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.rcp.approx.ftz.f(float %x)
  ret float %r
}

define ptx_kernel void @div_approx_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_div_approx_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_div_approx_f(float %x, float %y) {
  %r = call float @llvm.nvvm.div.approx.f(float %x, float %y)
  ret float %r
}

define ptx_kernel void @div_approx_ftz_f(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_div_approx_ftz_f, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_div_approx_ftz_f(float %x, float %y) {
  %r = call float @llvm.nvvm.div.approx.ftz.f(float %x, float %y)
  ret float %r
}

define ptx_kernel void @div_full(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_div_full, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_div_full(float %x, float %y) {
  %r = call float @llvm.nvvm.div.full(float %x, float %y)
  ret float %r
}

define ptx_kernel void @div_full_ftz(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_div_full_ftz, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_div_full_ftz(float %x, float %y) {
  %r = call float @llvm.nvvm.div.full.ftz(float %x, float %y)
  ret float %r
}

define ptx_kernel void @sqrt_f32_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sqrt_f32_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_sqrt_f32_afn(float %x, float %y) {
  %r = call afn float @llvm.sqrt.f32(float %x)
  ret float %r
}

define ptx_kernel void @sin_f32_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sin_f32_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_sin_f32_afn(float %x, float %y) {
  %r = call afn float @llvm.sin.f32(float %x)
  ret float %r
}

define ptx_kernel void @cos_f32_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_cos_f32_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_cos_f32_afn(float %x, float %y) {
  %r = call afn float @llvm.cos.f32(float %x)
  ret float %r
}

define ptx_kernel void @tanh_f32_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_tanh_f32_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_tanh_f32_afn(float %x, float %y) {
  %r = call afn float @llvm.tanh.f32(float %x)
  ret float %r
}

define ptx_kernel void @exp2_f32_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_exp2_f32_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_exp2_f32_afn(float %x, float %y) {
  %r = call afn float @llvm.exp2.f32(float %x)
  ret float %r
}

define ptx_kernel void @log2_f32_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_log2_f32_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_log2_f32_afn(float %x, float %y) {
  %r = call afn float @llvm.log2.f32(float %x)
  ret float %r
}

define ptx_kernel void @fdiv_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_fdiv_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_fdiv_afn(float %x, float %y) {
  %r = fdiv afn float %x, %y
  ret float %r
}

define ptx_kernel void @fdiv_arcp(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_fdiv_arcp, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal float @of_fdiv_arcp(float %x, float %y) {
  %r = fdiv arcp afn float %x, %y
  ret float %r
}

; A block takes its operands from one of the three buffers.
define internal void @each(ptr %function, ptr %raw, ptr %near, ptr %wide, ptr %out) alwaysinline {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_raw = icmp eq i32 %block, 0
  %is_near = icmp eq i32 %block, 1
  %other = select i1 %is_near, ptr %near, ptr %wide
  %from = select i1 %is_raw, ptr %raw, ptr %other
  %first = getelementptr [2 x float], ptr %from, i32 %lane, i32 0
  %second = getelementptr [2 x float], ptr %from, i32 %lane, i32 1
  %x = load float, ptr %first
  %y = load float, ptr %second
  %result = call float %function(float %x, float %y)
  %to = getelementptr [128 x float], ptr %out, i32 %block, i32 %lane
  store float %result, ptr %to
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare float @llvm.cos.f32(float)
declare float @llvm.exp2.f32(float)
declare float @llvm.log2.f32(float)
declare float @llvm.nvvm.cos.approx.f(float)
declare float @llvm.nvvm.cos.approx.ftz.f(float)
declare float @llvm.nvvm.div.approx.f(float, float)
declare float @llvm.nvvm.div.approx.ftz.f(float, float)
declare float @llvm.nvvm.div.full(float, float)
declare float @llvm.nvvm.div.full.ftz(float, float)
declare float @llvm.nvvm.ex2.approx.f(float)
declare float @llvm.nvvm.ex2.approx.ftz.f(float)
declare float @llvm.nvvm.lg2.approx.f(float)
declare float @llvm.nvvm.lg2.approx.ftz.f(float)
declare float @llvm.nvvm.rcp.approx.ftz.f(float)
declare float @llvm.nvvm.rsqrt.approx.f(float)
declare float @llvm.nvvm.rsqrt.approx.ftz.f(float)
declare float @llvm.nvvm.sin.approx.f(float)
declare float @llvm.nvvm.sin.approx.ftz.f(float)
declare float @llvm.nvvm.sqrt.approx.f(float)
declare float @llvm.nvvm.sqrt.approx.ftz.f(float)
declare float @llvm.sin.f32(float)
declare float @llvm.sqrt.f32(float)
declare float @llvm.tanh.f32(float)
