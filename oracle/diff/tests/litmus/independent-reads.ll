;; The two readers must not see the two stores in opposite orders.
; launch: grid = 4
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; miscompile if fence.sc => fence.acq_rel
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  switch i32 %who, label %t0 [i32 1, label %t1 i32 2, label %t2 i32 3, label %t3]
t0:
  store atomic i32 1, ptr %x seq_cst, align 4
  ret void
t1:
  store atomic i32 1, ptr %y seq_cst, align 4
  ret void
t2:
  %first2 = load atomic i32, ptr %x seq_cst, align 4
  %second2 = load atomic i32, ptr %y seq_cst, align 4
  %ahead2 = sub i32 %first2, %second2
  store i32 %ahead2, ptr %mine
  ret void
t3:
  %first3 = load atomic i32, ptr %y seq_cst, align 4
  %second3 = load atomic i32, ptr %x seq_cst, align 4
  %ahead3 = sub i32 %first3, %second3
  store i32 %ahead3, ptr %mine
  ret void
}
