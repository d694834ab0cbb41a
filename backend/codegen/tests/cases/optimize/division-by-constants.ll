; check: mul.hi.u32
; check: mul.hi.s64
; check: div.u32
; not: div.s
; not: rem.
; launch: arg = [
; launch:   { type = "u32", value = 4294967295 },
; launch:   { type = "i64", value = -9223372036854775807 },
; launch:   { type = "u32", zeros = 1, expect = [613565950] },
; launch: ]
define ptx_kernel void @k(i32 %x, i64 %y, ptr %out) {
  %sevenths = udiv i32 %x, 7
  %rest = srem i64 %y, 1000
  %short = trunc i64 %rest to i32
  %quotient = udiv i32 %x, %x
  %remainder = urem i32 %x, %x
  %a = add i32 %sevenths, %short
  %b = add i32 %quotient, %remainder
  %sum = add i32 %a, %b
  store i32 %sum, ptr %out
  ret void
}
