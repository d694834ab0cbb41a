; `p[i - 1 - row]`, `p[i - row]` and `p[i + 1 - row]`
; count: 1 mul.wide.s32
; check: +4]
; check: +8]
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0, 0], expect = [0, 1, 2, 3, 0] },
; launch:   { type = "i32", value = -3 },
; launch:   { type = "i32", value = -5 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %i, i32 %row) {
  %before = add nsw i32 %i, -1
  %left = sub nsw i32 %before, %row
  %left.wide = sext i32 %left to i64
  %west = getelementptr i32, ptr %p, i64 %left.wide
  store i32 1, ptr %west
  %centre = sub nsw i32 %i, %row
  %centre.wide = sext i32 %centre to i64
  %here = getelementptr i32, ptr %p, i64 %centre.wide
  store i32 2, ptr %here
  %after = add nsw i32 %i, 1
  %right = sub nsw i32 %after, %row
  %right.wide = sext i32 %right to i64
  %east = getelementptr i32, ptr %p, i64 %right.wide
  store i32 3, ptr %east
  ret void
}
