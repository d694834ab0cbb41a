; A shift by 31 is no signed product with 2^31, which does not fit 32 bits.
; check: mul.wide.s32
; check: mul.wide.u32
; launch: arg = [{ type = "i32", value = -3 }, { type = "i64", zeros = 3, expect = [9, 21474836465, -6442450944] }]
define ptx_kernel void @k(i32 %x, ptr %out) {
  %signed = sext i32 %x to i64
  %unsigned = zext i32 %x to i64
  %square = mul i64 %signed, %signed
  %five = mul i64 %unsigned, 5
  %shifted = shl i64 %signed, 31
  %r0 = insertvalue [3 x i64] poison, i64 %square, 0
  %r1 = insertvalue [3 x i64] %r0, i64 %five, 1
  %r2 = insertvalue [3 x i64] %r1, i64 %shifted, 2
  store [3 x i64] %r2, ptr %out
  ret void
}
