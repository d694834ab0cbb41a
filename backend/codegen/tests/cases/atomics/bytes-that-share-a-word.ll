; Forty threads add to four bytes, which wrap without touching each other.
; launch: block = [40, 1, 1]
; launch: [[arg]]
; launch: type = "u8"
; launch: buffer = [0, 250, 255, 7]
; launch: expect = [30, 24, 29, 37]
define ptx_kernel void @k(ptr %bytes) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %index = and i32 %tid, 3
  %cell = getelementptr i8, ptr %bytes, i32 %index
  %old = atomicrmw add ptr %cell, i8 3 acq_rel
  ret void
}
