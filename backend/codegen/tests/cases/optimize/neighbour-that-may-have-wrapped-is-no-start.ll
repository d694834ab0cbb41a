; `i + 1` wraps. The address with `nsw` is poison and is never accessed, and the one that is accessed has no flags. So
; `p[i - row]` lies 2^32 - 1 bytes above both, and not one below.
; launch: arg = [
; launch:   { type = "u8", buffer = [0, 0], expect = [1, 2] },
; launch:   { type = "i32", value = 2147483647 },
; launch:   { type = "i32", value = 0 },
; launch:   { type = "i64", value = 2147483648 },
; launch: ]
define ptx_kernel void @k(ptr %buffer, i32 %i, i32 %row, i64 %far) {
  %p = getelementptr i8, ptr %buffer, i64 %far
  %after.exact = add nsw i32 %i, 1
  %right.exact = sub nsw i32 %after.exact, %row
  %right.exact.wide = sext i32 %right.exact to i64
  %unused = getelementptr i8, ptr %p, i64 %right.exact.wide
  %after = add i32 %i, 1
  %right = sub i32 %after, %row
  %right.wide = sext i32 %right to i64
  %east = getelementptr i8, ptr %p, i64 %right.wide
  store i8 1, ptr %east
  %centre = sub nsw i32 %i, %row
  %centre.wide = sext i32 %centre to i64
  %here = getelementptr i8, ptr %p, i64 %centre.wide
  %back = getelementptr i8, ptr %here, i64 -4294967294
  store i8 2, ptr %back
  ret void
}
