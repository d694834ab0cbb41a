; check: shfl.sync
; check: bra.uni
; check: ret;
define ptx_kernel void @k(ptr %p, i32 %end) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [%thread, %entry], [%next, %loop]
  %other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %i, i32 1, i32 31)
  store volatile i32 %other, ptr %p
  %next = add i32 %i, 32
  %more = icmp slt i32 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
