; check: +8]
; check: +12]
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 10, 20, 30, 40] },
; launch:   { type = "u32", value = 0 },
; launch:   { type = "u32", value = 4294967295 },
; launch:   { type = "u32", zeros = 1, expect = [60] },
; launch: ]
define ptx_kernel void @k(ptr %in, i32 %zero, i32 %greatest, ptr %out) {
  %signed = add nsw i32 %zero, 2
  %a.at = getelementptr i32, ptr %in, i32 %signed
  %a = load i32, ptr %a.at
  %aligned = shl i32 %zero, 2
  %joined = or i32 %aligned, 3
  %b.index = zext i32 %joined to i64
  %b.at = getelementptr i32, ptr %in, i64 %b.index
  %b = load i32, ptr %b.at
  %wrapped = add nsw i32 %greatest, 2
  %c.index = zext i32 %wrapped to i64
  %c.at = getelementptr i32, ptr %in, i64 %c.index
  %c = load i32, ptr %c.at
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  store i32 %abc, ptr %out
  ret void
}
