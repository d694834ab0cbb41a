; `p[i - row - plane]` and `p[i - plane]`: the second adds a row to the first, and does not subtract again.
; count: 2 sub.s64
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0], expect = [0, 1, 0, 2] },
; launch:   { type = "i64", value = 11 },
; launch:   { type = "i64", value = 2 },
; launch:   { type = "i64", value = 8 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %i, i64 %row, i64 %plane) {
  %above = sub i64 %i, %row
  %corner = sub i64 %above, %plane
  %first = getelementptr i32, ptr %p, i64 %corner
  store i32 1, ptr %first
  %behind = sub i64 %i, %plane
  %second = getelementptr i32, ptr %p, i64 %behind
  store i32 2, ptr %second
  ret void
}
