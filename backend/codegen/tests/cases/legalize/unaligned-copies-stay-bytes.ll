; The bytes are not packed into words on their way.
; not: shl
; not: shr
; check: st.global.b8
; launch: arg = [
; launch:   { type = "u8", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9] },
; launch:   { type = "u8", zeros = 9, expect = [1, 2, 3, 4, 5, 6, 7, 8, 0] },
; launch: ]
define ptx_kernel void @k(ptr %in, ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %in, i64 8, i1 false)
  ret void
}
