; The loop steps the pointer by two cells, and scales nothing.
; check: $L__BB0_1:
; check: , 8;
; not: shl.b64
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0, 0, 0], expect = [0, 7, 0, 7, 0, 7] },
; launch:   { type = "u64", value = 1 },
; launch:   { type = "u64", value = 6 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %start, i64 %end) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %cell = getelementptr i32, ptr %p, i64 %i
  store i32 7, ptr %cell
  %next = add i64 %i, 2
  %more = icmp ult i64 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
