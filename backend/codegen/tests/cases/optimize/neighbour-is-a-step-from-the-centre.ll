; `(y + 1) * n + x` is `y * n + x` and `n`, so there is one product.
; count: 1 lo.s64
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0, 0, 0, 0, 0, 0], expect = [0, 0, 0, 0, 1, 0, 0, 2] },
; launch:   { type = "u64", value = 1 },
; launch:   { type = "u64", value = 1 },
; launch:   { type = "u64", value = 3 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %x, i64 %y, i64 %n) {
  %row = mul nsw i64 %y, %n
  %centre = add nsw i64 %row, %x
  %here = getelementptr i32, ptr %p, i64 %centre
  store i32 1, ptr %here
  %y.1 = add i64 %y, 1
  %next.row = mul i64 %y.1, %n
  %neighbour = add i64 %next.row, %x
  %there = getelementptr i32, ptr %p, i64 %neighbour
  store i32 2, ptr %there
  ret void
}
