; Each sum is written over its phi, so the loop has no copy.
; check: $L__BB0_1: add.s32 %r2, %r2, 1; add.s32 %r3, %r3, %r2; setp.lt.u32 %p1, %r2, %r1; @%p1 bra $L__BB0_1;
; launch: arg = [{ type = "u32", buffer = [10], expect = [55] }]
define ptx_kernel void @k(ptr %p) {
entry:
  %last = load i32, ptr %p
  br label %loop
loop:
  %index = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%total, %loop]
  %next = add i32 %index, 1
  %total = add i32 %sum, %next
  %more = icmp ult i32 %next, %last
  br i1 %more, label %loop, label %done
done:
  store i32 %total, ptr %p
  ret void
}
