; The next plane's index is one addition from the centre's. It is widened afresh, since it may wrap, as it does here:
; the centre is 2^32 - 2, and its neighbour 4.
; count: 3 lo.s32
; count: 2 cvt.u64.u32
; launch: arg = [
; launch:   { type = "u8", buffer = [0, 0, 0, 0, 0], expect = [1, 0, 0, 0, 2] },
; launch:   { type = "u32", value = 4294967294 },
; launch:   { type = "u32", value = 0 },
; launch:   { type = "u32", value = 0 },
; launch:   { type = "u32", value = 3 },
; launch:   { type = "u32", value = 2 },
; launch:   { type = "i64", value = -4294967294 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %x, i32 %y, i32 %z, i32 %nx, i32 %ny, i64 %back) {
  %plane = mul i32 %z, %ny
  %line = add i32 %plane, %y
  %row = mul i32 %line, %nx
  %centre = add i32 %row, %x
  %centre.wide = zext i32 %centre to i64
  %start = getelementptr i8, ptr %p, i64 %back
  %here = getelementptr i8, ptr %start, i64 %centre.wide
  store i8 1, ptr %here
  %z.1 = add i32 %z, 1
  %next.plane = mul i32 %z.1, %ny
  %next.line = add i32 %next.plane, %y
  %next.row = mul i32 %next.line, %nx
  %neighbour = add i32 %next.row, %x
  %neighbour.wide = zext i32 %neighbour to i64
  %there = getelementptr i8, ptr %p, i64 %neighbour.wide
  store i8 2, ptr %there
  ret void
}
