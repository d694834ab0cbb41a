; launch: [[arg]]
; launch: type = "u64"
; launch: buffer = ["0x0000000180000000", 0, 0, 0, 0]
; launch: expect = ["0x0000000300000000", "0x8000000000000001", 31, "0x4c70000000000000", "0xc069000000000000"]
define ptx_kernel void @k(ptr %cells) {
  %x = load i64, ptr %cells
  %rotated = call i64 @llvm.nvvm.rotate.b64(i64 %x, i32 65)
  store i64 %rotated, ptr %cells
  %swapped = call i64 @llvm.nvvm.swap.lo.hi.b64(i64 %x)
  %p1 = getelementptr i64, ptr %cells, i32 1
  store i64 %swapped, ptr %p1
  %zeros = call i32 @llvm.nvvm.clz.ll(i64 %x)
  %p2 = getelementptr i64, ptr %cells, i32 2
  store i32 %zeros, ptr %p2
  ; Both are beyond the range of a float: 2^200, and the logarithm of 2^-200.
  %power = call double @llvm.nvvm.ex2.approx.d(double 200.0)
  %p3 = getelementptr i64, ptr %cells, i32 3
  store double %power, ptr %p3
  %log = call double @llvm.nvvm.lg2.approx.d(double 0x3370000000000000)
  %p4 = getelementptr i64, ptr %cells, i32 4
  store double %log, ptr %p4
  ret void
}
