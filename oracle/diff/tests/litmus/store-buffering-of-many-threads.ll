;; A lag changes the results, and so many threads have too many schedules to tell whether the IR allows that.
; launch: grid = 2
; launch: block = 16
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 32 }]
; agree: own
; inconclusive if fence.sc => fence.acq_rel
; says: depend on the order of the threads
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  %first = icmp eq i32 %who, 0
  %own = select i1 %first, ptr %x, ptr %y
  %theirs = select i1 %first, ptr %y, ptr %x
  store atomic i32 1, ptr %own seq_cst, align 4
  %seen = load atomic i32, ptr %theirs seq_cst, align 4
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr [2 x i32], ptr %mine, i32 %thread
  store i32 %seen, ptr %slot
  ret void
}
