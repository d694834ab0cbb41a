; `(x + 1) + row` is `x + row` and 1, so `row` has one use, and its product joins that sum.
; count: 1 mad.lo.s32
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0, 0, 0], expect = [0, 0, 0, 0, 1, 2] },
; launch:   { type = "u32", value = 1 },
; launch:   { type = "u32", value = 1 },
; launch:   { type = "u32", value = 3 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %x, i32 %y, i32 %n) {
  %row = mul i32 %y, %n
  %centre = add i32 %row, %x
  %centre.wide = zext i32 %centre to i64
  %here = getelementptr i32, ptr %p, i64 %centre.wide
  store i32 1, ptr %here
  %x.1 = add i32 %x, 1
  %neighbour = add i32 %x.1, %row
  %neighbour.wide = zext i32 %neighbour to i64
  %there = getelementptr i32, ptr %p, i64 %neighbour.wide
  store i32 2, ptr %there
  ret void
}
