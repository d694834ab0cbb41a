; Each side votes with its own threads, though the calls look alike and an equal one dominates them.
; launch: block = 4
; launch: arg = [
; launch:   { type = "u32", zeros = 4, expect = [18, 18, 27, 27] },
; launch: ]
define ptx_kernel void @k(ptr %out) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %all = call i32 @llvm.nvvm.activemask()
  %is.low = icmp ult i32 %thread, 2
  %at = getelementptr i32, ptr %out, i32 %thread
  br i1 %is.low, label %low, label %high
low:
  %lows = call i32 @llvm.nvvm.activemask()
  %low.sum = add i32 %all, %lows
  store i32 %low.sum, ptr %at
  ret void
high:
  %highs = call i32 @llvm.nvvm.activemask()
  %high.sum = add i32 %all, %highs
  store i32 %high.sum, ptr %at
  ret void
}
