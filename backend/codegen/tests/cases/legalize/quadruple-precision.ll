; 2, the least subnormal number and -2.75 go in. The roots were worked out in integers.
; launch: [[arg]]
; launch: type = "u64"
; launch: buffer = ["0x0000000000000000", "0x4000000000000000", "0x0000000000000001", "0x0000000000000000", "0x0000000000000000", "0xc000600000000000"]
; launch: [[arg]]
; launch: type = "u64"
; launch: zeros = 16
; launch: expect = [
; launch:   "0xc908b2fb1366ea95", "0x3fff6a09e667f3bc",
; launch:   "0x0000000000000000", "0x1fc8000000000000",
; launch:   "0x0000000000000001", "0x0000000000000000",
; launch:   "0x0000000000000000", "0xc000c00000000000",
; launch:   "0x0000000000000003", "0x8000000000000000",
; launch:   "0x0000000000000000", "0x3ffe000000000000",
; launch:   "0x0000000000000000", "0xbffe800000000000",
; launch:   "0x00000000ffffbf93", "0x0000000000000001",
; launch: ]
define ptx_kernel void @k(ptr %in, ptr %out) {
  %all = load [3 x fp128], ptr %in
  %two = extractvalue [3 x fp128] %all, 0
  %least = extractvalue [3 x fp128] %all, 1
  %x = extractvalue [3 x fp128] %all, 2
  %split = call {fp128, i32} @llvm.frexp.f128.i32(fp128 %least)
  %parts = call {fp128, fp128} @llvm.modf.f128(fp128 %x)
  %r0 = call fp128 @llvm.sqrt.f128(fp128 %two)
  %at0 = getelementptr fp128, ptr %out, i32 0
  store fp128 %r0, ptr %at0
  %r1 = call fp128 @llvm.sqrt.f128(fp128 %least)
  %at1 = getelementptr fp128, ptr %out, i32 1
  store fp128 %r1, ptr %at1
  %r2 = call fp128 @llvm.canonicalize.f128(fp128 %least)
  %at2 = getelementptr fp128, ptr %out, i32 2
  store fp128 %r2, ptr %at2
  %r3 = call fp128 @llvm.fmuladd.f128(fp128 %two, fp128 %x, fp128 %two)
  %at3 = getelementptr fp128, ptr %out, i32 3
  store fp128 %r3, ptr %at3
  %r4 = call fp128 @llvm.ldexp.f128.i32(fp128 %x, i32 -16494)
  %at4 = getelementptr fp128, ptr %out, i32 4
  store fp128 %r4, ptr %at4
  %r5 = extractvalue {fp128, i32} %split, 0
  %at5 = getelementptr fp128, ptr %out, i32 5
  store fp128 %r5, ptr %at5
  %r6 = extractvalue {fp128, fp128} %parts, 0
  %at6 = getelementptr fp128, ptr %out, i32 6
  store fp128 %r6, ptr %at6
  %exponent = extractvalue {fp128, i32} %split, 1
  %at7 = getelementptr i64, ptr %out, i32 14
  store i32 %exponent, ptr %at7
  %is.subnormal = call i1 @llvm.is.fpclass.f128(fp128 %least, i32 128)
  %at8 = getelementptr i64, ptr %out, i32 15
  store i1 %is.subnormal, ptr %at8
  ret void
}
