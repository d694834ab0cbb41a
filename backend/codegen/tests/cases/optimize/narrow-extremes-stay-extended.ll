; The least or greatest of extended bytes is extended too, so only the loads extend. A sum is not, and must be again.
; count: 1 and.b32
; count: 1 cvt.s32.s8
; launch: arg = [
; launch:   { type = "u8", buffer = [200, 100, 130] },
; launch:   { type = "u8", buffer = [200, 100, 130] },
; launch:   { type = "i32", zeros = 4, expect = [130, -56, 74, -112] },
; launch: ]
define ptx_kernel void @k(ptr %unsigned, ptr %signed, ptr %out) {
  %at.b = getelementptr i8, ptr %unsigned, i64 1
  %at.c = getelementptr i8, ptr %unsigned, i64 2
  %a = load i8, ptr %unsigned
  %b = load i8, ptr %at.b
  %c = load i8, ptr %at.c
  %at.y = getelementptr i8, ptr %signed, i64 1
  %at.z = getelementptr i8, ptr %signed, i64 2
  %x = load i8, ptr %signed
  %y = load i8, ptr %at.y
  %z = load i8, ptr %at.z

  %greater = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %capped = call i8 @llvm.umin.i8(i8 %greater, i8 %c)
  %first = zext i8 %capped to i32
  %less = call i8 @llvm.smin.i8(i8 %x, i8 %y)
  %floored = call i8 @llvm.smax.i8(i8 %less, i8 %z)
  %second = sext i8 %floored to i32
  %sum = add i8 %greater, %capped
  %third = zext i8 %sum to i32
  %signed.sum = add i8 %less, %floored
  %fourth = sext i8 %signed.sum to i32

  %out.1 = getelementptr i32, ptr %out, i64 1
  %out.2 = getelementptr i32, ptr %out, i64 2
  %out.3 = getelementptr i32, ptr %out, i64 3
  store i32 %first, ptr %out
  store i32 %second, ptr %out.1
  store i32 %third, ptr %out.2
  store i32 %fourth, ptr %out.3
  ret void
}
