; check: .version 7.1
; check: 0xFF00(generic(
; launch: arg = [{ type = "u32", zeros = 1, expect = [20] }]
@packed = global <{i8, ptr}> <{i8 1, ptr @first}>
@first = internal global {ptr, i32} {ptr @second, i32 10}
@second = internal global {ptr, i32} {ptr @first, i32 20}

define ptx_kernel void @k(ptr %out) {
  %at = getelementptr i8, ptr @packed, i32 1
  %a = load ptr, ptr %at, align 1
  %b = load ptr, ptr %a
  %c = load ptr, ptr %b
  %d = load ptr, ptr %c
  %number.at = getelementptr i8, ptr %d, i32 8
  %number = load i32, ptr %number.at
  store i32 %number, ptr %out
  ret void
}
