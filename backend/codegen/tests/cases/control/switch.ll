; check: brx.idx
; launch: block = 16
; launch: [[arg]]
; launch: type = "i64"
; launch: buffer = [-3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 1000, 4294967296, -9223372036854775808, 9223372036854775807]
; launch: expect = [0, 1, 2, 1, 0, 2, 2, 1, 2, 1, 2, 0, 1, 0, 2, 1]
define ptx_kernel void @k(ptr %data) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr i64, ptr %data, i32 %thread
  %key = load i64, ptr %at
  switch i64 %key, label %none [
    i64 -2, label %one  i64 -1, label %two  i64 0, label %one  i64 2, label %two  i64 3, label %two
    i64 4, label %one  i64 5, label %two  i64 6, label %one  i64 7, label %two ]
none:
  switch i64 %key, label %zero [
    i64 1000, label %one  i64 -9223372036854775808, label %two  i64 9223372036854775807, label %one
    i64 77, label %two  i64 4294967297, label %two ]
zero:
  store volatile i64 0, ptr %at
  ret void
one:
  store volatile i64 1, ptr %at
  ret void
two:
  store volatile i64 2, ptr %at
  ret void
}
