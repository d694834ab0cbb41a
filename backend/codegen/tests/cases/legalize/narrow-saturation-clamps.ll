; check: min.s32
; check: max.s32
; launch: arg = [
; launch:   { type = "i8", buffer = [100, -100, 5], expect = [127, -128, 105] },
; launch: ]
define ptx_kernel void @k(ptr %bytes) {
  %at.b = getelementptr i8, ptr %bytes, i64 1
  %at.c = getelementptr i8, ptr %bytes, i64 2
  %a = load i8, ptr %bytes
  %b = load i8, ptr %at.b
  %c = load i8, ptr %at.c
  %high = call i8 @llvm.sadd.sat.i8(i8 %a, i8 %a)
  %low = call i8 @llvm.ssub.sat.i8(i8 %b, i8 %a)
  %within = call i8 @llvm.ssub.sat.i8(i8 %c, i8 %b)
  store i8 %high, ptr %bytes
  store i8 %low, ptr %at.b
  store i8 %within, ptr %at.c
  ret void
}
