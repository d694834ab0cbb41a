; The last row is stored after the loop. A step back from the loop's own address would keep the old counter alive, and
; ptxas peels a loop whose back edge then needs a block of copies.
; not: -8
; not: edge
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0, 0, 0, 0, 0], expect = [0, 1, 0, 1, 0, 1, 0, 2] },
; launch:   { type = "i64", value = 2 },
; launch:   { type = "i64", value = -1 },
; launch:   { type = "i64", value = 3 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %x, i64 %skip, i64 %n) {
entry:
  %column = add i64 %x, %skip
  br label %loop
loop:
  %y = phi i64 [0, %entry], [%next, %loop]
  %row = shl i64 %y, 1
  %at = add i64 %row, %column
  %here = getelementptr i32, ptr %p, i64 %at
  store i32 1, ptr %here
  %next = add i64 %y, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %end = add i64 %column, 6
  %last = getelementptr i32, ptr %p, i64 %end
  store i32 2, ptr %last
  ret void
}
