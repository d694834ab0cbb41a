; Each guarded cell adds a row and a column of 64 bits to `p`. The two sums are made once, before the guards.
; count: 2 add.s64
; launch: arg = [
; launch:   { type = "u8", buffer = [0, 0, 0, 0, 0, 0], expect = [0, 0, 1, 0, 2, 0] },
; launch:   { type = "i64", value = 4 },
; launch:   { type = "i64", value = -1 },
; launch:   { type = "i32", value = 1 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %row, i64 %column, i32 %x) {
entry:
  %has.left = icmp sgt i32 %x, 0
  br i1 %has.left, label %left, label %middle
left:
  %left.row = getelementptr i8, ptr %p, i64 %row
  %left.centre = getelementptr i8, ptr %left.row, i64 %column
  %left.cell = getelementptr i8, ptr %left.centre, i64 -1
  store i8 1, ptr %left.cell
  br label %middle
middle:
  %has.right = icmp slt i32 %x, 7
  br i1 %has.right, label %right, label %exit
right:
  %right.row = getelementptr i8, ptr %p, i64 %row
  %right.centre = getelementptr i8, ptr %right.row, i64 %column
  %right.cell = getelementptr i8, ptr %right.centre, i64 1
  store i8 2, ptr %right.cell
  br label %exit
exit:
  ret void
}
