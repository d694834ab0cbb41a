;; The two lanes run together, so both loads give 1 unless both lag.
; launch: block = 2
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; miscompile if fence.sc => fence.acq_rel
; agree if fence.sc.sys => fence.sc.cta
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  %other = xor i32 %who, 1
  %own = getelementptr i32, ptr %x, i32 %who
  %theirs = getelementptr i32, ptr %x, i32 %other
  store atomic i32 1, ptr %own seq_cst, align 4
  %seen = load atomic i32, ptr %theirs seq_cst, align 4
  store i32 %seen, ptr %mine
  ret void
}
