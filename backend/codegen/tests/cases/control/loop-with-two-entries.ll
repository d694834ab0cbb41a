; Both entries go through gates to one dispatch, and so does the edge back. The edge from the body to the test does not.
; count: 2 bra $L__gate
; count: 1 bra.uni $L__gate
; check: $L__dispatch0_4: setp.eq.s32
; launch: block = 4
; launch: arg = [{ type = "u32", buffer = [2, 3, 4, 5], expect = [1406, 406, 2656, 656] }]
define ptx_kernel void @k(ptr %cells) {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %cell = getelementptr i32, ptr %cells, i32 %lane
  %x = load i32, ptr %cell
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %test, label %body
body:
  %before = phi i32 [%x, %entry], [%y, %test]
  %turns = phi i32 [3, %entry], [%fewer, %test]
  %product = mul i32 %before, 5
  %after = add i32 %product, 1
  br label %test
test:
  %y = phi i32 [%x, %entry], [%after, %body]
  %left = phi i32 [3, %entry], [%turns, %body]
  %fewer = sub i32 %left, 1
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %out, label %body
out:
  store i32 %y, ptr %cell
  ret void
}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
