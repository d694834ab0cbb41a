; A dividend of 32 bits needs no long division, whatever the divisor. The low half of the second one is zero.
; not: div.u64
; not: rem.u64
; launch: arg = [
; launch:   { type = "u64", buffer = [0, 0, 0, 0], expect = [429496729, 5, 0, 4294967295] },
; launch:   { type = "u32", value = 4294967295 },
; launch:   { type = "u64", value = 10 },
; launch:   { type = "u64", value = 4294967296 },
; launch: ]
define ptx_kernel void @k(ptr %out, i32 %word, i64 %small, i64 %large) {
  %wide = zext i32 %word to i64
  %a = udiv i64 %wide, %small
  %b = urem i64 %wide, %small
  %c = udiv i64 %wide, %large
  %d = urem i64 %wide, %large
  store i64 %a, ptr %out
  %second = getelementptr i64, ptr %out, i64 1
  store i64 %b, ptr %second
  %third = getelementptr i64, ptr %out, i64 2
  store i64 %c, ptr %third
  %fourth = getelementptr i64, ptr %out, i64 3
  store i64 %d, ptr %fourth
  ret void
}
