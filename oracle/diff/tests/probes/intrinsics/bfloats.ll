; The approximate operations on bfloats.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @ex2_approx_ftz_bf16(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_ex2_approx_ftz_bf16, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal bfloat @of_ex2_approx_ftz_bf16(bfloat %x, bfloat %y) {
  %r = call bfloat @llvm.nvvm.ex2.approx.ftz.bf16(bfloat %x)
  ret bfloat %r
}

define ptx_kernel void @tanh_bf16_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_tanh_bf16_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal bfloat @of_tanh_bf16_afn(bfloat %x, bfloat %y) {
  %r = call afn bfloat @llvm.tanh.bf16(bfloat %x)
  ret bfloat %r
}

define ptx_kernel void @exp2_bf16_afn(ptr %raw, ptr %near, ptr %wide, ptr %out) {
  call void @each(ptr @of_exp2_bf16_afn, ptr %raw, ptr %near, ptr %wide, ptr %out)
  ret void
}
define internal bfloat @of_exp2_bf16_afn(bfloat %x, bfloat %y) {
  %r = call afn bfloat @llvm.exp2.bf16(bfloat %x)
  ret bfloat %r
}

; A block takes its operands from one of the three buffers.
define internal void @each(ptr %function, ptr %raw, ptr %near, ptr %wide, ptr %out) alwaysinline {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_raw = icmp eq i32 %block, 0
  %is_near = icmp eq i32 %block, 1
  %other = select i1 %is_near, ptr %near, ptr %wide
  %from = select i1 %is_raw, ptr %raw, ptr %other
  %first = getelementptr [2 x bfloat], ptr %from, i32 %lane, i32 0
  %second = getelementptr [2 x bfloat], ptr %from, i32 %lane, i32 1
  %x = load bfloat, ptr %first
  %y = load bfloat, ptr %second
  %result = call bfloat %function(bfloat %x, bfloat %y)
  %to = getelementptr [128 x bfloat], ptr %out, i32 %block, i32 %lane
  store bfloat %result, ptr %to
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare bfloat @llvm.exp2.bf16(bfloat)
declare bfloat @llvm.nvvm.ex2.approx.ftz.bf16(bfloat)
declare bfloat @llvm.tanh.bf16(bfloat)
