;; One of the two loads must give 1.
; launch: grid = 2
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; agree: own -mcpu=sm_60
; agree: opt-22
; miscompile if fence.sc => fence.acq_rel
; says: race between atomics
; miscompile if fence.sc.sys => fence.sc.cta
; agree if fence.sc.sys => membar.gl
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  switch i32 %who, label %t0 [i32 1, label %t1]
t0:
  store atomic i32 1, ptr %x monotonic, align 4
  fence seq_cst
  %a = load atomic i32, ptr %y monotonic, align 4
  store i32 %a, ptr %mine
  ret void
t1:
  store atomic i32 1, ptr %y monotonic, align 4
  fence seq_cst
  %b = load atomic i32, ptr %x monotonic, align 4
  store i32 %b, ptr %mine
  ret void
}
