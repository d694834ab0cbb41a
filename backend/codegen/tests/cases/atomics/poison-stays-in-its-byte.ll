; launch: [[arg]]
; launch: type = "u8"
; launch: buffer = [1, 2, 3, 4]
; launch: expect = [1, 9, 3, 4]
define ptx_kernel void @k(ptr %bytes) {
  %cell = getelementptr i8, ptr %bytes, i32 1
  %old = atomicrmw xchg ptr %cell, i8 poison monotonic
  store atomic i8 9, ptr %cell monotonic, align 1
  ret void
}
