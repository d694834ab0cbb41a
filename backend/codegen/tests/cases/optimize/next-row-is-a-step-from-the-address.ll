; `p[(y + 1) * n + x]` is `n` on from `p[y * n + x]`, and so is the cell after it. Only the first needs an index.
; count: 1 lo.s32
; count: 2 mul.wide.s32
; check: +4]
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0, 0, 0], expect = [0, 2, 3, 0, 1, 0] },
; launch:   { type = "i32", value = 1 },
; launch:   { type = "i32", value = -1 },
; launch:   { type = "i32", value = -3 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %x, i32 %y, i32 %n) {
  %row = mul nsw i32 %y, %n
  %centre = add nsw i32 %row, %x
  %here = getelementptr i32, ptr %p, i32 %centre
  store i32 1, ptr %here
  %y.1 = add nsw i32 %y, 1
  %next.row = mul nsw i32 %n, %y.1
  %below = add nsw i32 %x, %next.row
  %there = getelementptr i32, ptr %p, i32 %below
  store i32 2, ptr %there
  %x.1 = add nsw i32 %x, 1
  %diagonal = add nsw i32 %next.row, %x.1
  %beyond = getelementptr i32, ptr %p, i32 %diagonal
  store i32 3, ptr %beyond
  ret void
}
