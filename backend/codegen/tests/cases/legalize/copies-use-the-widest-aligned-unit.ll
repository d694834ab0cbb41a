; check: ld.global.v4.b32
; check: st.global.v4.b32
; check: st.global.b8
; launch: arg = [
; launch:   { type = "u8", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20] },
; launch:   { type = "u8", zeros = 20, expect = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 0] },
; launch:   { type = "u64", value = 19 },
; launch: ]
define ptx_kernel void @k(ptr %in, ptr %out, i64 %length) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %out, ptr align 16 %in, i64 %length, i1 false)
  ret void
}
