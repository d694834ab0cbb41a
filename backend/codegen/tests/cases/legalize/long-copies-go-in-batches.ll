; Eight registers are in flight at a time, and the tail is a batch of its own.
; check: ld.global.v4.b32
; check: ld.global.v4.b32
; check: st.global.v4.b32
; check: st.global.v4.b32
; check: ld.global.v2.b32
; launch: arg = [
; launch:   { type = "u64", buffer = [1, 2, 3, 4, 5, 6] },
; launch:   { type = "u64", zeros = 6, expect = [1, 2, 3, 4, 5, 0] },
; launch: ]
define ptx_kernel void @k(ptr %in, ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %out, ptr align 16 %in, i64 40, i1 false)
  ret void
}
