; All of it would have to be loaded before any is stored.
; check: st.local
; launch: arg = [
; launch:   { type = "u64", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] },
; launch:   { type = "u64", zeros = 11, expect = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] },
; launch: ]
define ptx_kernel void @k(ptr readonly %in, ptr %out) {
  %held = alloca [11 x i64]
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %held, ptr align 8 %in, i64 88, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %held, i64 88, i1 false)
  ret void
}
