; Neither access is sure to happen, and `p[-1 - n + i]` is spelt with a `xor`. The start of the row rises above both.
; count: 2 add.s64
; check: +-4]
; check: +4]
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0], expect = [0, 1, 0, 2] },
; launch:   { type = "i64", value = 5 },
; launch:   { type = "i64", value = 3 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %i, i64 %n) {
  %has.left = icmp ugt i64 %i, 0
  br i1 %has.left, label %left, label %between
left:
  %before = xor i64 %n, -1
  %row.left = getelementptr i32, ptr %p, i64 %before
  %west = getelementptr i32, ptr %row.left, i64 %i
  store i32 1, ptr %west
  br label %between
between:
  %has.right = icmp ult i64 %i, 9
  br i1 %has.right, label %right, label %end
right:
  %after = sub i64 1, %n
  %row.right = getelementptr i32, ptr %p, i64 %after
  %east = getelementptr i32, ptr %row.right, i64 %i
  store i32 2, ptr %east
  br label %end
end:
  ret void
}
