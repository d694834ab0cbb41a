;; The first store of each thread cannot both come last.
; launch: grid = 2
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; miscompile if fence.sc => fence.acq_rel
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  switch i32 %who, label %t0 [i32 1, label %t1]
t0:
  store atomic i32 1, ptr %x monotonic, align 4
  fence seq_cst
  store atomic i32 2, ptr %y monotonic, align 4
  ret void
t1:
  store atomic i32 1, ptr %y monotonic, align 4
  fence seq_cst
  store atomic i32 2, ptr %x monotonic, align 4
  ret void
}
