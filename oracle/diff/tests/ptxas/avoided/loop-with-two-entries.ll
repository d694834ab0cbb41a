; Each thread has its own count of turns.
define ptx_kernel void @k(ptr %cells) {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %cell = getelementptr i32, ptr %cells, i32 %lane
  %x = load i32, ptr %cell
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %test, label %body
body:
  %before = phi i32 [%x, %entry], [%y, %again]
  %turns = phi i32 [3, %entry], [%fewer, %again]
  %product = mul i32 %before, 5
  %after = add i32 %product, 1
  br label %test
test:
  %y = phi i32 [%x, %entry], [%after, %body]
  %left = phi i32 [3, %entry], [%turns, %body]
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %out, label %again
again:
  %fewer = sub i32 %left, 1
  br label %body
out:
  store i32 %y, ptr %cell
  ret void
}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
