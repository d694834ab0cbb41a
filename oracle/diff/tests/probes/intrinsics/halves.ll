; The approximate operations on halves.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @ex2_approx_f16(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_ex2_approx_f16, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal half @of_ex2_approx_f16(half %x, half %y) {
  %r = call half @llvm.nvvm.ex2.approx.f16(half %x)
  ret half %r
}

define ptx_kernel void @sin_f16_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_sin_f16_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal half @of_sin_f16_afn(half %x, half %y) {
  %r = call afn half @llvm.sin.f16(half %x)
  ret half %r
}

define ptx_kernel void @tanh_f16_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_tanh_f16_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal half @of_tanh_f16_afn(half %x, half %y) {
  %r = call afn half @llvm.tanh.f16(half %x)
  ret half %r
}

define ptx_kernel void @exp2_f16_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_exp2_f16_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal half @of_exp2_f16_afn(half %x, half %y) {
  %r = call afn half @llvm.exp2.f16(half %x)
  ret half %r
}

define ptx_kernel void @fdiv_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_fdiv_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal half @of_fdiv_afn(half %x, half %y) {
  %r = fdiv afn half %x, %y
  ret half %r
}

; A block takes its operands from one of the three buffers.
define internal void @each(ptr %function, ptr %raw, ptr %near, ptr %wide, ptr %out) alwaysinline {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_raw = icmp eq i32 %block, 0
  %is_near = icmp eq i32 %block, 1
  %other = select i1 %is_near, ptr %near, ptr %wide
  %from = select i1 %is_raw, ptr %raw, ptr %other
  %first = getelementptr [2 x half], ptr %from, i32 %lane, i32 0
  %second = getelementptr [2 x half], ptr %from, i32 %lane, i32 1
  %x = load half, ptr %first
  %y = load half, ptr %second
  %result = call half %function(half %x, half %y)
  %to = getelementptr [128 x half], ptr %out, i32 %block, i32 %lane
  store half %result, ptr %to
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare half @llvm.exp2.f16(half)
declare half @llvm.nvvm.ex2.approx.f16(half)
declare half @llvm.sin.f16(half)
declare half @llvm.tanh.f16(half)
